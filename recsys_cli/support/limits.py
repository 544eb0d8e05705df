"""The memory and the cores that a container or a SLURM job allows this process."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

OWN_GROUPS = Path("/proc/self/cgroup")
GROUPS = Path("/sys/fs/cgroup")


def memory() -> float:
    """The limit in bytes, or infinity."""
    names = "memory.max", "memory.high", "memory.limit_in_bytes"
    limits = [_number(_read(group / name)) for group in _groups("memory") for name in names]
    megabytes = (
        _slurm("MEM_PER_NODE"),
        _slurm("MEM_PER_CPU") * _slurm("CPUS_ON_NODE", "CPUS_PER_TASK"),
    )
    return min([*limits, 2**20 * min(megabytes)])


def cores() -> float:
    """The limit in cores, which may be a fraction, or infinity."""
    limits = [_slurm("CPUS_PER_TASK", "CPUS_ON_NODE")]
    for group in _groups("cpu"):
        quota, _, period = _read(group / "cpu.max").partition(" ")
        quota = quota or _read(group / "cpu.cfs_quota_us")
        if _number(quota) < math.inf:
            limits.append(_number(quota) / _number(period or _read(group / "cpu.cfs_period_us")))
    return min(limits)


def _groups(controller: str) -> Iterator[Path]:
    """The folders of this process's control groups and of those above, whose limits hold too."""
    for line in _read(OWN_GROUPS).splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers:
            root = GROUPS  # Version 2 has one tree for all controllers.
        elif controller in controllers.split(","):
            root = GROUPS / controller
        else:
            continue
        own = PurePosixPath(path.lstrip("/"))
        yield from (root / group for group in (own, *own.parents))


def _read(path: Path) -> str:
    with suppress(OSError):
        return path.read_text(errors="replace").strip()
    return ""


def _slurm(*names: str) -> float:
    """The first of these variables that is set."""
    return _number(next(filter(None, (os.environ.get(f"SLURM_{name}") for name in names)), ""))


def _number(text: str) -> float:
    """No limit is written as nothing, `max`, -1 or 0."""
    return int(text) if text.isdecimal() and int(text) > 0 else math.inf

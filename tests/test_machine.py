"""Limits of containers and SLURM jobs, the kernel cache, and saved work."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import numba
import numpy as np
import psutil
import pytest
from helpers import cli, model_of, write_config

from recsys_cli.engine import rehearsal
from recsys_cli.engine.blocks import Executor
from recsys_cli.engine.checkpoints import SavedWork
from recsys_cli.kernels import jit
from recsys_cli.models.registry import BUILT_IN
from recsys_cli.support import limits, memory, threads
from recsys_cli.support.cache import Cache

MB = 2**20


@pytest.fixture
def machine(monkeypatch):
    """Sixteen cores and no limit, until the returned function writes control groups."""
    monkeypatch.setattr(limits, "OWN_GROUPS", Path("own"))
    monkeypatch.setattr(limits, "GROUPS", Path("groups"))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    for name in [name for name in os.environ if name.startswith("SLURM_")]:
        monkeypatch.delenv(name)

    def write(own, files):
        Path("own").write_text(own)
        for name, text in files.items():
            Path("groups", name).parent.mkdir(parents=True, exist_ok=True)
            Path("groups", name).write_text(f"{text}\n")

    return write


@pytest.mark.parametrize(
    ("own", "files", "megabytes", "cores"),
    [
        ("0::/\n", {"memory.max": 500 * MB, "cpu.max": "250000 100000"}, 500, 3),
        ("0::/\n", {"memory.max": "max", "cpu.max": "max 100000"}, None, 16),
        ("0::/\n", {"memory.high": 300 * MB, "memory.low": MB, "cpu.max": "10 100"}, 300, 1),
        (
            "0::/job:7/step\n",
            {"job:7/memory.max": 400 * MB, "job:7/step/memory.max": "max", "b/memory.max": MB},
            400,
            16,
        ),
        (
            "4:memory:/docker/unseen\n3:cpu,cpuacct:/job\n1:name=systemd:/\n",
            {
                "memory/memory.limit_in_bytes": 200 * MB,
                "cpu/cpu.cfs_quota_us": -1,
                "cpu/job/cpu.cfs_quota_us": 400_000,
                "cpu/job/cpu.cfs_period_us": 100_000,
            },
            200,
            4,
        ),
        ("4:memory:/\n", {"memory/memory.limit_in_bytes": 2**63 - 4096}, None, 16),
    ],
)
def test_control_groups_limit_memory_and_cores(machine, own, files, megabytes, cores):
    machine(own, files)
    assert memory.installed() == (megabytes * MB if megabytes else psutil.virtual_memory().total)
    with threads.using(None):
        assert threads.count() == cores


@pytest.mark.parametrize(
    ("variables", "megabytes", "cores"),
    [
        ({"MEM_PER_NODE": "700", "CPUS_PER_TASK": "2", "CPUS_ON_NODE": "8"}, 700, 2),
        ({"MEM_PER_CPU": "100", "CPUS_ON_NODE": "6"}, 600, 6),
        ({"MEM_PER_CPU": "100", "CPUS_PER_TASK": "3"}, 300, 3),
        ({"MEM_PER_NODE": "0", "CPUS_PER_TASK": "64"}, None, 16),
        ({"MEM_PER_NODE": "", "CPUS_ON_NODE": "2(x3)"}, None, 16),
    ],
)
def test_slurm_limits_memory_and_cores(machine, monkeypatch, variables, megabytes, cores):
    for name, value in variables.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    assert memory.installed() == (megabytes * MB if megabytes else psutil.virtual_memory().total)
    assert threads.cores() == cores


def test_a_run_beyond_the_jobs_memory_is_refused(machine, monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "100")
    assert "container or job may use 104.9 MB" in cli("run", write_config(), status=2).stderr


def test_a_damaged_kernel_is_compiled_again():
    script = """
import numba
import numpy as np
from recsys_cli.kernels.products import multiply_rows
from recsys_cli.kernels.sparse import Csr
for kind in ("f4", "f8"):
    rows, out = Csr(np.arange(2), np.zeros(1, "u4"), np.full(1, 3.0), 1), np.zeros((1, 1), kind)
    multiply_rows(rows, 0, np.full((1, 1), 2, kind), out)
    assert out[0, 0] == 6
print(len(multiply_rows.stats.cache_misses))
"""

    def compiled():
        environment = os.environ | {"NUMBA_CACHE_DIR": "kernels"}
        return int(subprocess.check_output([sys.executable, "-c", script], env=environment))

    assert compiled() == 2
    short, garbled = Path("kernels").rglob("*.kernel")
    short.write_bytes(short.read_bytes()[:500])
    content = garbled.read_bytes()  # Damage inside the machine code would abort the process.
    garbled.write_bytes(content[:600] + bytes(2000) + content[2600:])
    assert [compiled(), compiled()] == [2, 0]


def test_calls_with_one_title_keep_their_own_blocks(monkeypatch):
    monkeypatch.setattr("recsys_cli.engine.checkpoints._worth_saving", lambda *_: True)
    blocks = [np.arange(2), np.arange(2, 3)]

    def both(function):
        work = SavedWork(Executor(), Cache(), "key", "model")
        parts = [work.map(partial(function, factor), blocks, "scoring") for factor in (1, 10)]
        return [np.hstack(part).ravel().tolist() for part in parts]

    assert both(lambda factor, block: [block * factor]) == [[0, 1, 2], [0, 10, 20]]
    assert both(lambda *_: pytest.fail("it was saved")) == [[0, 1, 2], [0, 10, 20]]


def test_a_second_process_starts_only_when_a_kernel_is_compiled(monkeypatch):
    started, start = [], rehearsal.start_module
    monkeypatch.setattr(
        rehearsal, "start_module", lambda *args: started.append(start(*args)) or started[-1]
    )

    def one():
        return 1

    one.__module__ = jit.__name__
    for count, compiles, expected in [(2, False, 0), (1, True, 0), (2, True, 1)]:
        with threads.using(count), rehearsal.rehearsing([model_of({"model": "popularity"})]):
            assert not compiles or numba.njit(one)() == 1
        assert len(started) == expected
    assert started[0].poll() is not None


def test_every_model_can_be_rehearsed(monkeypatch):
    ranked = []
    monkeypatch.setattr(
        rehearsal, "weights_for", lambda model: ranked.append(model.name) or "graded"
    )
    models = [kind() for kind in BUILT_IN if kind.name != "file"]
    monkeypatch.setattr(rehearsal, "RecsysError", ())
    rehearsal.rehearse(models)
    assert ranked == [model.name for model in reversed(models)]

"""One experiment in progress: its data, its splits and its timings."""

import platform
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

import pyarrow as pa

from recsys_cli.config.loader import Config
from recsys_cli.data.catalogue import CATALOGUE
from recsys_cli.data.interactions import Interactions
from recsys_cli.data.loading import load
from recsys_cli.data.prepared import Prepared
from recsys_cli.data.splits import Split
from recsys_cli.engine.plan import Size, family_of, passes, peak_memory
from recsys_cli.models.base import Model
from recsys_cli.results.folder import FORMAT_VERSION
from recsys_cli.support import memory
from recsys_cli.support.cache import Cache
from recsys_cli.support.console import log
from recsys_cli.support.digest import code_version

FRAME_FILE = "data.parquet"
"""Where a result folder keeps data that came as a DataFrame."""


class Study:
    def __init__(self, config: Config, command: str, cache: Cache, frame: pa.Table | None) -> None:
        self.config, self.command = config, command
        self.timings: dict[str, float] = defaultdict(float, load=0, split=0, models=0, report=0)
        with self.timed("load"):
            parts, account = load(config.dataset, config.split, cache, frame)
            self.frame: Interactions | None = None if frame is None else parts[0]
            self.data = Prepared(parts, account, config.dataset, config.split, config.seed)
        log.info(f"Data: {self.data.describe()}")
        shape = len(self.data.user_ids), len(self.data.item_ids)
        self.size = Size(*shape, self.data.size, config.evaluation.depth)
        for entry in config.models.values():
            entry.model.check_splits(self.data.count)

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        """Count the time as this stage's, less what other stages claim inside it."""
        start = time.perf_counter() - sum(self.timings.values())
        yield
        self.timings[stage] += time.perf_counter() - sum(self.timings.values()) - start

    def splits(self, again: bool = False) -> Iterator[tuple[int, Split]]:
        splits = self.data.splits(again)
        for number in range(1, self.data.count + 1):
            with self.timed("split"):
                fresh = [next(splits)]
            yield number, fresh.pop()

    def settings(self) -> list[tuple[str, Model]]:
        """Every label and model that the command evaluates."""
        sweep = self.command == "grid-search"
        return [
            (label, model)
            for label, entry in self.config.models.items()
            for model in [point.model for point in entry.points if sweep] or [entry.model]
        ]

    def plan(self) -> list[tuple[list[str], int, float]]:
        """For each pass over a split: its labels, its number of settings and its peak memory."""
        settings, rows = self.settings(), []
        families = [family_of(model) for _, model in settings]
        for family in passes([model for _, model in settings], self.size):
            key = family_of(family[0])
            labels = [label for (label, _), other in zip(settings, families) if other == key]
            rows.append((list(dict.fromkeys(labels)), len(family), peak_memory(family, self.size)))
        return rows

    def require_memory(self) -> None:
        remedy = "Raise `dataset.min_item_ratings`, lower the cutoff, or choose a smaller model."
        for labels, _, peak in self.plan():
            memory.require(peak, f"{', '.join(labels)} on {self.data.describe()}", remedy)

    def manifest(self) -> dict[str, Any]:
        """All that is known before any model runs."""
        config, dataset = self.config.resolved(), self.config.dataset
        files = [path.name for path in (dataset.path, *self.config.split.train[:1]) if path]
        title = CATALOGUE[dataset.name].title if dataset.name else [*files, "a DataFrame"][0]
        if self.frame is not None:
            kept = ("threshold", "min_user_ratings", "min_item_ratings", "shuffle")
            config["dataset"] = {"path": FRAME_FILE} | {key: config["dataset"][key] for key in kept}
        libraries = {
            name: version(name) for name in ("numpy", "numba", "scipy", "pandas", "pyarrow")
        }
        return {
            "format_version": FORMAT_VERSION,
            "command": self.command,
            "config": config,
            "data": {
                "title": title,
                "size": self.data.describe(),
                "hash": self.data.fingerprint,
                "read_as": self.data.account.read_as,
                "rows": self.data.account.rows,
            },
            "versions": {
                "recsys": f"{version('recsys-cli')}+{code_version()[:10]}",
                "python": platform.python_version(),
                **libraries,
            },
        }

"""Reading a result folder."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

import pyarrow as pa
from pydantic import ValidationError
from xxhash import xxh3_128_hexdigest

from recsys_cli.results import storage
from recsys_cli.results.draft import MANIFEST, READY, locked
from recsys_cli.results.manifest import FORMAT_VERSION, Manifest, OverviewManifest
from recsys_cli.support.digest import digest
from recsys_cli.support.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")
FRAME_FILE = "data.parquet"
"""Where a result folder keeps data that came as a DataFrame."""
LARGEST_IN_MEMORY = 1 << 22


class Results:
    """One run's results. Each table is a DataFrame, made when it is first used.

    Small files are read at once and large ones are held open, so that the tables stay those of
    this run when a later one replaces the folder.
    """

    def __init__(self, folder: Path, record: Manifest) -> None:
        self.folder, self.record = folder, record
        self._files: dict[str, bytes | pa.NativeFile] = {}
        for name in record.files:
            if "/" not in name and name.endswith((".csv", ".parquet")):
                with suppress(OSError):  # `read` reports a missing file, if it is ever wanted.
                    self._files[name] = _held(folder / name)

    def __repr__(self) -> str:
        return f"Results({str(self.folder)!r})"

    @property
    def manifest(self) -> dict[str, Any]:
        """manifest.json as a dict."""
        return self.record.model_dump(mode="json")

    @property
    def config(self) -> dict[str, Any]:
        """The resolved config."""
        return self.record.config.model_dump(mode="json")

    @property
    def labels(self) -> list[str]:
        return self.record.labels

    @property
    def selected_on_test(self) -> bool:
        return self.record.selected_on == "test"

    @property
    def run_id(self) -> str:
        """A hash that two runs share only if their settings and their values are the same."""
        return digest(self.config, self.record.data.hash, self.record.files.get("metrics.csv"))

    @contextmanager
    def _opened(self, name: str) -> Iterator[pa.NativeFile]:
        damaged = f"{self.folder / name} is missing or damaged. Run the experiment again."
        if (held := self._files.get(name)) is None:
            raise InputError(damaged)
        try:
            yield pa.BufferReader(held) if isinstance(held, bytes) else held
        except (pa.ArrowException, UnicodeError) as error:
            raise InputError(damaged) from error

    def read(self, name: str, reader: Callable[[pa.NativeFile], T]) -> T:
        """`reader(file)` for one of the folder's CSV or Parquet files."""
        with self._opened(name) as file:
            return reader(file)

    def rows(self, name: str) -> list[storage.Row]:
        """The rows of a CSV file, without pandas. Tables are made only from what was written."""
        content = self.read(name, pa.NativeFile.read)
        # Version control may have changed the ends of lines.
        hashes = map(xxh3_128_hexdigest, (content, content.replace(b"\r\n", b"\n")))
        if self.record.files[name] not in hashes:
            raise InputError(
                f"{self.folder / name} has been edited or damaged. Run the experiment again; "
                "your version will be kept beside the new one."
            )
        return storage.read_rows(content)

    def pieces(self, name: str, columns: list[str] | None = None) -> Iterator[pa.Table]:
        """A Parquet file, a model and a split at a time."""
        with self._opened(name) as file:
            yield from storage.pieces(file, columns)

    def _frame(self, name: str) -> "pd.DataFrame":
        return self.read(name, storage.read_csv if name.endswith(".csv") else storage.read_parquet)

    def _optional(self, name: str) -> "pd.DataFrame | None":
        return self._frame(name) if name in self.record.files else None

    metrics = cached_property(lambda self: self._frame("metrics.csv"))
    per_split = cached_property(lambda self: self._frame("per_split.csv"))
    per_user = cached_property(lambda self: self._frame("per_user.parquet"))
    recommendations = cached_property(lambda self: self._frame("recommendations.parquet"))
    significance = cached_property(lambda self: self._frame("significance.csv"))
    audit = cached_property(lambda self: self._frame("audit.csv"))
    items = cached_property(lambda self: self._frame("items.parquet"))
    users = cached_property(lambda self: self._frame("users.parquet"))
    # These are None in a folder without a grid search, or without groups.
    grid = cached_property(lambda self: self._optional("grid.csv"))
    grid_per_user = cached_property(lambda self: self._optional("grid_per_user.parquet"))
    groups = cached_property(lambda self: self._optional("groups.csv"))
    group_significance = cached_property(lambda self: self._optional("group_significance.csv"))
    group_per_user = cached_property(lambda self: self._optional("group_per_user.parquet"))

    def as_table(self) -> "pd.DataFrame":
        """The metrics, in a table that `results_of` can trace back to this run."""
        return traced(self._frame("metrics.csv"), self)


def _held(path: Path) -> bytes | pa.NativeFile:
    if path.suffix == ".csv" or path.stat().st_size <= LARGEST_IN_MEMORY:
        return path.read_bytes()
    return pa.OSFile(str(path))


class RunId(str):
    """A run's id, which keeps the run's results alive. It is saved as plain text."""

    results: Any

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return str, (str(self),)


def traced(table: "pd.DataFrame", results: Any) -> "pd.DataFrame":
    """Note in a table, and so in all that pandas derives from it, whose results it shows."""
    run = RunId(results.run_id)
    run.results = results
    table.attrs = {"folder": str(results.folder.resolve()), "run": run}
    return table


@contextmanager
def reading(folder: Path) -> Iterator[Manifest | OverviewManifest]:
    """A folder's manifest. Nothing replaces the folder until the block ends."""
    if not (folder / MANIFEST).is_file() and not (folder / READY).is_dir():
        inside = [str(path.parent) for path in sorted(folder.glob(f"*/{MANIFEST}"))]
        hint = f"Did you mean {' or '.join(inside)}?" if inside else "`recsys run` makes one."
        raise InputError(f"{folder} is not a result folder: it has no {MANIFEST}. {hint}")
    with locked(folder):
        try:
            values = json.loads((folder / MANIFEST).read_bytes())
            if values["format_version"] > FORMAT_VERSION:
                raise InputError(f"{folder} was written by a newer recsys. Upgrade to open it.")
            manifest = (OverviewManifest if "conditions" in values else Manifest)(**values)
        except (OSError, json.JSONDecodeError, UnicodeError, ValidationError, KeyError, TypeError):
            raise InputError(
                f"{folder} is not a result folder: its {MANIFEST} is damaged, or is not one that "
                "recsys wrote. Run the experiment again."
            ) from None
        yield manifest


def open_results(folder: Path) -> Results:
    """Open the folder of a single run."""
    with reading(folder) as record:
        if isinstance(record, OverviewManifest):
            inside = ", ".join(str(folder / one.folder) for one in record.conditions.values())
            raise InputError(f"{folder} holds several conditions. Name one of them: {inside}.")
        results = Results(folder, record)
    if record.format_version == 1:
        from recsys_cli.results.migration import from_format_1

        grid = results.rows("grid.csv") if record.grids else []
        from_format_1(record, results.pieces("users.parquet"), grid)
    return results

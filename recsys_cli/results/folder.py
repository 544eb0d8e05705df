"""Reading a result folder."""

import json
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from recsys_cli.results.draft import MANIFEST, READY, locked
from recsys_cli.results.storage import read_csv
from recsys_cli.support.errors import InputError

FORMAT_VERSION = 1


class Results:
    """A result folder. Each table is a DataFrame, read when it is first used."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = self._read_manifest()

    def _read_manifest(self) -> dict[str, Any]:
        try:
            if not (self.folder / READY).exists():
                (self.folder / MANIFEST).stat()  # No lock is left in some other folder.
            with locked(self.folder):
                manifest = dict(json.loads((self.folder / MANIFEST).read_bytes()))
            newer = manifest["format_version"] > FORMAT_VERSION
        except (OSError, ValueError, KeyError, TypeError):
            inside = [str(path.parent) for path in self.folder.glob(f"*/{MANIFEST}")]
            hint = f"Did you mean {' or '.join(inside)}?" if inside else "`recsys run` makes one."
            raise InputError(
                f"{self.folder} is not a result folder: it has no readable {MANIFEST}. {hint}"
            ) from None
        if newer:
            raise InputError(f"{self.folder} was written by a newer recsys. Upgrade to open it.")
        return manifest

    def __repr__(self) -> str:
        return f"Results({str(self.folder)!r})"

    @property
    def config(self) -> dict[str, Any]:
        """The resolved config."""
        return dict(self.manifest["config"])

    @property
    def labels(self) -> list[str]:
        return list(self.config["models"])

    @property
    def selected_on_test(self) -> bool:
        return self.manifest.get("selected_on") == "test"

    def read(self, name: str, reader: Any) -> Any:
        """`reader(path)` for one of the folder's files."""
        with locked(self.folder):
            if self._read_manifest() != self.manifest:
                raise InputError(f"{self.folder} has been replaced by a later run. Open it again.")
            try:
                return reader(self.folder / name)
            except (OSError, pa.ArrowException, pd.errors.ParserError) as error:
                raise InputError(
                    f"{self.folder / name} is missing or damaged ({error}). "
                    "Run the experiment again to restore it."
                ) from None

    @cached_property
    def metrics(self) -> pd.DataFrame:
        return self.read("metrics.csv", read_csv)

    @cached_property
    def per_split(self) -> pd.DataFrame:
        return self.read("per_split.csv", read_csv)

    @cached_property
    def per_user(self) -> pd.DataFrame:
        return self.read("per_user.parquet", pd.read_parquet)

    @cached_property
    def recommendations(self) -> pd.DataFrame:
        return self.read("recommendations.parquet", pd.read_parquet)

    @cached_property
    def significance(self) -> pd.DataFrame:
        return self.read("significance.csv", read_csv)

    @cached_property
    def audit(self) -> pd.DataFrame:
        return self.read("audit.csv", read_csv)

    @cached_property
    def items(self) -> pd.DataFrame:
        return self.read("items.parquet", pd.read_parquet)

    @cached_property
    def users(self) -> pd.DataFrame:
        return self.read("users.parquet", pd.read_parquet)

    @cached_property
    def grid(self) -> pd.DataFrame | None:
        """None unless the folder is a grid search's."""
        return self.read("grid.csv", read_csv) if self.manifest.get("grids") else None

    @cached_property
    def grid_per_user(self) -> pd.DataFrame | None:
        if not self.manifest.get("grids"):
            return None
        return self.read("grid_per_user.parquet", pd.read_parquet)


def load_results(folder: str | PathLike[str]) -> Results:
    """Open a folder that `run` or `grid-search` wrote."""
    return Results(Path(folder))

"""Opening either kind of result folder, and tracing a returned table to its run."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from recsys_cli.results.folder import Results, RunId, open_results, reading
from recsys_cli.results.manifest import OverviewManifest
from recsys_cli.results.overview import Overview, open_overview
from recsys_cli.support.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def load_results(source: "str | PathLike[str] | pd.DataFrame") -> Results | Overview:
    """Open a folder that `run` or `grid-search` wrote, or the run of a table that they returned.

    A run with `conditions` gives an `Overview`, whose `conditions` are `Results`.
    """
    if not isinstance(source, str | PathLike):
        return results_of(source)
    with reading(folder := Path(source)) as record:
        if not isinstance(record, OverviewManifest):
            return open_results(folder)
    return open_overview(folder, record)


def results_of(table: "pd.DataFrame") -> Results | Overview:
    """The run that returned `table`, even if a later one has replaced its folder."""
    attrs = getattr(table, "attrs", {})
    if "run" not in attrs:
        raise InputError("Only a table that `run` or `grid_search` returned has results behind it.")
    if isinstance(attrs["run"], RunId):
        return attrs["run"].results
    results = load_results(attrs["folder"])  # The table has been saved and read again.
    if results.run_id != attrs["run"]:
        raise InputError(
            f"A later run has replaced this table's results in {attrs['folder']}. Give each run "
            "its own `out` to keep them."
        )
    return results

"""One self-contained HTML page for a run, and one above the runs of several conditions."""

from base64 import b64encode
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import yaml
from jinja2 import Environment, PackageLoader

from recsys_cli.results.figures.catalogue import charts_of
from recsys_cli.results.figures.chart import WIDTHS
from recsys_cli.results.figures.files import write_pictures
from recsys_cli.results.figures.processes import Drawn, start_drawing
from recsys_cli.results.folder import Results
from recsys_cli.results.layout import Table
from recsys_cli.results.tables.notes import ON_TEST, Sources, protocol
from recsys_cli.results.tables.others import audit_table, datasets_table, significance_table
from recsys_cli.results.tables.scores import groups_table, metrics_table
from recsys_cli.results.tables.tuning import tuning_table, winners_table

if TYPE_CHECKING:
    from recsys_cli.results.overview import Overview

MAX_ROWS = 2000
DPI = 150


def start_figures(sources: Sources) -> Callable[[], Drawn]:
    """Figures need no significance tests, so other processes can draw them during those."""
    return start_drawing(charts_of(sources), WIDTHS["page"], DPI)


def write_report(results: Results, drawn: Drawn) -> None:
    record, sources = results.record, {"": [results]}
    sections = {"Results": [metrics_table(results)], **_further_tables(sources)}
    if record.grids:
        sections["Tuning"].insert(0, winners_table(results))
    sections["Popularity audit"] = [audit_table(results)]
    style: dict[str, Any] = {"sort_keys": False, "allow_unicode": True, "default_flow_style": None}
    tests = _shortened(significance_table(results.rows("significance.csv")), "significance.csv")
    more = {"record": record, "tests": tests, "config": yaml.safe_dump(results.config, **style)}
    said = protocol(results)[:3]
    _write_page(results.folder, drawn, sections, said, name=record.config.name, **more)


def write_overview_report(overview: "Overview") -> None:
    runs = overview.conditions
    sections = {"Results": [overview.metrics_table()]}
    if overview.agreement_rows:
        sections["Agreement"] = [_shortened(overview.agreement_table(), "agreement.csv")]
    sections |= _further_tables(overview.sources)
    sections["Data"] = [datasets_table(runs.values())]
    _write_page(
        overview.folder,
        start_figures(overview.sources)(),
        sections,
        said=[],
        name=overview.name,
        links={label: f"./{quote(run.folder.name)}/report.html" for label, run in runs.items()},
        failures=overview.failures,
    )


def _further_tables(sources: Sources) -> dict[str, list[Table]]:
    records = [results.record for runs in sources.values() for results in runs]
    sections = {}
    if any("groups.csv" in record.files for record in records):
        sections["Groups"] = [groups_table(sources)]
    if any(record.grids for record in records):
        sections["Tuning"] = [tuning_table(sources)]
    return sections


def _shortened(table: Table, file: str) -> Table:
    if len(table.rows) > MAX_ROWS:
        table.notes.append(f"These are the first {MAX_ROWS:,} rows. {file} has them all.")
        del table.rows[MAX_ROWS:]
    return table


def _write_page(
    folder: Path, drawn: Drawn, sections: dict[str, list[Table]], said: list[str], **more: Any
) -> None:
    """`said` are the notes at the top of the page. No table repeats them, or another table's."""
    write_pictures(folder / "figures", drawn)
    figures = [(chart, b64encode(picture.png).decode()) for chart, picture in drawn]
    earlier = set(said)
    for table in (table for section in sections.values() for table in section):
        table.notes = [note for note in table.notes if note not in earlier]
        earlier |= {note for note in table.notes if note != ON_TEST and note[0] != "†"}
    pages = Environment(loader=PackageLoader(__package__, "."), autoescape=True, trim_blocks=True)
    template = pages.get_template("report.html")
    page = template.render(protocol=said, sections=sections, figures=figures, **more)
    (folder / "report.html").write_text(page, encoding="utf-8")

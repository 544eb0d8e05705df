"""One self-contained HTML page."""

from base64 import b64encode

import yaml
from jinja2 import Environment, PackageLoader

from recsys_cli.results import tables
from recsys_cli.results.figures import draw_all
from recsys_cli.results.folder import Results

MAX_TEST_ROWS = 2000


def write_report(results: Results) -> None:
    folder = results.folder
    figures = [
        (
            plot.name,
            plot.caption,
            b64encode((folder / "figures" / f"{plot.name}.png").read_bytes()).decode(),
        )
        for plot in draw_all(results)
    ]
    metrics, protocol = tables.metrics_table(results), tables.protocol(results)
    metrics.notes = [note for note in metrics.notes if note not in protocol[:3]]
    tests = tables.significance_table(results.significance)
    if len(tests.rows) > MAX_TEST_ROWS:
        tests.notes.append(f"The first {MAX_TEST_ROWS:,} rows; significance.csv has all.")
        del tests.rows[MAX_TEST_ROWS:]
    pages = Environment(loader=PackageLoader(__package__, "."), autoescape=True, trim_blocks=True)
    page = pages.get_template("report.html").render(
        manifest=results.manifest,
        protocol=protocol,
        metrics=metrics,
        winners=results.manifest.get("grids") and tables.winners_table(results),
        audit=tables.audit_table(results),
        tests=tests,
        figures=figures,
        config=yaml.safe_dump(
            results.config, sort_keys=False, allow_unicode=True, default_flow_style=None
        ),
    )
    (folder / "report.html").write_text(page, encoding="utf-8")

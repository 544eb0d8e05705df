"""What the tables for people say."""

from recsys_cli.results.folder import Results
from recsys_cli.results.layout import number
from recsys_cli.results.tables.notes import ON_TEST, protocol
from recsys_cli.results.tables.others import audit_table, datasets_table, significance_table
from recsys_cli.results.tables.scores import groups_table, metrics_table, scores_table
from recsys_cli.results.tables.tuning import tuning_table, winners_table

__all__ = [
    "ON_TEST",
    "audit_table",
    "datasets_table",
    "groups_table",
    "metrics_table",
    "number",
    "protocol",
    "scores_table",
    "significance_table",
    "tuning_table",
    "winners_table",
    "write_tables",
]


def write_tables(results: Results) -> None:
    """Write a folder's Markdown and LaTeX files."""
    texts = {
        "metrics.md": metrics_table(results).markdown(),
        "metrics.tex": metrics_table(results, published=False).latex(),
    }
    if results.record.grids:
        texts["tuning.tex"] = tuning_table({"": [results]}).latex()
    if "groups.csv" in results.record.files:
        texts["groups.tex"] = groups_table({"": [results]}).latex()
    for name, text in texts.items():
        (results.folder / name).write_text(text, encoding="utf-8")

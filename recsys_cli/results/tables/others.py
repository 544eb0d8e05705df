"""The tables of the popularity audit, of significance tests and of data sets."""

from collections.abc import Iterable, Sequence
from math import isnan, nan
from statistics import fmean

from recsys_cli.results.folder import Results
from recsys_cli.results.layout import Cell, Table, number
from recsys_cli.results.significance import ALPHA, CORRECTIONS
from recsys_cli.results.storage import Row
from recsys_cli.results.tables.notes import ON_TEST, name_cell


def audit_table(results: Results) -> Table:
    audit, rows = results.rows("audit.csv"), []

    def mean(label: str, column: str) -> float:
        values = [row[column] for row in audit if row["model"] == label]
        return fmean([value for value in values if not isnan(value)] or [nan])

    popular = mean(results.labels[0], "pop_value")
    for label in results.labels:
        value = mean(label, "value")
        gain = f"{value / popular - 1:+.0%}" if popular else "-"
        overlaps = [mean(label, column) for column in ("pop_overlap", "avg_overlap")]
        texts = [number(value), gain, *("-" if isnan(v) else f"{v:.0%}" for v in overlaps)]
        rows.append([name_cell(results.record, label), *map(Cell, texts)])
    notes = [
        f"POP ranks by popularity and reaches {number(popular)}; AVG ranks by mean weight. An "
        "overlap is the share of a model's recommendations that the baseline also makes to the "
        "same user."
    ]
    if results.selected_on_test:
        notes.append(ON_TEST)
    header = ["Model", audit[0]["metric"], "Gain over POP", "Overlap with POP", "Overlap with AVG"]
    return Table(header, rows, notes, caption="Popularity audit.", label="tab:audit")


def significance_table(
    tests: Sequence[Row], correction: str = "holm", alpha: float = ALPHA
) -> Table:
    """One row for each metric and pair, with a column for each test."""
    present = set(tests[0]) if tests else set()
    keys = {"metric": "Metric", "split": "Split", "model_a": "A", "model_b": "B"}
    if "split" not in present:
        del keys["split"]
    rows: dict[tuple[str, ...], list[Cell]] = {}
    for row in tests:
        pair, p = tuple(str(row[key]) for key in keys), row["p_adjusted"]
        interval = f"{number(row['ci_low'])} to {number(row['ci_high'])}"
        texts = [*pair, f"{row['users']:,}", number(row["difference"]), interval]
        rows.setdefault(pair, [Cell(text) for text in texts]).append(
            Cell("<0.0001" if p < 1e-4 else f"{p:.4f}", mark="†" if p < alpha else "")
        )
    header = [*keys.values(), "Users", "A - B", f"{100 * (1 - alpha):g}% interval"]
    header += [f"p ({test})" for test in dict.fromkeys(row["test"] for row in tests)]
    notes = [
        f"† p < {alpha:g}. Paired two-tailed tests, with {CORRECTIONS[correction]} correction "
        "over the pairs of each metric. The intervals are not corrected."
    ]
    remarks = {
        "selected_on": ON_TEST,
        "part": "Values are on validation data.",
        "split": "The splits tried different points, so each split is tested on its own.",
    }
    notes += [remark for column, remark in remarks.items() if column in present]
    table = Table(header, list(rows.values()), notes, len(keys))
    table.caption, table.label = "Significance tests.", "tab:significance"
    return table


def datasets_table(runs: Iterable[Results]) -> Table:
    """The size of each distinct data set, after filtering."""
    rows = []
    for data in {results.record.data.hash: results.record.data for results in runs}.values():
        counts = [f"{count:,}" for count in (data.users, data.items, data.ratings)]
        density = f"{100 * data.ratings / (data.users * data.items):.3g}%"
        if (row := [Cell(text) for text in (data.title, *counts, density)]) not in rows:
            rows.append(row)
    header = ["Data set", "Users", "Items", "Ratings", "Density"]
    return Table(header, rows, caption="Statistics of the data sets.", label="tab:datasets")

"""Whether conditions lead to the same conclusion."""

import math
from collections.abc import Sequence
from itertools import combinations

from recsys_cli.results.layout import Cell, Table
from recsys_cli.results.storage import Row
from recsys_cli.results.tables.columns import Column, metric_columns
from recsys_cli.results.tables.notes import Sources

COLUMNS = ("metric", "condition_a", "condition_b", "kendall_tau", "reversed_pairs", "reversals")


def agreement(sources: Sources) -> list[Row]:
    """A row of COLUMNS for each metric and each two conditions that have it."""
    by_metric: dict[str, list[Column]] = {}
    for title, runs in sources.items():
        for column in metric_columns(title, runs):
            by_metric.setdefault(column.name, []).append(column)
    rows = []
    for metric, columns in by_metric.items():
        wins = {column.span: _wins(column) for column in columns}
        for a, b in combinations(columns, 2):
            reversals = [f"{x} > {y}" for x, y in wins[a.span] if (y, x) in wins[b.span]]
            values = metric, a.span, b.span, _tau(a, b), len(reversals), "; ".join(reversals)
            rows.append(dict(zip(COLUMNS, values)))
    return rows


def _wins(column: Column) -> dict[tuple[str, str], None]:
    """The pairs that differ significantly, in order, each with its better model first."""
    order = column.ranked(column.values) or sorted(column.values, key=lambda k: -column.values[k])
    return dict.fromkeys(pair for pair in combinations(order, 2) if column.differ(*pair))


def _tau(a: Column, b: Column) -> float:
    """Kendall's tau-b over the models that have a value in both."""
    pairs = [(value, b.values.get(label, math.nan)) for label, value in a.values.items()]
    if len(pairs := [(round(x, 12), round(y, 12)) for x, y in pairs if not math.isnan(x + y)]) < 2:
        return math.nan
    from scipy import stats

    return float(stats.kendalltau(*zip(*pairs)).statistic)


def agreement_table(rows: Sequence[Row]) -> Table:
    cells = []
    for row in rows:
        tau = "-" if math.isnan(row["kendall_tau"]) else f"{row['kendall_tau']:.2f}"
        texts = row["metric"], row["condition_a"], row["condition_b"], row["reversals"] or "-", tau
        cells.append([Cell(text) for text in texts])
    note = (
        "Kendall's tau is 1 if two conditions put the models in the same order, and -1 if in "
        "opposite orders. X > Y is a reversal: X is significantly ahead of Y in the first "
        "condition, and significantly behind it in the second."
    )
    header = ["Metric", "First", "Second", "Reversals", "Kendall's tau"]
    table = Table(header, cells, [note], text_columns=4)
    table.caption, table.label = "Agreement between conditions.", "tab:agreement"
    return table

"""What each model's search tried, and what it chose."""

from collections import Counter
from collections.abc import Collection
from typing import Any

from recsys_cli.config.grid import describe
from recsys_cli.results.folder import Results
from recsys_cli.results.layout import Cell, Table, number
from recsys_cli.results.manifest import GridRecord, Manifest
from recsys_cli.results.tables.notes import ON_TEST, Sources, flat_note, name_cell
from recsys_cli.support.console import counted
from recsys_cli.support.errors import require_labels

MOST_LISTED = 8


def winners_table(results: Results) -> Table:
    """A row for each point that some split tested."""
    record, rows = results.record, []
    for label, search in record.grids.items():
        uses = Counter(search.winners)
        front = name_cell(record, label)
        totals = [f"{len(search.points):,}", number(search.value)]
        for point in sorted(uses, key=lambda point: (point != search.best, -uses[point])):
            splits = f"{uses[point]} of {len(search.winners)}"
            texts = [describe(search.points[point - 1]), splits, *totals]
            rows.append([front, *map(Cell, texts)])
            front, totals = Cell(""), ["", ""]
    selected = f"{record.config.tuning['metric']} on {record.selected_on}"
    header = ["Model", "Chosen point", "Splits using it", "Points", selected]
    notes = _warnings(record, record.labels)
    if results.selected_on_test:
        notes.append(ON_TEST)
    return Table(header, rows, notes, text_columns=2)


def _warnings(record: Manifest, labels: Collection[str]) -> list[str]:
    searches = {label: search for label, search in record.grids.items() if label in labels}
    notes = [
        f"{label}: the winner lies on the edge of the grid for {', '.join(search.edges)}."
        for label, search in searches.items()
        if search.edges and not search.flat
    ]
    if flat := [label for label, search in searches.items() if search.flat]:
        notes.append(flat_note(flat, len(record.splits)))
    return notes


def tuning_table(sources: Sources, models: Collection[str] = ()) -> Table:
    """Each model's search space, budget, chosen parameters and seconds."""
    rows, notes, titled = [], [], len(sources) > 1
    known = [label for runs in sources.values() for results in runs for label in results.labels]
    require_labels(models, known)
    for title, runs in sources.items():
        front = [Cell(title)] if titled else []
        for record in (results.record for results in runs):
            labels = [label for label in record.labels if label in models or not models]
            for label in labels:
                rows.append([*front, name_cell(record, label), *map(Cell, _search(record, label))])
                front = [Cell("")] if titled else []
            if record.grids:
                metric, part = record.config.tuning["metric"], record.selected_on
                notes.append(f"Selected by {metric} on {part} data.")
            notes += [f"[{title}] {n}" if titled else n for n in _warnings(record, labels)]
            if record.selected_on == "test":
                notes.append(f"[{title}] {ON_TEST}" if titled else ON_TEST)
    notes.append("Budgets are for each split. Seconds are summed over splits.")
    header = ["Model", "Search space", "Chosen", "Budget", "Search (s)", "Final run (s)"]
    header = ["Data", *header] if titled else header
    table = Table(header, rows, list(dict.fromkeys(notes)), len(header) - 2)
    table.caption, table.label = "Search spaces and chosen parameters.", "tab:tuning"
    return table


def _search(record: Manifest, label: str) -> list[str]:
    final = _seconds(record.models[label].seconds if label in record.models else None)
    if not (search := record.grids.get(label)):
        return ["not searched", "-", "-", "-", final]
    space = "; ".join(f"{name}: {_axis(values)}" for name, values in search.space.items())
    best = search.points[search.best - 1]
    chosen = ", ".join(f"{name}={_value(value)}" for name, value in best.items())
    if (uses := search.winners.count(search.best)) < len(search.winners):
        chosen += f" (in {uses} of {len(search.winners)} splits)"
    return [space, chosen, _budget(search), _seconds(search.seconds), final]


def _budget(search: GridRecord) -> str:
    if search.method == "grid":
        return counted(len(search.points), "point")
    method = "TPE" if search.method == "tpe" else search.method
    return counted(max(map(len, search.trials), default=0), f"{method} trial")


def _seconds(seconds: float | None) -> str:
    return "-" if seconds is None else f"{seconds:,.2f}" if seconds < 10 else f"{seconds:,.0f}"


def _value(value: object) -> str:
    if isinstance(value, float):
        return f"{float(f'{value:.4g}'):g}"
    return str(value).lower() if isinstance(value, bool) else str(value)


def _axis(values: Any) -> str:
    """One parameter's part of a grid, as a config wrote it."""
    if isinstance(values, list):
        texts = [_axis(value) for value in values]
        if len(texts) > MOST_LISTED:
            return f"{texts[0]}, {texts[1]}, ..., {texts[-1]} ({len(texts):,} values)"
        return ", ".join(texts)
    if not isinstance(values, dict):
        return _value(values)
    text = f"{_value(values['from'])} to {_value(values['to'])}"
    if values.get("step"):
        text += f" by {_value(values['step'])}"
    if values.get("points"):
        text += f" in {values['points']} points"
    return f"{text} (log)" if values.get("log") else text

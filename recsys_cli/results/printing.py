"""What the commands print: a finished run, and `recsys table`."""

from collections.abc import Sequence
from itertools import chain

from recsys_cli.results import agreement
from recsys_cli.results.comparability import difference
from recsys_cli.results.comparison import choose_metrics, folder_titles
from recsys_cli.results.folder import Results
from recsys_cli.results.layout import Table
from recsys_cli.results.overview import Overview
from recsys_cli.results.storage import Row
from recsys_cli.results.tables.notes import Sources
from recsys_cli.results.tables.others import datasets_table
from recsys_cli.results.tables.scores import (
    Choices,
    group_scores,
    groups_table,
    metrics_table,
    scores,
)
from recsys_cli.results.tables.tuning import tuning_table, winners_table
from recsys_cli.support.errors import InputError

MOST_AGREEMENT_ROWS = 30


def printed(results: Results | Overview) -> str:
    """The tables that a run shows in the terminal."""
    if isinstance(results, Overview):
        shown = [results.metrics_table()]
        if results.agreement_rows:
            shown.append(agreed := results.agreement_table())
            if len(agreed.rows) > MOST_AGREEMENT_ROWS:
                del agreed.rows[MOST_AGREEMENT_ROWS:]
                agreed.notes.append("These are the first rows. agreement.csv has them all.")
    else:
        shown = [winners_table(results)] if results.record.grids else []
        shown.append(metrics_table(results))
        if "groups.csv" in results.record.files:
            shown.append(groups_table({"": [results]}))
    said: set[str] = set()
    for table in reversed(shown):  # Each note is printed once, below the last table that has it.
        table.notes = [note for note in table.notes if note not in said]
        said.update(table.notes)
    return "\n".join(table.plain() for table in shown)


def labels_of(opened: Sequence[Results | Overview]) -> set[str]:
    runs = chain(*sources_of(opened, join=False).values())
    return {label for run in runs for label in (*run.labels, *run.record.config.reference)}


def sources_of(opened: Sequence[Results | Overview], join: bool = True) -> Sources:
    """A title for each condition, and for each set of folders that did the same task."""
    shared: list[list[Results]] = []
    places: list[list[Results] | Overview] = []
    for one in opened:
        if isinstance(one, Overview):
            places.append(one)
        elif join and (alike := [runs for runs in shared if all(_joins(one, r) for r in runs)]):
            alike[0].append(one)
        else:
            shared.append([one])
            places.append(shared[-1])
    if len(places) == 1 and shared:
        return {"": shared[0]}
    titles = iter(_titles([runs[0] for runs in shared]))
    entries: list[tuple[str, Sequence[Results]]] = []
    for place in places:
        entries += place.sources.items() if isinstance(place, Overview) else [(next(titles), place)]
    if len(sources := dict(entries)) < len(entries):
        return {f"{title} ({n})": runs for n, (title, runs) in enumerate(entries, 1)}
    return sources


def _joins(a: Results, b: Results) -> bool:
    """Whether two runs can fill the same columns. A label that both have must be the same row."""
    if difference(a.record, b.record) or set(a.record.metrics) != set(b.record.metrics):
        return False
    common = set(a.labels) & set(b.labels)

    def values(run: Results) -> set[tuple[str, str, str]]:
        rows = [row for row in run.rows("metrics.csv") if row["model"] in common]
        return {(row["model"], row["metric"], str(row["value"])) for row in rows}

    return values(a) == values(b)


def _titles(runs: list[Results]) -> list[str]:
    for titles in ([r.record.data.title for r in runs], [r.record.config.name for r in runs]):
        if len(set(titles)) == len(titles):
            return titles
    return folder_titles(runs)


def table_of(
    opened: Sequence[Results | Overview], kind: str, choices: Choices
) -> tuple[Table, list[Row]]:
    """One table of a kind, and its content as rows for a CSV file."""
    sources = sources_of(opened, join=kind != "groups")
    runs = list(chain.from_iterable(sources.values()))
    allowed = {"tuning": ["models"], "agreement": ["metrics"], "datasets": []}.get(kind)
    for option, value in vars(choices).items():
        if value and allowed is not None and option not in allowed:
            raise InputError(f"--{option} has no effect with --kind {kind}. Remove it.")
    rows = None
    if kind == "datasets":
        table = datasets_table(runs)
    elif kind == "tuning":
        table = tuning_table(sources, choices.models)
    elif kind == "agreement":
        if not (rows := agreement.agreement(sources)):
            raise InputError("Agreement needs two conditions or folders with a metric in common.")
        if choices.metrics:
            metrics = choose_metrics(choices.metrics, [row["metric"] for row in rows])
            rows = [row for row in rows if row["metric"] in metrics]
        table = agreement.agreement_table(rows)
    else:
        found = (group_scores if kind == "groups" else scores)(sources, choices)
        table, rows = found.table(), found.rows()
    for one in opened:
        if isinstance(one, Overview):
            table.notes += one.failure_notes()
    if rows is None:
        texts = [["" if cell.text == "-" else cell.plain() for cell in row] for row in table.rows]
        rows = [dict(zip(table.header, row)) for row in texts]
    return table, rows

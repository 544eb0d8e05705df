"""The sentences below a table, which say how its values came about."""

from collections.abc import Collection, Mapping, Sequence

from recsys_cli.evaluation.captions import (
    NOT_COMPARABLE,
    describe_protocol,
    describe_selection,
    is_sampled,
)
from recsys_cli.results.folder import Results
from recsys_cli.results.layout import Cell
from recsys_cli.results.manifest import Manifest

Sources = Mapping[str, Sequence[Results]]
"""By the title of a group of columns, the runs that fill it. They did the same task."""

ON_TEST = "Parameters were selected on the test data, so these values are optimistic."


def name_cell(record: Manifest, label: str) -> Cell:
    return Cell(record.name_of(label), maths=label in record.config.display)


def protocol(results: Results, labels: Collection[str] = ()) -> list[str]:
    """Data, split and evaluation, and what to know about the rows of `labels` (default: all)."""
    record, config, data = results.record, results.config, results.record.data
    shuffled = ", users shuffled" if config["dataset"].get("shuffle") else ""
    short = {k: m.short_lists for k, m in record.models.items() if k in labels or not labels}
    splits = [split.model_dump() for split in record.splits]
    if record.format_version == 1:  # Its cold users were treated otherwise, as a caveat says.
        splits = [split | {"cold_users": 0} for split in splits]
    lines = [
        f"Data: {data.title} ({data.size}){shuffled}; "
        f"ratings above {config['dataset']['threshold']:g} are relevant.",
        *describe_protocol(config, splits, record.users, short),
        *caveats(results, labels),
    ]
    return list(dict.fromkeys(lines))


def caveats(results: Results, labels: Collection[str] = ()) -> list[str]:
    """The part of `protocol` without which a table would mislead."""
    record = results.record
    return [
        *([NOT_COMPARABLE] if is_sampled(record.config.evaluation) else []),
        *_selection(record, [label for label in record.labels if label in labels or not labels]),
        *([record.outdated] if record.outdated else []),
        *(f"Skipped {label}: {why.rstrip('.')}." for label, why in record.skipped.items()),
    ]


def _selection(record: Manifest, labels: list[str]) -> list[str]:
    notes = []
    searches = {label: record.grids[label] for label in labels if label in record.grids}
    flat = [label for label, search in searches.items() if search.flat]
    if record.selected_on == "test":
        notes.append(ON_TEST)
    elif record.selected_on and record.command == "run":
        notes.append("Parameters were selected by an earlier grid search, on validation data.")
    elif len(flat) < len(searches):
        notes.append(describe_selection(record.config.split, record.config.tuning))
    if flat:
        notes.append(flat_note(flat, len(record.splits)))
    if untuned := [k for k in labels if k in record.models and record.models[k].untuned]:
        notes.append(
            f"Untuned: {', '.join(untuned)}. These ran at their stated parameters; "
            "`recsys grid-search` searches their grids."
        )
    return notes


def flat_note(labels: list[str], splits: int) -> str:
    where = " in at least one split" if splits > 1 else ""
    return (
        f"Not tuned: {', '.join(labels)}. Every point scores the same{where}, so the first was "
        "taken."
    )


def shared_notes(sources: Sources, labels: Collection[str], brief: bool) -> list[str]:
    """The notes that hold for all titles come once, and then each title's own."""
    notes_of = caveats if brief else protocol
    by_title = {
        title: list(dict.fromkeys(note for results in runs for note in notes_of(results, labels)))
        for title, runs in sources.items()
    }
    lists = list(by_title.values())
    common = [note for note in lists[0] if all(note in other for other in lists)]
    own = {title: [n for n in notes if n not in common] for title, notes in by_title.items()}
    return common + [f"[{title}] {' '.join(notes)}" for title, notes in own.items() if notes]

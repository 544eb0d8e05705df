"""The table that papers print: a row for each model, and the best value of a column in bold."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from recsys_cli.results.comparison import choose_metrics
from recsys_cli.results.folder import Results
from recsys_cli.results.layout import Cell, Table, number
from recsys_cli.results.storage import Row
from recsys_cli.results.tables.columns import Column, group_columns, metric_columns
from recsys_cli.results.tables.notes import Sources, name_cell, shared_notes
from recsys_cli.support.errors import InputError, require_labels

_TEST = "paired t-test, Holm-corrected over all pairs, p < 0.05"


@dataclass(frozen=True)
class Choices:
    """What a table shows. By default that is every model and metric."""

    models: Sequence[str] = ()
    metrics: Sequence[str] = ()
    ours: Sequence[str] = ()
    """The labels whose gain over the best of the others is shown."""
    spread: bool = False
    published: bool = False
    """Whether models' published values stand beside their measured ones."""
    brief: bool = False
    """Whether the notes leave out the description of data and protocol."""


EVERYTHING = Choices()


class Gain(NamedTuple):
    ours: str
    baseline: str
    share: float
    """Above 0 if ours is better, whichever way the metric runs."""


@dataclass
class Scores:
    sources: Sources
    columns: list[Column]
    choices: Choices
    names: dict[str, Cell] = field(init=False)
    """By label, the first cell of each row that is shown."""

    def __post_init__(self) -> None:
        self.records = records = [
            results.record for runs in self.sources.values() for results in runs
        ]
        owners = {label: record for record in records for label in record.labels}
        quoted = {k: r for r in records for k in r.config.reference if k not in owners}
        owners |= quoted
        for record in records:  # One display name serves all runs.
            owners |= {label: record for label in record.config.display if label in owners}
        chosen = self.choices
        require_labels([*chosen.models, *chosen.ours], owners)
        if chosen.metrics:
            known = [column.keys["metric"] for column in self.columns]
            order = choose_metrics(chosen.metrics, known)
            titles = list(self.sources)
            self.columns = sorted(
                (column for column in self.columns if column.keys["metric"] in order),
                key=lambda c: (titles.index(c.keys["condition"]), order.index(c.keys["metric"])),
            )
        filled = {k for column in self.columns for k in (*column.values, *column.published)}
        others = [k for k in chosen.models or owners if k not in chosen.ours and k in filled]
        self.names = {label: name_cell(owners[label], label) for label in (*others, *chosen.ours)}
        if chosen.ours and not any(k in column.values for k in others for column in self.columns):
            raise InputError("--ours needs another model in the table, to be the baseline.")
        if chosen.spread and not any(column.spreads for column in self.columns):
            raise InputError("--spread needs several splits. Use `kfold`, or `split.repeats`.")

    def gain(self, column: Column) -> Gain | None:
        ours = column.ranked(self.choices.ours)
        others = column.ranked(label for label in self.names if label not in self.choices.ours)
        if not ours or not others:
            return None
        value, base = column.values[ours[0]], column.values[others[0]]
        share = column.direction * (value - base) / abs(base) if base else math.nan
        return Gain(ours[0], others[0], share)

    def _cells(self, column: Column) -> Iterator[Cell]:
        ranked = column.ranked(self.names)
        levels = list(dict.fromkeys(round(column.values[label], 12) for label in ranked))
        for label in self.names:
            if label not in column.values:
                quoted = column.published.get(label)
                yield Cell("-" if quoted is None else f"({number(quoted)})")
                continue
            text, value = number(column.values[label]), round(column.values[label], 12)
            if self.choices.spread and label in column.spreads:
                text += f" ± {number(column.spreads[label])}"
            best = value in levels[:1]
            second = value in levels[1:2] and len(ranked) > 2
            worse = ranked and not self.choices.ours and column.differ(label, ranked[0])
            yield Cell(text, best, "†" if worse and not best else "", second)

    def _gain_cell(self, column: Column) -> Cell:
        if not (gain := self.gain(column)):
            return Cell("-")
        mark = ""
        if column.differ(gain.ours, gain.baseline):
            mark = "*" if column.ranked(gain[:2])[0] == gain.ours else "†"
        return Cell("-" if math.isnan(gain.share) else f"{gain.share:+.1%}", mark=mark)

    def table(self) -> Table:
        table = Table(["Model"], [[cell] for cell in self.names.values()], spans=[""])
        footer = {}
        if self.choices.ours:
            footer["Gain"] = self._gain_cell
        if any(column.users for column in self.columns):
            footer["Users"] = lambda column: Cell(f"{column.users:,}")
        table.footer = [[Cell(name)] for name in footer]

        def add(span: str, name: str, cells: list[Cell]) -> None:
            table.spans.append(span)
            table.header.append(name)
            for row, cell in zip(table.rows + table.footer, cells, strict=True):
                row.append(cell)

        for column in self.columns:
            below = [cell(column) for cell in footer.values()]
            add(column.span, column.name, [*self._cells(column), *below])
            published = {k: v for k, v in column.published.items() if k in column.values}
            if self.choices.published and published:
                cells = [Cell(number(published.get(label))) for label in self.names]
                add(column.span, "published", cells + [Cell("")] * len(footer))
        if not any(table.spans):
            table.spans = []
        table.notes = shared_notes(self.sources, self.names, self.choices.brief)
        table.notes += self._legend(table)
        self._caption(table)
        return table

    def _caption(self, table: Table) -> None:
        titles = list(dict.fromkeys(record.data.title for record in self.records))
        data = titles[0] if len(titles) == 1 else f"{len(titles)} data sets"
        table.caption, table.label = f"Results on {data}.", f"tab:{self.records[0].config.name}"
        if "group" in self.columns[0].keys:
            table.caption, table.label = f"Results by group on {data}.", f"{table.label}-groups"
        if any(cell.second for row in table.rows for cell in row):
            table.caption += " The best value is bold, and the runner-up underlined."
        elif any(cell.best for row in table.rows for cell in row):
            table.caption += " The best value is bold."

    def _legend(self, table: Table) -> list[str]:
        cells = [cell for row in table.rows + table.footer for cell in row[1:]]
        marks, notes = {cell.mark for cell in cells}, []
        if any(cell.text.startswith("(") for cell in cells):
            notes.append("Values in parentheses are quoted from a publication, and not tested.")
        if any(column.keys.get("side") == "items" for column in self.columns):
            notes.append(
                "An item group's value is the part that hits on its items earn, so the groups "
                "add up to the overall value."
            )
        if any(column.keys.get("group") == "Q1" for column in self.columns):
            notes.append("Q1 has the users with the smallest training profiles.")
        if self.choices.spread:
            notes.append("± is the standard deviation over splits.")
        if self.choices.ours:
            notes.append("Gain is relative to the best baseline in the table.")
        if "*" in marks:
            notes.append(f"* Significantly better than that baseline ({_TEST}).")
        if "†" in marks:
            notes.append(f"† Worse than the best ({_TEST}).")
        return notes

    def rows(self) -> list[Row]:
        """The same numbers, unrounded, with a row for each value."""
        rows = []
        on_test = {t for t, runs in self.sources.items() if any(r.selected_on_test for r in runs)}
        for column in self.columns:
            gain = self.gain(column)
            for label in self.names:
                row = {key: text for key, text in column.keys.items() if text}
                row |= {"model": label, "value": column.values.get(label)}
                if label in column.published:
                    row["published"] = column.published[label]
                elif label not in column.values:
                    continue
                if self.choices.spread:
                    row["spread"] = column.spreads.get(label)
                if gain and label == gain.ours:
                    p = column.p_values.get(frozenset(gain[:2]))
                    row |= {"baseline": gain.baseline, "gain": gain.share, "p_adjusted": p}
                if column.keys["condition"] in on_test:
                    row["selected_on"] = "test"
                rows.append(row)
        return rows


def scores(sources: Sources, choices: Choices) -> Scores:
    columns = [column for entry in sources.items() for column in metric_columns(*entry)]
    return Scores(sources, columns, choices)


def group_scores(sources: Sources, choices: Choices) -> Scores:
    """Each title must have a single run, as groups are tested within a folder."""
    grouped = {t: runs for t, runs in sources.items() if "groups.csv" in runs[0].record.files}
    if not grouped:
        raise InputError("These results have no groups. Set `evaluation.groups`, and run again.")
    if choices.spread:
        raise InputError("--spread is for the table of metrics. groups.csv has intervals.")
    columns = [c for title, runs in grouped.items() for c in group_columns(title, runs[0])]
    return Scores(grouped, columns, choices)


def scores_table(sources: Sources, choices: Choices = EVERYTHING) -> Table:
    return scores(sources, choices).table()


def groups_table(sources: Sources, choices: Choices = EVERYTHING) -> Table:
    return group_scores(sources, choices).table()


def metrics_table(results: Results, published: bool = True) -> Table:
    """One folder's table."""
    return scores_table({"": [results]}, Choices(published=published))

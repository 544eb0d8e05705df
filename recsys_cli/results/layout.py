"""One table of text, set for a terminal, Markdown, HTML or LaTeX."""

import html
import math
import textwrap
from dataclasses import dataclass, field
from itertools import groupby, zip_longest
from typing import NamedTuple

from recsys_cli.results import escape, maths
from recsys_cli.results.latex import typeset

NOTE_WIDTH = 100
TERMINAL_WIDTH = 120


def number(value: float | None) -> str:
    if value is None or math.isnan(value):
        return "-"
    return f"{value:.1f}" if abs(value) >= 100 else f"{value:.4f}"


class Cell(NamedTuple):
    text: str
    best: bool = False
    mark: str = ""
    second: bool = False
    maths: bool = False
    """Whether the text is a display name, with formulas between dollar signs."""

    def plain(self) -> str:
        return maths.plain(self.text) if self.maths else self.text

    def markdown(self) -> str:
        style = "**{}**" if self.best else "<u>{}</u>" if self.second else "{}"
        return style.format(escape.markdown(self.plain())) + escape.markdown(self.mark)

    def html(self) -> str:
        text = html.escape(self.text)
        if self.maths:
            text = "".join(part.html for part in maths.parts(self.text))
        style = "<strong>{}</strong>" if self.best else "<u>{}</u>" if self.second else "{}"
        return style.format(text) + (f"<sup class=mark>{self.mark}</sup>" if self.mark else "")


@dataclass
class Table:
    header: list[str]
    rows: list[list[Cell]]
    notes: list[str] = field(default_factory=list)
    text_columns: int = 1
    """This many columns are set flush left, and the rest flush right."""
    spans: list[str] = field(default_factory=list)
    """If given, each column's title above the header. Neighbours with one title are a group."""
    footer: list[list[Cell]] = field(default_factory=list)
    """Rows below a rule."""
    caption: str = ""
    label: str = ""

    def header_cells(self) -> list[Cell]:
        return [Cell(name) for name in self.header]

    def groups(self, columns: list[int]) -> list[tuple[str, list[int]]]:
        """These columns, in runs of one title."""
        spans = self.spans or [""] * len(self.header)
        return [(title, list(run)) for title, run in groupby(columns, spans.__getitem__)]

    def panels(self, widths: list[float], room: float) -> list[list[int]]:
        """The columns of panels that each fit `room`, to be set one below the other.

        Each repeats the text columns. A group of columns is divided only if it is itself too wide.
        """
        front = list(range(self.text_columns))
        room -= sum(widths[: self.text_columns])
        panels: list[list[int]] = [[]]
        for _, run in self.groups(list(range(self.text_columns, len(self.header)))):
            whole = room <= 0 or sum(widths[c] for c in run) <= room
            for unit in [run] if whole else [[c] for c in run]:
                if panels[-1] and sum(widths[c] for c in panels[-1] + unit) > room:
                    panels.append([])
                panels[-1] += unit
        return [front + panel for panel in panels]

    def plain(self) -> str:
        body = self.rows + self.footer
        marked = [any(row[c].mark for row in body) for c in range(len(self.header))]
        lines = [
            [cell.plain() + (cell.mark or " " * marks) for cell, marks in zip(row, marked)]
            for row in (self.header_cells(), *body)
        ]
        widths = [max(map(len, column)) for column in zip(*lines)]
        everything = list(range(len(widths)))
        for title, run in self.groups(everything):
            widths[run[0]] += max(len(title) + 2 - sum(widths[c] + 2 for c in run), 0)
        rule = ["-" * width for width in widths]
        if self.footer:
            lines.insert(-len(self.footer), rule)
        lines.insert(1, rule)
        panels = (
            self.panels([w + 2 for w in widths], TERMINAL_WIDTH) if self.spans else [everything]
        )
        blocks = [self._plain_panel(lines, widths, columns) for columns in panels]
        notes = [textwrap.fill(note, NOTE_WIDTH, break_on_hyphens=False) for note in self.notes]
        return "\n\n".join([*blocks, "\n".join(notes)] if notes else blocks) + "\n"

    def _plain_panel(self, lines: list[list[str]], widths: list[int], columns: list[int]) -> str:
        aligned = [
            "  ".join(
                line[c].ljust(widths[c]) if c < self.text_columns else line[c].rjust(widths[c])
                for c in columns
            )
            for line in lines
        ]
        if self.spans:
            titles = [
                title.center(sum(widths[c] + 2 for c in run) - 2)
                for title, run in self.groups(columns)
            ]
            aligned.insert(0, "  ".join(titles))
        return "\n".join(line.rstrip() for line in aligned)

    def markdown(self) -> str:
        names = zip_longest(self.spans, self.header)
        header = [escape.markdown(f"{span}: {name}" if span else name) for span, name in names]
        rule = [":--" if c < self.text_columns else "--:" for c in range(len(header))]
        lines = [header, rule, *([c.markdown() for c in row] for row in self.rows + self.footer)]
        table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
        return "\n\n".join([table, *map(escape.markdown, self.notes)]) + "\n"

    def html(self) -> str:
        """The table and its notes. The classes are `wide`, `text`, `span`, `mark` and `note`."""

        def line(cells: list[Cell], tag: str = "td") -> str:
            kinds = [" class=text"] * self.text_columns + [""] * (len(cells) - self.text_columns)
            texts = (f"<{tag}{kind}>{cell.html()}</{tag}>" for cell, kind in zip(cells, kinds))
            return f"<tr>{''.join(texts)}</tr>"

        lines = ["<div class=wide><table><thead>"]
        if self.spans:
            titles = "".join(
                f"<th colspan={len(run)}{' class=span' if title else ''}>{html.escape(title)}</th>"
                for title, run in self.groups(list(range(len(self.header))))
            )
            lines.append(f"<tr>{titles}</tr>")
        lines += [line(self.header_cells(), "th"), "</thead><tbody>"]
        lines += [*map(line, self.rows), "</tbody>"]
        if self.footer:
            lines += ["<tfoot>", *map(line, self.footer), "</tfoot>"]
        notes = [f"<p class=note>{html.escape(note)}</p>" for note in self.notes]
        return "\n".join([*lines, "</table></div>", *notes])

    def latex(self) -> str:
        return typeset(self)

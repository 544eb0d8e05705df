"""One table of text, set for a terminal, Markdown or LaTeX."""

import textwrap
from dataclasses import dataclass, field
from typing import NamedTuple

from recsys_cli.results import escape

NOTE_WIDTH = 100


class Cell(NamedTuple):
    text: str
    best: bool = False
    mark: str = ""


@dataclass
class Table:
    header: list[str]
    rows: list[list[Cell]]
    notes: list[str] = field(default_factory=list)
    text_columns: int = 1
    """This many columns are set flush left, and the rest flush right."""

    def plain(self) -> str:
        marked = [any(row[c].mark for row in self.rows) for c in range(len(self.header))]
        lines = [
            [cell.text + (cell.mark or " " * marks) for cell, marks in zip(row, marked)]
            for row in ([Cell(name) for name in self.header], *self.rows)
        ]
        widths = [max(map(len, column)) for column in zip(*lines)]
        lines.insert(1, ["-" * width for width in widths])
        aligned = [
            "  ".join(
                text.ljust(width) if c < self.text_columns else text.rjust(width)
                for c, (text, width) in enumerate(zip(line, widths))
            ).rstrip()
            for line in lines
        ]
        notes = [textwrap.fill(note, NOTE_WIDTH, break_on_hyphens=False) for note in self.notes]
        return "\n".join([*aligned, *([""] if notes else []), *notes]) + "\n"

    def markdown(self) -> str:
        def cell(text: str, best: bool = False, mark: str = "") -> str:
            return ("**{}**" if best else "{}").format(escape.markdown(text)) + mark

        rule = [":--" if c < self.text_columns else "--:" for c in range(len(self.header))]
        lines = [map(cell, self.header), rule, *([cell(*c) for c in row] for row in self.rows)]
        table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
        return "\n\n".join([table, *map(escape.markdown, self.notes)]) + "\n"

    def latex(self) -> str:
        def cell(text: str, best: bool = False, mark: str = "") -> str:
            text = (r"\textbf{%s}" if best else "%s") % escape.latex(text)
            return text + (r"\rlap{$^\dagger$}" if mark else "")

        columns = "l" * self.text_columns + "r" * (len(self.header) - self.text_columns)
        caption = escape.latex(" ".join(self.notes)).replace("†", r"$\dagger$")
        lines = [
            r"% Needs \usepackage{booktabs}",
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{caption}}}",
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            " & ".join(map(cell, self.header)) + r" \\",
            r"\midrule",
            *(" & ".join(cell(*c) for c in row) + r" \\" for row in self.rows),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"

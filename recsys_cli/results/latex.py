"""A table in LaTeX, as wide as one column of a two-column page if it can be, or else as both."""

import re
from typing import TYPE_CHECKING

from recsys_cli.results import escape, maths

if TYPE_CHECKING:
    from recsys_cli.results.layout import Cell, Table

# Widths are in points, for ACM's two-column pages and their \small type.
COLUMN, PAGE = 241, 506
CHARACTER, PADDING = 4.1, 8
PARAGRAPH = 130
"""Longer text is broken into lines."""
_MARKS = {"†": r"\dagger", "*": r"\ast"}


def typeset(table: "Table") -> str:
    body = table.rows + table.footer
    widths = [
        min(CHARACTER * max(len(name), *(len(row[c].plain()) for row in body), 0), PARAGRAPH)
        + PADDING
        for c, name in enumerate(table.header)
    ]
    for title, run in table.groups(list(range(len(widths)))):
        widths[run[-1]] += max(CHARACTER * len(title) + PADDING - sum(widths[c] for c in run), 0)
    environment, room = ("table", COLUMN) if sum(widths) <= 1.05 * COLUMN else ("table*", PAGE)
    panels = [list(range(len(widths)))]
    if sum(widths) > 1.15 * PAGE and sum(widths[: table.text_columns]) < 0.6 * PAGE:
        panels = table.panels(widths, PAGE)
    lines = [rf"\begin{{{environment}}}", rf"\caption{{{escape.latex(table.caption)}}}"]
    if table.label:
        label = re.sub(r"[^A-Za-z0-9:._-]+", "-", table.label)
        lines.append(rf"\label{{{label}}}")
    lines.append(r"\centering\small\setlength{\tabcolsep}{4pt}")
    packages = "booktabs"
    for columns in panels:
        tabular = _tabular(table, columns)
        # The widths are estimates, so a table that comes near the limit shrinks if it must.
        if sum(widths[c] for c in columns) > 0.8 * room:
            packages = "booktabs,graphicx"
            box = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
            tabular = [box, *tabular[:-1], tabular[-1] + "}"]
        lines += [*tabular, r"\par\smallskip"]
    if table.notes:
        notes = escape.latex(" ".join(table.notes))
        lines.append(rf"\parbox{{\linewidth}}{{\footnotesize\raggedright {notes}}}")
    if any(r"\$" in line for line in lines):
        # Where the text dollar is a bitmap font, it stops a document that loads microtype.
        lines.insert(1, r"\def\${\ensuremath{\mathdollar}}")
    needs = rf"% Needs \usepackage{{{packages}}}"
    return "\n".join([needs, *lines, rf"\end{{{environment}}}"]) + "\n"


def _tabular(table: "Table", columns: list[int]) -> list[str]:
    def line(cells: list["Cell"]) -> str:
        return " & ".join(_cell(cells[c]) for c in columns) + r" \\"

    kinds = "".join("l" if c < table.text_columns else "r" for c in columns)
    lines = [rf"\begin{{tabular}}{{{kinds}}}", r"\toprule"]
    if table.spans:
        titles, rules = [], []
        for title, run in table.groups(columns):
            titles.append(rf"\multicolumn{{{len(run)}}}{{c}}{{{escape.latex(title)}}}")
            if title:
                start = columns.index(run[0]) + 1
                rules.append(rf"\cmidrule(lr){{{start}-{start + len(run) - 1}}}")
        lines += [" & ".join(titles) + r" \\", " ".join(rules)]
    lines += [line(table.header_cells()), r"\midrule", *map(line, table.rows)]
    if table.footer:
        lines += [r"\midrule", *map(line, table.footer)]
    return [*lines, r"\bottomrule", r"\end{tabular}"]


def _cell(cell: "Cell") -> str:
    text = escape.latex(cell.text)
    if cell.maths:
        parts = maths.parts(cell.text)
        text = "".join(f"${part.tex}$" if part.tex else escape.latex(part.text) for part in parts)
    elif re.match(r"-\d", text):
        text = f"$-${text[1:]}"
    if cell.best:
        text = rf"\textbf{{{text}}}"
    elif cell.second:
        text = rf"\underline{{{text}}}"
    if cell.mark:
        text += rf"\rlap{{$^{_MARKS[cell.mark]}$}}"
    if CHARACTER * len(cell.plain()) > PARAGRAPH:
        text = rf"\parbox[t]{{{PARAGRAPH}pt}}{{\raggedright {text}\strut}}"
    return text

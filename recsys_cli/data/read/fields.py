"""Lines to fields. Arrow parses regular text; anything irregular is walked line by line."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from recsys_cli.data.read.chunks import MAX_LINE_BYTES, Chunk
from recsys_cli.support.errors import InputError

BLANKS = " \t\r\xa0"
_UNIT = "\x1f"
"""Stands in for a separator of several characters."""

Column: TypeAlias = pa.Array | np.ndarray
"""Text, or numbers that were plainly written."""

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))


class Places(NamedTuple):
    """Where a run of rows stands in its file."""

    file: str
    first: int
    gaps: np.ndarray = np.empty(0, np.int64)
    """For each line that is not a row, the number of rows before it."""
    unit: str = "line"

    def of(self, row: int) -> str:
        number = self.first + row + np.searchsorted(self.gaps, row, side="right")
        return f"{self.file}, {self.unit} {number}"

    def select(self, keep: np.ndarray) -> "Places":
        dropped = np.flatnonzero(~keep)
        gaps = np.concatenate([self.gaps, dropped])
        return self._replace(gaps=np.sort(gaps - np.searchsorted(dropped, gaps)))


@dataclass(frozen=True)
class Layout:
    separator: str
    quotes: bool = False
    width: int = 0
    columns: dict[str, int] = field(default_factory=dict)
    """The position of each role (user, item, rating, timestamp), from 0."""
    lenient: bool = False
    """Skip and count broken lines, for a file that is known to have some."""


class Fields(NamedTuple):
    columns: dict[str, Column]
    places: Places
    skipped: int = 0


def records(text: str, layout: Layout, file: str, first: int) -> Iterator[tuple[int, list[str]]]:
    """The line number and stripped cells of each row that is not empty."""
    separator = layout.separator
    if len(separator) > 1 or not separator.isascii():
        text, separator = text.replace(separator, _UNIT), _UNIT
    if layout.quotes and '"' in text:
        rows = _quoted_rows(text, separator, file, first)
    else:
        split = (lambda line: line.split()) if separator == " " else (lambda x: x.split(separator))
        rows = enumerate(map(split, text.split("\n")), first)
    for number, cells in rows:
        stripped = [cell.strip(BLANKS) for cell in cells]
        if any(stripped):
            yield number, stripped


def _quoted_rows(
    text: str, separator: str, file: str, first: int
) -> Iterator[tuple[int, list[str]]]:
    if separator == " ":
        text = re.sub(r"(?m)[ \r]+$", "", text)
    lines = io.StringIO(text, newline="\n")
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
    number = first
    try:
        for cells in reader:
            yield number, cells
            number = first + reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{file}, line {number}: a quote is out of place ({error}). If quotes are ordinary "
            "characters in this file, set `dataset.quotes: false`."
        ) from None


def split_fields(chunk: Chunk, layout: Layout) -> Fields:
    """The text of each column in `layout.columns`."""
    return _split_regular(chunk, layout) or _split_irregular(chunk, layout)


def _split_regular(chunk: Chunk, layout: Layout) -> Fields | None:
    """None unless every line is one full row."""
    data, separator = chunk.data, layout.separator
    if len(separator.encode()) > 1:
        data, separator = data.replace(separator.encode(), _UNIT.encode()), _UNIT
    quoted = layout.quotes and b'"' in data
    if quoted and not _well_quoted(data, separator):
        return None
    names = [str(position) for position in range(layout.width)]
    wanted = {role: names[position] for role, position in layout.columns.items()}
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(data),
            arrow_csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
            arrow_csv.ParseOptions(delimiter=separator, quote_char=quoted and '"'),
            arrow_csv.ConvertOptions(
                check_utf8=not data.isascii(),
                column_types=dict.fromkeys(names, pa.string()),
                include_columns=list(wanted.values()),
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = {role: table[name].combine_chunks() for role, name in wanted.items()}
    checked = [column for role, column in columns.items() if separator == " " or role == "user"]
    blank = any(not pc.min(pc.binary_length(column)).as_py() for column in checked)
    if len(table) != chunk.lines or blank:
        return None
    return Fields(columns, Places(chunk.file, chunk.first_line))


def _well_quoted(data: bytes, separator: str) -> bool:
    """Arrow accepts stray quotes in silence, so they are looked for first."""
    mark = rf"\x{ord(separator):02x}"
    cell = rf'(?:"(?:[^"\n]|"")*"|[^" {mark}\n][^{mark}\n]*|)'
    pattern = rf"^(?:{cell}(?:{mark}|\r?\n))*$"
    return bool(pc.match_substring_regex(pa.scalar(data), pattern).as_py())


def _split_irregular(chunk: Chunk, layout: Layout) -> Fields:
    text = chunk.text("replace" if layout.lenient else "strict")
    needed = max(layout.columns.values()) + 1
    rows, numbers, skipped = [], [], 0
    for number, cells in records(text, layout, chunk.file, chunk.first_line):
        if len(cells) >= needed and not any(cells[layout.width :]):
            rows.append(cells)
            numbers.append(number)
        elif layout.lenient:
            skipped += 1
        else:
            raise InputError(
                f"{chunk.file}, line {number}: expected {layout.width} fields, found "
                f"{len(cells)}. Mend or remove the line, or set `dataset.separator`. A field "
                "that holds the separator needs double quotes."
            )
    columns = {
        role: pa.array([cells[position] for cells in rows], pa.string())
        for role, position in layout.columns.items()
    }
    gaps = np.repeat(np.arange(len(rows)), np.diff([chunk.first_line - 1, *numbers]) - 1)
    return Fields(columns, Places(chunk.file, chunk.first_line, gaps), skipped)

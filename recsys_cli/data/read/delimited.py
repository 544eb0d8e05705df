"""Lines to fields. Arrow parses regular text; `csv` takes the rest, and finds a bad line."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from recsys_cli.data.read.chunks import MAX_LINE_BYTES, Chunk
from recsys_cli.data.read.table import Batch, Places, places_of_lines
from recsys_cli.data.read.values import BLANKS
from recsys_cli.support.arrow import offsets_of, strings_to_arrow
from recsys_cli.support.errors import InputError

_UNIT = "\x1f"
"""Stands in for a separator of several bytes, which neither parser takes."""

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Dialect:
    separator: str
    """A space stands for any run of spaces and tabs."""
    quotes: bool = False
    width: int = 0
    named: bool = False
    """Whether the columns have names. A row may then lack those that are not needed."""
    lenient: bool = False
    """Skip and count broken lines, for a file that is known to have some."""

    @property
    def delimiter(self) -> str:
        return self.separator if len(self.separator.encode()) == 1 else _UNIT

    def rows(self, chunk: Chunk, errors: str = "strict") -> Iterator[Row]:
        """The rows that are not empty, with their cells stripped."""
        text = chunk.text(errors).replace(self.separator, self.delimiter)
        if self.separator == " ":
            text = re.sub(r"(?m)(?<! ) +\r?$", "", text.replace("\t", " "))
        reader = csv.reader(
            io.StringIO(text, newline=None),
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE,
            strict=True,
            skipinitialspace=True,
        )
        line = chunk.first_line
        try:
            for cells in reader:
                if any(stripped := [cell.strip(BLANKS) for cell in cells]):
                    yield Row(line, stripped)
                line = chunk.first_line + reader.line_num
        except csv.Error as error:
            raise InputError(
                f"{chunk.file}, line {line}: a quote is out of place ({error}). If quotes are "
                "ordinary characters in this file, set `dataset.quotes: false`."
            ) from None

    def parse(self, chunk: Chunk, positions: list[int]) -> Batch:
        return self._parse_regular(chunk, positions) or self._parse_irregular(chunk, positions)

    def _parse_regular(self, chunk: Chunk, positions: list[int]) -> Batch | None:
        """None unless every line is one full row, but for blank ones at the end."""
        data = chunk.data
        if self.separator != self.delimiter:
            data = data.replace(self.separator.encode(), self.delimiter.encode())
        quoted = self.quotes and b'"' in data
        if quoted and not self._is_well_quoted(data.decode(errors="replace")):
            return None
        names = [str(position) for position in range(self.width)]
        try:
            table = arrow_csv.read_csv(
                pa.py_buffer(data),
                arrow_csv.ReadOptions(
                    use_threads=False, block_size=len(data) + 1, column_names=names
                ),
                arrow_csv.ParseOptions(delimiter=self.delimiter, quote_char=quoted and '"'),
                arrow_csv.ConvertOptions(
                    check_utf8=not data.isascii(),
                    column_types=dict.fromkeys(names, pa.string()),
                    include_columns=[names[position] for position in positions],
                ),
            )
        except pa.ArrowInvalid:
            return None
        columns = [column.chunk(0) for column in table.columns if column.num_chunks == 1]
        # An empty cell may belong to an empty row, or to a run of spaces.
        checked = columns if self.separator == " " else columns[:1]
        tail = data[-1000:]  # Stripping the whole chunk would copy it.
        lines = chunk.lines - tail[len(tail.rstrip(b"\r\n")) :].count(b"\n") + 1
        if not columns or len(table) != lines or any(map(_has_empty_cell, checked)):
            return None
        return Batch(dict(zip(positions, columns)), Places(chunk.file, chunk.first_line))

    def _is_well_quoted(self, text: str) -> bool:
        """Arrow accepts stray quotes in silence, so they are looked for first."""
        mark = rf"\x{ord(self.delimiter):02x}"
        cell = rf'(?:"(?:[^"\n]|"")*"|[^" {mark}\n][^{mark}\n]*|)'
        pattern = rf"^(?:{cell}(?:{mark}|\r?\n))*$"
        return bool(pc.match_substring_regex(strings_to_arrow([text]), pattern)[0].as_py())

    def _parse_irregular(self, chunk: Chunk, positions: list[int]) -> Batch:
        needed = max(positions) + 1 if self.named else self.width
        rows, broken = [], 0
        for row in self.rows(chunk, "replace" if self.lenient else "strict"):
            if len(row.cells) >= needed and not any(row.cells[self.width :]):
                rows.append(row)
            elif self.lenient:
                broken += 1
            else:
                raise self._wrong_width(chunk.file, row)
        columns = {p: strings_to_arrow([row.cells[p] for row in rows]) for p in positions}
        places = places_of_lines(chunk.file, chunk.first_line, [row.line for row in rows])
        return Batch(columns, places, broken)

    def _wrong_width(self, file: str, row: Row) -> InputError:
        remedy = "Mend or remove the line. A field that holds the separator needs double quotes."
        if not self.named:
            remedy += " If each line is a user and their items, set `dataset.format: adjacency`."
        fault = f"expected {self.width} fields, found {len(row.cells)}"
        return InputError(f"{file}, line {row.line}: {fault}. {remedy}")


def _has_empty_cell(text: pa.Array) -> bool:
    ends = offsets_of(text)
    return bool((ends[1:] == ends[:-1]).any())

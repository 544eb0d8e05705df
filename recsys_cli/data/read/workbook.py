"""A sheet of an xlsx workbook. It is written out as delimited text, and read like any other."""

import csv
import io
import re
import zipfile
from dataclasses import replace
from typing import Any

from recsys_cli.data.read.sniff import open_delimited
from recsys_cli.data.read.source import Stream, check_unpacked
from recsys_cli.data.read.table import Table
from recsys_cli.data.settings import Reading
from recsys_cli.support.errors import InputError, suggest

MAX_UNPACKED_BYTES = 2_000_000_000
MAX_CELLS = 50_000_000


def open_workbook(stream: Stream, reading: Reading) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    content = stream.file.read()
    _check_size(stream.name, content)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet = _choose_sheet(book, reading.sheet, stream.name)
        text = io.StringIO()
        # Rows are counted from the sheet's first, so that a line's number is its row's.
        rows = ([_cell(value, reading.decimal) for value in row] for row in sheet.iter_rows())
        csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    except CalamineError as error:
        raise InputError(
            f"{stream.name} cannot be read as a workbook ({error}). Save it again as xlsx or CSV. "
            "If it is an archive, give it the ending .zip."
        ) from None
    lines = Stream(stream.name, io.BufferedReader(io.BytesIO(text.getvalue().encode())))
    as_written = reading.model_copy(update={"separator": "\t", "quotes": True})
    table = open_delimited(lines, "utf-8", as_written)
    layout = table.description.partition("tabs")[2]
    return replace(table, description=f"the sheet `{sheet.name}` of a workbook{layout}")


def _choose_sheet(book: Any, wanted: str | None, file: str) -> Any:
    """Notes and covers aside, a workbook must have one sheet, or the config must name one."""
    if wanted is not None and wanted not in book.sheet_names:
        raise InputError(f"{file} has no sheet `{wanted}`. {suggest(wanted, book.sheet_names)}")
    names = [wanted] if wanted else book.sheet_names
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    tables = [sheet for sheet in sheets if min(sheet.height, sheet.width) > 1]
    if not tables:
        raise InputError(f"{file} has no ratings: no sheet that was read holds a table.")
    if len(tables) > 1:
        shown = ", ".join(f"`{sheet.name}` ({sheet.height:,} rows)" for sheet in tables)
        raise InputError(f"{file} has several sheets: {shown}. Set `dataset.sheet` to one.")
    return tables[0]


def _cell(value: object, decimal: str | None) -> object:
    """A workbook holds every number as a float, so the id 7 comes as 7.0. It keeps 15 digits."""
    if isinstance(value, float):
        return f"{value:.15G}".replace(".", decimal or ".")
    return " ".join(value.splitlines()) if isinstance(value, str) else value


def _check_size(file: str, content: bytes) -> None:
    """The library holds a sheet as a full rectangle, so one far cell could take all memory."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        check_unpacked(file, size, len(content))
        fits = size <= MAX_UNPACKED_BYTES and all(
            _cells(archive, name) <= MAX_CELLS for name in archive.namelist() if "sheets/" in name
        )
    if not fits:
        raise InputError(
            f"{file} is past the limits for a workbook: {MAX_UNPACKED_BYTES / 1e9:g} GB unpacked, "
            f"and {MAX_CELLS:,} cells from A1 to a sheet's last row and column. Save it as CSV."
        )


def _cells(archive: zipfile.ZipFile, name: str) -> int:
    """The size of a sheet's rectangle, by the addresses of its cells. It is at least 26 wide."""
    width, height, tail = 26, 0, b""
    with archive.open(name) as sheet:
        while block := sheet.read(1 << 22):
            block = tail + block
            for column in set(re.findall(rb'r="([A-Z]{2,})\d', block)):
                places = (26**n * (letter - 64) for n, letter in enumerate(column[::-1]))
                width = max(width, sum(places))
            height = max([height, *map(int, re.findall(rb'row r="(\d{1,18})', block))])
            tail = block[-32:]
    return width * height

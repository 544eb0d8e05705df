"""Working out a table's layout from its first lines."""

from collections import Counter
from dataclasses import dataclass
from itertools import islice

from recsys_cli.data.read.chunks import Chunk
from recsys_cli.data.read.fields import Layout, records
from recsys_cli.data.read.roles import assign_roles, by_usual_names, is_number, is_value
from recsys_cli.data.settings import Reading
from recsys_cli.support.errors import InputError

SEPARATORS = {
    "::": "`::`",
    "\t": "tabs",
    ";": "semicolons",
    ",": "commas",
    "|": "`|`",
    " ": "spaces",
}
SAMPLE_ROWS = 200
MAX_TITLE_ROWS = 50
MAX_COLUMNS = 10_000
_MISSING = {"", "na", "n/a", "nan", "null", "none", "?", "-"}

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Sniffed:
    layout: Layout
    header: list[str] | None
    preamble: int
    """The number of lines above the first rating."""
    titles: int

    def describe(self) -> str:
        separator = SEPARATORS.get(self.layout.separator, f"`{self.layout.separator}`")
        parts = [f"separated by {separator}", "a header" if self.header else "no header"]
        if self.titles:
            parts.append(f"title lines skipped: {self.titles}")
        return ", ".join(parts)


def sniff(chunk: Chunk, reading: Reading) -> Sniffed:
    skipped = min(reading.skip_rows or 0, chunk.lines)
    chunk = chunk.after(skipped)
    separators = [reading.separator] if reading.separator else list(SEPARATORS)
    text = chunk.data[: chunk.data.find(b"\n", 1 << 18) + 1 or None].decode(errors="replace")
    tries = [_sample(text, chunk, separator, reading) for separator in separators]
    layout, rows = max(tries, key=lambda attempt: _fitness(attempt[1], reading))
    if not rows:
        raise InputError(f"{chunk.file} has no ratings.")
    if not 2 <= _usual_width(rows) <= MAX_COLUMNS:
        raise InputError(
            f"{chunk.file}, line {rows[0][0]}: expected from 2 to {MAX_COLUMNS:,} columns, with a "
            "user and an item. If the columns are there, set `dataset.separator`."
        )
    titles, has_header = _find_start(rows, reading, chunk.file)
    body = [cells for _, cells in rows[titles + has_header :]]
    if not body:
        raise InputError(f"{chunk.file} has a header but no ratings.")
    number, first = rows[titles]
    width = _usual_width(rows[titles + has_header :])
    header = None
    if has_header:
        row_names = width == len(first) + 1 and layout.separator == " "  # As R writes them.
        header = [""] * row_names + first
        width = len(header)
    columns = [[cells[p] for cells in body if p < len(cells)] for p in range(width)]
    roles = assign_roles(header, columns, reading.columns, chunk.file)
    layout = Layout(layout.separator, layout.quotes, width, roles)
    return Sniffed(layout, header, number - 1 + has_header, titles + skipped)


def _sample(text: str, chunk: Chunk, separator: str, reading: Reading) -> tuple[Layout, list[Row]]:
    layout, rows = Layout(separator, quotes=reading.quotes is not False), []
    try:
        for row in islice(records(text, layout, chunk.file, chunk.first_line), SAMPLE_ROWS):
            rows.append(row)
    except InputError:
        # Logs leave quotes bare. In a CSV file a stray one is a fault, which reading will report.
        plain = Layout(separator)
        bare = list(islice(records(text, plain, chunk.file, chunk.first_line), SAMPLE_ROWS))
        if reading.quotes is None and separator not in ",;":
            return plain, bare
        return layout, rows if len(rows) > 1 else bare
    return layout, rows


def _usual_width(rows: list[Row]) -> int:
    widths = Counter(len(cells) for _, cells in rows)
    return max(widths, key=lambda width: (widths[width], width))


def _fitness(rows: list[Row], reading: Reading) -> tuple[bool, bool, bool, float]:
    """The right separator finds a header, and splits nearly every line alike."""
    if not rows:
        return False, False, False, 0
    width = _usual_width(rows)
    share = sum(len(cells) == width for _, cells in rows) / len(rows)
    numbers = any(is_number(cell) for _, cells in rows for cell in cells)
    return width > 1, _named_row(rows, reading) is not None, numbers and share > 0.5, share


def _named_row(rows: list[Row], reading: Reading) -> int | None:
    """The first row that names columns as the config does, or two in the usual ways."""
    stated = {name.lower() for name in reading.columns.resolved().values() if isinstance(name, str)}
    width = _usual_width(rows)
    for n, (_, cells) in enumerate(rows[:MAX_TITLE_ROWS]):
        if stated & {cell.lower() for cell in cells}:
            return n
        usual = len(by_usual_names(cells)) >= 2 and not any(map(is_value, cells))
        if usual and len(cells) >= width - 1:
            return n
    return None


def _find_start(rows: list[Row], reading: Reading, file: str) -> tuple[int, bool]:
    """The number of title rows, and whether a header follows them."""
    width = max(sum(map(bool, cells)) for _, cells in rows[len(rows) // 2 :][:5])
    full = next(n for n, (_, cells) in enumerate(rows) if sum(map(bool, cells)) >= min(width, 2))
    named = None if reading.header is False else _named_row(rows, reading)
    start = full if named is None else named
    if named is None:
        while start + 1 < len(rows) and rows[start][1][0].startswith("#"):
            if len(rows[start][1]) == _usual_width(rows):
                break
            start += 1
    has_header = reading.header
    if has_header is None:
        has_header = named is not None or _unlike_the_rest(rows[start:])
    for number, cells in rows[:start]:
        like_data = sum(map(bool, cells)) >= width and any(map(is_number, cells))
        comment = cells[0].startswith(("#", "sep="))
        if not comment and (like_data or not has_header):
            raise InputError(
                f"{file}, line {number}: this is neither a header nor a rating in its place. Mend "
                f"it, or set `dataset.skip_rows: {rows[start][0] - 1}` if it is a title."
            )
    return start, has_header


def _unlike_the_rest(rows: list[Row]) -> bool:
    """Whether the first row is all words, above a column of numbers, and names nothing below."""
    first, rest = rows[0][1], [cells for _, cells in rows[1:] if len(cells) == len(rows[0][1])]
    if not rest or any(map(is_value, first)):
        return False
    columns = list(zip(first, zip(*rest)))
    if any(name in below for name, below in columns[:2] if name):
        return False
    return any(
        name.lower() not in _MISSING and sum(map(is_value, below)) > len(below) / 2
        for name, below in columns
    )

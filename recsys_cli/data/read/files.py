"""Opening a file as a table, with the reader that its format or its first bytes call for."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa

from recsys_cli.data.read.chunks import as_utf8
from recsys_cli.data.read.formats import FIXED_FORMATS
from recsys_cli.data.read.frames import open_matrix_market, open_parquet
from recsys_cli.data.read.jsonl import open_json_lines
from recsys_cli.data.read.sniff import open_delimited
from recsys_cli.data.read.source import Source, Stream, reporting_damage
from recsys_cli.data.read.table import Table
from recsys_cli.data.read.workbook import open_workbook
from recsys_cli.data.settings import Dataset
from recsys_cli.support.errors import InputError

_OTHER_KINDS = {
    b"\xd0\xcf\x11\xe0": "an old or encrypted workbook. Save it as xlsx or CSV",
    b"\x1f\x8b": "compressed with gzip. Give it the ending .gz",
}


@contextmanager
def open_table(source: Source, dataset: Dataset) -> Iterator[Table]:
    """The table can be read once, while the file is open."""
    with reporting_damage(source):
        if dataset.format != "table":
            yield FIXED_FORMATS[dataset.format](source)
            return
        with source.only_stream() as stream:
            try:
                yield _open_stream(stream, dataset)
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
                raise InputError(f"{stream.name} cannot be read ({error}).") from None


def _open_stream(stream: Stream, dataset: Dataset) -> Table:
    head = stream.file.peek()
    if head.startswith(b"PAR1"):
        return open_parquet(stream)
    if head.startswith(b"PK\x03\x04"):
        return open_workbook(stream, dataset)
    for start, kind in _OTHER_KINDS.items():
        if head.startswith(start):
            raise InputError(f"{stream.name} is {kind}.")
    if dataset.sheet is not None:
        raise InputError(f"{stream.name} is not a workbook. Remove `dataset.sheet`.")
    stream, encoding = as_utf8(stream, dataset.encoding)
    head = stream.file.peek()
    if re.match(rb"(?i)%%MatrixMarket", head):
        return open_matrix_market(stream)
    is_json = re.match(rb"""\s*(\[\s*)?\{\s*["']""", head)
    if head and (is_json or re.search(r"(?i)\.(jsonl|ndjson)(\.\w+)?$", stream.name)):
        return open_json_lines(stream, encoding)
    return open_delimited(stream, encoding, dataset)

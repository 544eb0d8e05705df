"""A stream as pieces of UTF-8 text that end at line ends, so that threads can parse them apart."""

import codecs
import io
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from recsys_cli.data.read.source import Source, Stream
from recsys_cli.support.errors import InputError
from recsys_cli.support.text import encoding_of

CHUNK_BYTES = 1 << 22
SAMPLE_BYTES = 4 << 20
"""How much of a file decides its encoding."""
MAX_LINE_BYTES = 16 << 20
MAX_LINES_IN_QUOTES = 10_000


class Chunk(NamedTuple):
    file: str
    first_line: int
    lines: int
    data: bytes
    """It ends in a line feed."""

    def text(self, errors: str = "strict") -> str:
        try:
            return self.data.decode(errors=errors)
        except UnicodeDecodeError as error:
            line = self.first_line + self.data.count(b"\n", 0, error.start)
            raise _undecodable(f"{self.file}, line {line}", "utf-8") from None

    def numbered_lines(self) -> Iterator[tuple[int, str]]:
        return enumerate(io.StringIO(self.text(), newline=None), self.first_line)

    def after(self, lines: int) -> "Chunk":
        rest = b"".join(self.data.splitlines(keepends=True)[lines:]) if lines else self.data
        return Chunk(self.file, self.first_line + lines, self.lines - lines, rest)


def _undecodable(place: str, encoding: str) -> InputError:
    return InputError(
        f"{place}: this is not {encoding} text. "
        "Set `dataset.encoding` (cp1252, say), or save the file as UTF-8."
    )


def as_utf8(stream: Stream, encoding: str | None) -> tuple[Stream, str]:
    """The stream in UTF-8 without a byte-order mark, and the encoding that it had."""
    file = io.BufferedReader(stream.file, SAMPLE_BYTES)
    if encoding is None:
        # The sample has whole lines, and an even length for UTF-16's sake.
        head = file.peek()
        sample = head if len(head) < SAMPLE_BYTES else head[: head.rfind(b"\n") + 1]
        encoding = encoding_of(sample + b"\n" * (len(sample) % 2), stream.name)
    encoding = codecs.lookup(encoding).name
    if encoding != "utf-8":
        transcoded = pa.transcoding_input_stream(pa.PythonFile(file, "r"), encoding, "utf-8")
        file = io.BufferedReader(transcoded)
    try:
        file.read(3 if file.peek().startswith(codecs.BOM_UTF8) else 0)
    except UnicodeError:
        raise _undecodable(stream.name, encoding) from None
    return Stream(stream.name, file), encoding


def chunks(stream: Stream, encoding: str = "utf-8", quotes: bool = False) -> Iterator[Chunk]:
    """Cut a stream from `as_utf8`. With `quotes`, no chunk ends inside a quoted field."""
    line = 1
    try:
        while data := stream.file.read(CHUNK_BYTES):
            rest = stream.file.readline(MAX_LINE_BYTES)
            data += rest
            if len(rest) == MAX_LINE_BYTES:
                line += data.count(b"\n")
                raise InputError(
                    f"{stream.name}, line {line}: the line is longer than {MAX_LINE_BYTES >> 20} "
                    "MB. Save the file with one rating on each line, ended by a line feed."
                )
            if quotes and b'"' in data and data.count(b'"') % 2:
                data += b"".join(_lines_in_quotes(stream))
            if not data.endswith(b"\n"):
                data += b"\n"
            lines = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
            yield Chunk(stream.name, line, lines, data)
            line += lines
    except UnicodeError:
        raise _undecodable(f"{stream.name}, from line {line} on", encoding) from None


def _lines_in_quotes(stream: Stream) -> Iterator[bytes]:
    """The lines up to the closing quote. A quote that stays open for long is taken as stray."""
    for _ in range(MAX_LINES_IN_QUOTES):
        yield (line := stream.file.readline(MAX_LINE_BYTES))
        if line.count(b'"') % 2:
            return


def chunks_of(source: Source, encoding: str | None = None) -> Iterator[Chunk]:
    for stream in source.streams():
        yield from chunks(*as_utf8(stream, encoding))

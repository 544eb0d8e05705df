"""A stream as pieces of UTF-8 text that end at line ends, so that threads can parse them apart."""

import codecs
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from recsys_cli.data.read.source import Source, Stream
from recsys_cli.support.errors import InputError
from recsys_cli.support.text import encoding_of

CHUNK_BYTES = 4 << 20
MAX_LINE_BYTES = 16 << 20


class Chunk(NamedTuple):
    file: str
    first_line: int
    lines: int
    data: bytes
    """Every line ends in a line feed."""

    def text(self, errors: str = "strict") -> str:
        try:
            return self.data.decode(errors=errors)
        except UnicodeDecodeError as error:
            line = self.first_line + self.data.count(b"\n", 0, error.start)
            raise _undecodable(self.file, line, "utf-8") from None

    def after(self, lines: int) -> "Chunk":
        rest = self.data.split(b"\n", lines)[-1]
        return Chunk(self.file, self.first_line + lines, self.lines - lines, rest)


def _undecodable(file: str, line: int, encoding: str) -> InputError:
    return InputError(
        f"{file}, line {line}: this is not {encoding} text. "
        "Set `dataset.encoding` (cp1252, say), or save the file as UTF-8."
    )


def _count_lines(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == 10))


class Chunks:
    def __init__(self, stream: Stream, encoding: str | None, quotes: bool = False) -> None:
        self.name, self._file = stream
        self._quotes = quotes
        self.head = self._file.read(CHUNK_BYTES)
        self._encoding = encoding

    @property
    def encoding(self) -> str:
        if self._encoding is None:
            whole = len(self.head) < CHUNK_BYTES
            sample = self.head if whole else self.head[: self.head.rfind(b"\n") + 1]
            sample += b"\0" * (len(sample) % 2 * (not whole))  # UTF-16's line feed has two bytes.
            plain = self.head.isascii()
            self._encoding = codecs.lookup(
                "utf-8" if plain else encoding_of(sample, self.name)
            ).name
        return self._encoding

    def __iter__(self) -> Iterator[Chunk]:
        decoder = codecs.getincrementaldecoder(self.encoding)()
        line, rest, raw, old_mac = 1, b"", self.head, False
        while raw:
            first, following = raw is self.head, self._file.read(CHUNK_BYTES)
            if self.encoding != "utf-8":
                try:
                    raw = decoder.decode(raw, final=not following).encode()
                except UnicodeError as error:
                    line += raw.count(b"\n", 0, getattr(error, "start", 0))
                    raise _undecodable(self.name, line, self.encoding) from None
            if first:
                raw = raw.removeprefix(codecs.BOM_UTF8)
                old_mac = b"\n" not in raw.rstrip()
            if old_mac:
                raw = raw.replace(b"\r", b"\n")
            if not following and not raw.endswith(b"\n"):
                raw += b"\n"
            end = self._last_record_end(raw, rest) if following else len(raw)
            data, rest = (rest + memoryview(raw)[:end], raw[end:]) if end else (b"", rest + raw)
            raw = following
            if data:
                chunk = Chunk(self.name, line, _count_lines(data), data)
                line += chunk.lines
                yield chunk
            if len(rest) > MAX_LINE_BYTES:
                raise InputError(
                    f"{self.name}, line {line}: the line is longer than {MAX_LINE_BYTES >> 20} MB. "
                    "Is this a table with one rating on each line?"
                )

    def _last_record_end(self, data: bytes, before: bytes) -> int:
        """The last line end outside quotes. A quote that stays open for long is taken as stray."""
        last = end = data.rfind(b"\n") + 1
        if not self._quotes:
            return last
        quotes = before.count(b'"') + (data.count(b'"', 0, end) if b'"' in data else 0)
        inside = quotes % 2 == 1
        while inside and end > 0:
            start = data.rfind(b"\n", 0, max(data.rfind(b'"', 0, end), 0)) + 1
            inside, end = not data.count(b'"', start, end) % 2, start
        return end if end or len(before) < CHUNK_BYTES else last


def chunks_of(source: Source, encoding: str | None = "utf-8") -> Iterator[Chunk]:
    return (chunk for stream in source.streams() for chunk in Chunks(stream, encoding))

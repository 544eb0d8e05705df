"""The fixed layouts of public data sets."""

import re
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_cli.data.interactions import narrowed
from recsys_cli.data.read.chunks import Chunk, Chunks
from recsys_cli.data.read.events import Batch, Events, plain_batch, to_batch
from recsys_cli.data.read.fields import Fields, Layout, Places, records, split_fields
from recsys_cli.data.read.source import Source
from recsys_cli.data.read.values import parse_numbers
from recsys_cli.data.settings import Reading
from recsys_cli.support import threads
from recsys_cli.support.console import progress
from recsys_cli.support.errors import InputError

_AS_WRITTEN = Reading()


def _chunks(source: Source, encoding: str | None = "utf-8") -> Iterator[Chunk]:
    return (chunk for stream in source.streams() for chunk in Chunks(stream, encoding))


def _collect(events: Events, parse: Callable[..., Batch], pieces: Iterable[object]) -> Events:
    for batch in progress(threads.imap(parse, pieces, ahead=1), "Reading"):
        events.add(batch)
    return events


def read_lastfm_1k(source: Source, with_times: bool) -> Events:
    """One play a line. MBIDs are often empty, so the artist's name is the item."""
    layout = Layout("\t", width=6, columns={"user": 0, "item": 3})
    layout.columns.update({"timestamp": 1} if with_times else {})
    events = Events(str(source), "Last.fm plays, counted for each user and artist name", True)
    return _collect(
        events,
        lambda chunk: to_batch(split_fields(chunk, layout), _AS_WRITTEN, "\t"),
        _chunks(source),
    )


def read_lastfm_360k(source: Source, with_times: bool) -> Events:
    """User, MBID, artist and plays. The file as distributed has a few broken lines."""
    layout = Layout("\t", width=4, columns={"user": 0, "item": 2, "rating": 3}, lenient=True)

    def parse(chunk: Chunk) -> Batch:
        columns, places, skipped = split_fields(chunk, layout)
        sound = np.asarray(pc.ascii_is_decimal(columns["rating"]))
        for role in ("user", "item"):
            sound = sound & np.asarray(pc.not_equal(pc.utf8_trim_whitespace(columns[role]), ""))
        if not sound.all():
            columns = {role: column.filter(sound) for role, column in columns.items()}
            places, skipped = places.select(sound), skipped + int((~sound).sum())
        return to_batch(Fields(columns, places, skipped), _AS_WRITTEN, "\t")

    events = Events(str(source), "Last.fm play counts, by user and artist name")
    return _collect(events, parse, _chunks(source))


def read_netflix(source: Source, with_times: bool) -> Events:
    """Blocks of a `movie:` line and `customer,rating,date` lines."""
    layout = Layout(",", width=3, columns={"user": 0, "rating": 1})
    layout.columns.update({"timestamp": 2} if with_times else {})

    def parse(piece: tuple[Chunk, int]) -> Batch:
        chunk, carried = piece
        if batch := plain_batch(chunk, layout, carried):
            return batch
        # Each movie line becomes a row with the rating `:`, so that the text is a plain table.
        fields = split_fields(chunk._replace(data=chunk.data.replace(b":", b",:,")), layout)
        opens = np.asarray(pc.equal(fields.columns["rating"], ":"))
        places, starts = fields.places, np.flatnonzero(opens)
        movies = [
            _movie(fields.columns["user"][row].as_py(), places.of(row)) for row in starts.tolist()
        ]
        if carried < 0 and len(opens) and not opens[0]:
            raise InputError(f"{places.of(0)}: expected a `movie:` line, as in Netflix's files.")
        sizes = np.diff([-1, *starts, len(opens)]) - 1
        items = np.repeat(np.array([max(carried, 0), *movies], np.uint32), sizes)
        columns = {role: column.filter(~opens) for role, column in fields.columns.items()}
        return to_batch(Fields(columns | {"item": items}, places.select(~opens)), _AS_WRITTEN, ",")

    events = Events(str(source), "Netflix blocks of customer, rating and date", True)
    return _collect(events, parse, _with_open_movie(_chunks(source)))


def _with_open_movie(chunks: Iterable[Chunk]) -> Iterator[tuple[Chunk, int]]:
    """Each chunk, with the movie whose block it continues (or -1)."""
    movie = -1
    for chunk in chunks:
        yield chunk, movie if chunk.first_line > 1 else -1
        if (colon := chunk.data.rfind(b":")) >= 0:
            name = chunk.data[chunk.data.rfind(b"\n", 0, colon) + 1 : colon].strip()
            movie = int(name) if name.isdigit() else -1


def _movie(name: str, place: str) -> int:
    if not re.fullmatch(r"\s*[0-9]{1,9}", name):
        raise InputError(f"{place}: expected a movie's number before the colon.")
    return int(name)


def read_matrix(source: Source, with_times: bool) -> Events:
    """A user on each line and an item in each column, both numbered from 0. 0 is unrated."""
    events, user, width = Events(str(source), "a dense matrix of users by items"), 0, 0
    for chunk in _chunks(source, encoding=None):
        text = re.sub("[,;]", " ", chunk.text())
        for number, cells in records(text, Layout(" "), chunk.file, chunk.first_line):
            places = Places(f"{chunk.file}, line {number}", 1, unit="column")
            if len(cells) != (width := width or len(cells)):
                raise InputError(f"{places.file}: expected {width} ratings, found {len(cells)}.")
            ratings = parse_numbers(pa.array(cells), places, "rating", ".")
            items = np.flatnonzero(ratings).astype(np.uint32)
            users = np.full(len(items), user, np.uint32)
            events.add(
                Batch(places.select(ratings != 0), users, items, narrowed(ratings[items]), None)
            )
            user += 1
    return events


FIXED_FORMATS = {
    "netflix": read_netflix,
    "lastfm-1k": read_lastfm_1k,
    "lastfm-360k": read_lastfm_360k,
    "matrix": read_matrix,
}

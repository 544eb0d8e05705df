"""The fixed layouts of public data sets."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_cli.data.interactions import narrowed
from recsys_cli.data.read.chunks import Chunk, chunks_of
from recsys_cli.data.read.events import Batch, Events, to_batch
from recsys_cli.data.read.fields import Fields, Layout, Places, records, split_fields
from recsys_cli.data.read.plain import plain_rows, plain_table
from recsys_cli.data.read.source import Source
from recsys_cli.data.read.values import parse_numbers
from recsys_cli.data.settings import Reading
from recsys_cli.support.errors import InputError

_AS_WRITTEN = Reading()


def read_lastfm_1k(source: Source, with_times: bool) -> Events:
    """One play a line. MBIDs are often empty, so the artist's name is the item."""
    layout = Layout("\t", width=6, columns={"user": 0, "item": 3})
    layout.columns.update({"timestamp": 1} if with_times else {})

    def parse(chunk: Chunk) -> Batch:
        fields = plain_table(chunk, layout) or split_fields(chunk, layout)
        return to_batch(fields, _AS_WRITTEN, "\t")

    events = Events(str(source), "Last.fm plays, counted for each user and artist name", True)
    return events.collect(parse, chunks_of(source))


def read_lastfm_360k(source: Source, with_times: bool) -> Events:
    """User, MBID, artist and plays. The file as distributed has a few broken lines."""
    layout = Layout("\t", width=4, columns={"user": 0, "item": 2, "rating": 3}, lenient=True)

    def parse(chunk: Chunk) -> Batch:
        columns, places, skipped = split_fields(chunk, layout)
        sound = np.asarray(pc.ascii_is_decimal(columns["rating"]))
        for role in ("user", "item"):
            sound = sound & np.asarray(pc.not_equal(pc.utf8_trim_whitespace(columns[role]), ""))
        if not sound.all():
            columns = {role: pc.filter(column, sound) for role, column in columns.items()}
            places, skipped = places.select(sound), skipped + int((~sound).sum())
        return to_batch(Fields(columns, places, skipped), _AS_WRITTEN, "\t")

    events = Events(str(source), "Last.fm play counts, by user and artist name")
    return events.collect(parse, chunks_of(source))


def read_netflix(source: Source, with_times: bool) -> Events:
    """Blocks of a `movie:` line and `customer,rating,date` lines."""
    layout = Layout(",", width=3, columns={"user": 0, "rating": 1})
    layout.columns.update({"timestamp": 2} if with_times else {})

    def parse(piece: tuple[Chunk, int]) -> Batch:
        chunk, carried = piece
        fields, openings, movies = _plain_blocks(chunk, layout) or _any_blocks(chunk, layout)
        sizes = np.diff([0, *openings, len(fields.columns["user"])])
        if carried < 0 and sizes[0]:
            place = fields.places.of(0)
            raise InputError(f"{place}: expected a `movie:` line, as in Netflix's files.")
        fields.columns["item"] = np.repeat(np.array([max(carried, 0), *movies], np.uint32), sizes)
        return to_batch(fields, _AS_WRITTEN, ",")

    events = Events(str(source), "Netflix blocks of customer, rating and date", True)
    return events.collect(parse, _with_open_movie(chunks_of(source)))


class _Blocks(NamedTuple):
    fields: Fields
    openings: np.ndarray
    """For each movie line, the number of ratings before it."""
    movies: list[int]


def _plain_blocks(chunk: Chunk, layout: Layout) -> _Blocks | None:
    found = plain_rows(chunk, layout)
    if not found or not all(re.fullmatch(rb"[0-9]{1,9}:", line) for line in found[1]):
        return None
    return _Blocks(found[0], found[0].places.gaps, [int(line[:-1]) for line in found[1]])


def _any_blocks(chunk: Chunk, layout: Layout) -> _Blocks:
    # Each movie line becomes a row with the rating `:`, so that the text is a table.
    columns, places, _ = split_fields(chunk._replace(data=chunk.data.replace(b":", b",:,")), layout)
    opens = np.asarray(pc.equal(columns["rating"], ":"))
    rows = np.flatnonzero(opens)
    movies = [_movie(columns["user"][row].as_py(), places.of(row)) for row in rows.tolist()]
    ratings = {role: pc.filter(column, ~opens) for role, column in columns.items()}
    return _Blocks(Fields(ratings, places.select(~opens)), rows - np.arange(len(rows)), movies)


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
    for chunk in chunks_of(source, encoding=None):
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


def read_adjacency(source: Source, with_times: bool) -> Events:
    """A user, and then their items, on each line."""
    events = Events(str(source), "adjacency lists")
    for chunk in chunks_of(source, encoding=None):
        rows = [line.split() for line in chunk.text().splitlines()]
        users = pa.array([row[0] for row in rows for _ in row[1:]], pa.string())
        items = pa.array([item for row in rows for item in row[1:]], pa.string())
        fields = Fields({"user": users, "item": items}, Places(chunk.file, 1, unit="pair"))
        events.add(to_batch(fields, _AS_WRITTEN, " "))
    return events


FIXED_FORMATS = {
    "adjacency": read_adjacency,
    "netflix": read_netflix,
    "lastfm-1k": read_lastfm_1k,
    "lastfm-360k": read_lastfm_360k,
    "matrix": read_matrix,
}

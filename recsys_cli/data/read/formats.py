"""Layouts that `dataset.format` names, since their lines do not explain themselves."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recsys_cli.data.read.chunks import Chunk, chunks_of
from recsys_cli.data.read.delimited import Dialect
from recsys_cli.data.read.source import Source
from recsys_cli.data.read.table import Batch, Places, Table, first_true
from recsys_cli.data.read.values import as_text, matching, parse_numbers
from recsys_cli.support.arrow import strings_to_arrow, to_arrow, to_numpy
from recsys_cli.support.errors import InputError


def _without_returns(chunk: Chunk) -> Chunk:
    """Last.fm's names hold bare carriage returns, which do not end a line."""
    return chunk._replace(data=chunk.data.replace(b"\r", b" ")) if b"\r" in chunk.data else chunk


def open_lastfm_1k(source: Source) -> Table:
    """One play a line. MBIDs are often empty, so the artist's name is the item."""
    header = ["user", "timestamp", "artist_mbid", "artist", "track_mbid", "track_name"]
    pieces = map(_without_returns, chunks_of(source, "utf-8"))
    return Table(
        str(source), "Last.fm plays", header, pieces, Dialect("\t", width=6, named=True).parse
    )


def open_lastfm_360k(source: Source) -> Table:
    """The file as distributed has a few broken lines, some with a date in the user's place."""
    dialect = Dialect("\t", width=4, lenient=True)

    def parse(chunk: Chunk, positions: list[int]) -> Batch:
        batch = dialect.parse(_without_returns(chunk), sorted({0, 2, 3, *positions}))
        patterns = {0: "[0-9a-f]{40}", 2: r".*\S.*", 3: r"\d+ *"}
        sound = np.all([matching(batch.columns[p], patterns[p]) for p in patterns], axis=0)
        kept = batch.select(sound)
        return Batch(kept.columns, kept.places, batch.broken + len(batch) - len(kept))

    header = ["user", "artist_mbid", "artist", "plays"]
    return Table(str(source), "Last.fm play counts", header, chunks_of(source, "utf-8"), parse)


def open_netflix(source: Source) -> Table:
    """Blocks of a `movie:` line and `customer,rating,date` lines."""
    dialect = Dialect(",", width=3, named=True)

    def parse(piece: tuple[Chunk, int], positions: list[int]) -> Batch:
        chunk, carried = piece
        wanted = [position for position in positions if position != 3]
        movies, data = _without_movie_lines(chunk)
        rows = chunk._replace(data=data, lines=chunk.lines - len(movies))
        lines = np.array(list(movies), np.int64)
        try:
            batch = dialect.parse(rows, wanted)
        except InputError:
            # A full row in the place of each movie line makes the error's line number right.
            filled = re.sub(rb"(?m)^.*:\s*?$", b"0,0,0", chunk.data)
            dialect.parse(chunk._replace(data=filled), wanted)
            raise
        # The lines above each movie line are rows, blank lines or other movie lines.
        above, blanks = lines - np.arange(len(lines)), batch.places.gaps
        openings = above - np.searchsorted(blanks + np.arange(len(blanks)), above)
        openings = openings.clip(max=len(batch))
        places = batch.places._replace(gaps=np.sort(np.concatenate([blanks, openings])))
        sizes = np.diff([0, *openings, len(batch)])
        if carried < 0 and sizes[0]:
            raise InputError(f"{places.of(0)}: expected a `movie:` line, as in Netflix's files.")
        items = np.repeat(np.array([max(carried, 0), *movies.values()], np.uint32), sizes)
        return Batch(batch.columns | {3: to_arrow(items)}, places)

    pieces = _with_open_movie(chunks_of(source, "utf-8"))
    header = ["customer", "rating", "date", "movie"]
    return Table(str(source), "Netflix blocks", header, pieces, parse, has_conflicts=False)


def _without_movie_lines(chunk: Chunk) -> tuple[dict[int, int], bytes]:
    """The movies by their line in the chunk, from 0, and the other lines."""
    data, movies, start, line = chunk.data, {}, 0, 0
    blocks: list[Any] = []
    while (colon := data.find(b":", start)) >= 0:
        opening, end = data.rfind(b"\n", 0, colon) + 1, data.index(b"\n", colon) + 1
        blocks.append(np.frombuffer(data, np.uint8)[start:opening])
        line += int(np.count_nonzero(blocks[-1] == ord("\n")))
        if not (movie := re.fullmatch(rb"\s*(\d{1,9}):\s*", data[opening:end])):
            place = f"{chunk.file}, line {chunk.first_line + line}"
            raise InputError(f"{place}: expected only a movie's number and a colon.")
        movies[line], line, start = int(movie[1]), line + 1, end
    return movies, b"".join([*blocks, memoryview(data)[start:]])


def _with_open_movie(chunks: Iterable[Chunk]) -> Iterator[tuple[Chunk, int]]:
    """Each chunk, with the movie whose block it continues (or -1)."""
    movie = -1
    for chunk in chunks:
        yield chunk, movie if chunk.first_line > 1 else -1
        if (colon := chunk.data.rfind(b":")) >= 0:
            name = chunk.data[chunk.data.rfind(b"\n", 0, colon) + 1 : colon].strip()
            movie = int(name) if name.isdigit() else -1


def _words(chunk: Chunk) -> tuple[pa.Array, NDArray[np.int64], NDArray[np.int64]]:
    """All words, parted by blanks, commas or semicolons; and each line's offset and count."""
    spaced = chunk._replace(data=chunk.data.translate(bytes.maketrans(b',;"', b"   ")))
    text = strings_to_arrow([line.strip() for _, line in spaced.numbered_lines()])
    filled = np.flatnonzero(matching(text, "[^#].*"))
    lines = pc.utf8_split_whitespace(text.take(to_arrow(filled)))
    return lines.flatten(), filled, np.diff(to_numpy(lines.offsets)).astype(np.int64)


def _places(chunk: Chunk, lines: NDArray[np.int64], sizes: NDArray[np.int64]) -> Places:
    """The places of the rows, where the chunk's line `lines[n]` holds `sizes[n]` of them."""
    counts = np.bincount(lines, sizes).astype(np.int64)
    return Places(chunk.file, chunk.first_line, starts=np.cumsum(counts) - counts)


def _word_among_numbers(words: pa.Array, firsts: NDArray[np.int64]) -> int | None:
    """The one line whose user is not a number, if there is just one."""
    others = np.flatnonzero(~matching(words.take(to_arrow(firsts)), r"\d+"))
    return int(others[0]) if len(others) == 1 else None


def open_adjacency(source: Source) -> Table:
    """A user and then their items, if any, on each line."""

    def parse(chunk: Chunk, positions: list[int]) -> Batch:
        if b"(" in chunk.data:  # NCF's lists of negatives begin with `(user,test item)`.
            opening = rb'(?<![^\r\n])"?\((\w+), ?\w+\)'
            chunk = chunk._replace(data=re.sub(opening, rb"\1", chunk.data))
        words, lines, sizes = _words(chunk)
        firsts = np.cumsum(sizes) - sizes
        if len(sizes) > 2 and (word := _word_among_numbers(words, firsts)) is not None:
            raise InputError(
                f"{chunk.file}, line {chunk.first_line + lines[word]}: every other line begins "
                "with a number. If this is a title or a header, remove it or put # before it."
            )
        users = words.take(to_arrow(np.repeat(firsts, sizes - 1)))
        items = words.take(to_arrow(np.delete(np.arange(len(words)), firsts)))
        return Batch({0: users, 1: items}, _places(chunk, lines, sizes - 1))

    description = "adjacency lists, each a user and then their items"
    return Table(str(source), description, ["user", "item"], chunks_of(source), parse)


def open_matrix(source: Source) -> Table:
    """A user on each line and an item in each column, both numbered from 0. 0 is unrated."""

    def batches() -> Iterator[Batch]:
        users, width = 0, 0
        for chunk in chunks_of(source):
            words, lines, sizes = _words(chunk)
            width = width or int(sizes[:1].sum())
            if (n := first_true(sizes != width)) is not None:
                place = f"{chunk.file}, line {chunk.first_line + lines[n]}"
                raise InputError(f"{place}: expected {width} ratings, found {sizes[n]}.")
            places = _places(chunk, lines, sizes)
            ratings = parse_numbers(as_text(words), places, "rating", ".")
            rows, items = np.divmod(np.arange(len(words)), max(width, 1))
            columns = dict(enumerate(map(to_arrow, (rows + users, items, ratings))))
            yield Batch(columns, places).select(ratings != 0)
            users += len(lines)

    description, header = "a dense matrix of users by items", ["user", "item", "rating"]
    return Table(str(source), description, header, batches(), lambda batch, _: batch)


FIXED_FORMATS: dict[str, Callable[[Source], Table]] = {
    "adjacency": open_adjacency,
    "netflix": open_netflix,
    "lastfm-1k": open_lastfm_1k,
    "lastfm-360k": open_lastfm_360k,
    "matrix": open_matrix,
}

"""Seeded data with the sizes and long tails of the large public sets, in their file layouts."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

GROUPS = 20


class Shape(NamedTuple):
    ratings: int
    profile_sizes: dict[int, int]
    """The number of ratings at some ranks, from the first user to the last."""
    popularity: dict[int, int]


SHAPES = {
    "20m": Shape(
        20_000_263,
        {1: 6000, 1385: 1110, 13_850: 334, 34_600: 155, 69_250: 68, 103_900: 35, 138_493: 20},
        {1: 67_000, 10: 49_000, 100: 24_000, 1000: 5100, 3000: 1100, 13_372: 18, 26_744: 1},
    ),
    "netflix": Shape(
        100_480_507,
        {1: 6000, 4800: 1390, 48_000: 540, 120_000: 259, 240_000: 96, 360_000: 39, 480_189: 5},
        {1: 233_000, 100: 113_000, 1000: 25_000, 4440: 2670, 8885: 561, 17_770: 60},
    ),
    "lastfm": Shape(
        898_073,
        {1: 8000, 100: 1900, 500: 620, 900: 130, 992: 5},
        {1: 710, 100: 340, 1000: 120, 10_000: 13, 60_000: 2, 90_000: 1, 174_091: 1},
    ),
    "yahoo-r3": Shape(
        311_704,
        {1: 650, 154: 100, 1540: 37, 7700: 14, 15_400: 10},
        {1: 5500, 10: 3200, 100: 680, 500: 155, 1000: 45},
    ),
}


def _curve(points: dict[int, int], total: int) -> np.ndarray:
    ranks = np.log(np.arange(1, max(points) + 1))
    counts = np.exp(np.interp(ranks, np.log(list(points)), np.log(list(points.values()))))
    return counts * total / counts.sum()


def pairs(name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Distinct users and items in order, and how much each pair is liked (about -2 to 2)."""
    shape, rng = SHAPES[name], np.random.default_rng(0)
    sizes, counts = (_curve(points, shape.ratings * 1.02) for points in shape[1:])
    # Draws with replacement lose their repeats, so the rates are fitted to make up for that.
    ranks = np.unique(np.geomspace(1, len(sizes), 200).astype(int)) - 1
    shares, rates, appeal = np.gradient(ranks), sizes[ranks], counts / counts.sum()
    for _ in range(15):
        rates *= sizes[ranks] / -np.expm1(-np.outer(rates, appeal)).sum(axis=1)
        appeal *= counts / (shares @ -np.expm1(-np.outer(rates, appeal)))
    draws = rng.permutation(np.interp(np.arange(len(sizes)), ranks, rates) * appeal.sum())
    appeal, items = rng.permutation(appeal), len(counts)
    group, genre = rng.integers(GROUPS, size=len(sizes)), rng.integers(GROUPS, size=items)
    keys = [rng.choice(len(sizes), items, p=draws / draws.sum()) * items + np.arange(items)]
    for g in range(GROUPS):
        chances, members = appeal * np.where(genre == g, 6, 1), np.flatnonzero(group == g)
        users = np.repeat(members, np.ceil(draws[members] * 1.08).astype(int))
        chosen = np.repeat(np.arange(items), rng.multinomial(len(users), chances / chances.sum()))
        keys.append(users * items + rng.permutation(chosen))
    found = np.concatenate(keys)
    found.sort()
    found = found[np.diff(found, prepend=-1) > 0]
    user, item = (part.astype(np.int32) for part in np.divmod(found, items))
    priority = rng.random(len(user), np.float32)
    priority[np.diff(user, prepend=-1) > 0] = priority[np.searchsorted(found, keys[0])] = -1
    keep = np.sort(np.argpartition(priority, shape.ratings)[: shape.ratings])
    user, item = user[keep], item[keep]
    quality = rng.normal(0, 0.4, items).astype(np.float32)
    noise = rng.standard_normal(len(user), np.float32)
    return user, item, quality[item] + np.float32(0.6) * (group[user] == genre[item]) + noise


def _lines(columns: list[pa.Array | str], separator: str) -> pa.Array:
    cells = [cell if isinstance(cell, str) else cell.cast(pa.string()) for cell in columns]
    return pc.binary_join_element_wise(*cells, separator)


def _write(file: BinaryIO, lines: pa.Array) -> None:
    whole = pa.ListArray.from_arrays([0, len(lines)], lines)
    file.write(pc.binary_join(whole, "\n")[0].as_buffer().to_pybytes() + b"\n")


def _spans(size: int) -> Iterator[slice]:
    return (slice(start, start + 1_000_000) for start in range(0, size, 1_000_000))


def _movielens(file: BinaryIO, rng: np.random.Generator) -> None:
    user, item, liking = pairs("20m")
    file.write(b"userId,movieId,rating,timestamp\n")
    for span in _spans(len(user)):
        steps = np.where(user[span] % 3 == 0, 2, 1)  # A third of the users give half stars.
        halves = np.clip(np.rint((liking[span] + 3.4) * steps) * 2 / steps, 1, 10).astype(int)
        stars = pa.array([f"{half / 2:.1f}" for half in range(11)]).take(halves)
        times = pa.array(rng.integers(800_000_000, 1_400_000_000, len(halves)))
        _write(
            file, _lines([pa.array(user[span] + 1), pa.array(item[span] + 1), stars, times], ",")
        )


def _netflix(file: BinaryIO, rng: np.random.Generator) -> None:
    user, item, liking = pairs("netflix")
    customers = rng.permutation(2_649_429)[: user.max() + 1] + 1
    days = pa.array(np.arange("1999-11-11", "2006-01-01", dtype="datetime64[D]").astype(str))
    order = np.argsort(item.astype(np.int16), kind="stable")
    for movie, rows in enumerate(np.split(order, np.cumsum(np.bincount(item))[:-1]), 1):
        stars = pa.array(np.clip(np.rint(liking[rows] + 3.5), 1, 5).astype(int))
        dates = days.take(rng.integers(len(days), size=len(rows)))
        file.write(b"%d:\n" % movie)
        _write(file, _lines([pa.array(customers[user[rows]]), stars, dates], ","))


def _lastfm(file: BinaryIO, rng: np.random.Generator, plays: int = 19_150_868) -> None:
    user, item, liking = pairs("lastfm")
    eagerness = np.exp(1.6 * liking.astype(float)) * np.bincount(item)[item] ** 0.3
    counts = 1 + rng.multinomial(plays - len(user), eagerness / eagerness.sum())
    rows = np.repeat(np.arange(len(user)), counts)
    rows = rows[np.argsort(user[rows] + rng.random(len(rows)))]
    names = pa.array(
        [f'Artist "{n}"' if n % 500 == 0 else f"Artíst {n}" for n in range(item.max() + 1)]
    )
    users = pa.array([f"user_{n + 1:06}" for n in range(user.max() + 1)])
    mbid = "00000000-0000-4000-8000-000000000000"
    for span in _spans(len(rows)):
        seconds = pa.array(rng.integers(1_110_000_000, 1_240_000_000, len(rows[span])))
        times = pc.replace_substring(seconds.cast(pa.timestamp("s")).cast(pa.string()), " ", "T")
        who, what = users.take(user[rows[span]]), names.take(item[rows[span]])
        _write(
            file, _lines([who, _lines([times, "Z"], ""), mbid, what, mbid, "A track title"], "\t")
        )


FILES = {
    "20m": ("ml-20m/ratings.csv", _movielens),
    "netflix": ("netflix/combined_data_1.txt", _netflix),
    "lastfm": ("lastfm-1k/userid-timestamp-artid-artname-traid-traname.tsv", _lastfm),
}


def generate(name: str, folder: Path) -> None:
    """Write the file where a data folder would hold the real one."""
    path, write = folder / FILES[name][0], FILES[name][1]
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_suffix(".partial").open("wb") as file:
        write(file, np.random.default_rng(1))
    path.with_suffix(".partial").replace(path)


def write_sample(path: Path, rows: int) -> None:
    """Ratings, ten to a user, as JSON Lines, xlsx, Matrix Market or adjacency lists (.txt)."""
    rng = np.random.default_rng(0)
    table = {
        "user": rng.permutation(rows) // 10 + 1,
        "item": (rows // 20 * rng.random(rows) ** 3).astype(int) + 1,
        "rating": rng.integers(1, 6, rows),
        "timestamp": rng.integers(1_200_000_000, 1_600_000_000, rows),
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_suffix(".partial").open("wb") as file:
        _SAMPLE_WRITERS[path.suffix](file, pa.table(table))
    path.with_suffix(".partial").replace(path)


def _reviews(file: BinaryIO, table: pa.Table) -> None:
    text = 'It does what it says, though it is \\"smaller\\" than I had hoped. ' * 3
    for batch in table.to_batches(500_000):
        user, item, rating, time = batch.columns
        parts = ['{"overall": ', rating, '.0, "reviewerID": "A2SUAM1J', user, '", "asin": "B000']
        parts += [item, f'", "reviewText": "{text}", "unixReviewTime": ', time, "}"]
        _write(file, _lines(parts, ""))


def _workbook(file: BinaryIO, table: pa.Table) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        for n, row in enumerate([table.column_names, *zip(*table.to_pydict().values())]):
            sheet.write_row(n, 0, row)


def _matrix_market(file: BinaryIO, table: pa.Table) -> None:
    size = f"{len(table) // 10 + 1} {len(table) // 20} {len(table)}"
    file.write(f"%%MatrixMarket matrix coordinate real general\n{size}\n".encode())
    for batch in table.to_batches(1_000_000):
        _write(file, _lines(batch.columns[:3], " "))


def _adjacency(file: BinaryIO, table: pa.Table) -> None:
    lists = table.group_by("user").aggregate([("item", "list")])
    for batch in lists.to_batches(100_000):
        items = pc.binary_join(batch["item_list"].cast(pa.list_(pa.string())), " ")
        _write(file, _lines([batch["user"], items], " "))


_SAMPLE_WRITERS = {
    ".jsonl": _reviews,
    ".xlsx": _workbook,
    ".mtx": _matrix_market,
    ".txt": _adjacency,
}

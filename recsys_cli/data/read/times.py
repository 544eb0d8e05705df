"""Timestamps and dates as seconds."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recsys_cli.data.read.ids import encode_together
from recsys_cli.data.read.table import Places, first_true
from recsys_cli.data.read.values import (
    DATE,
    MIDNIGHT,
    MISSING,
    as_text,
    cast_or_none,
    is_number,
    matching,
    parse_numbers,
)
from recsys_cli.data.settings import Reading
from recsys_cli.support.arrow import to_numpy
from recsys_cli.support.errors import InputError


class Unparsed(NamedTuple):
    """Times that are left as text until something needs them."""

    text: pa.Array
    places: Places


Times: TypeAlias = NDArray[Any] | Unparsed

_SHORT_DATE = (
    r"^(?P<weekday>\pL+,? )?(?P<a>\d\d?)(?P<mark>[-/.]) ?(?P<b>\d\d?)[-/.] ?(?P<rest>\d\d)"
)
_LATEST_SECOND = 1e11
"""Times past the year 5000 count thousandths of a second, or less."""


def with_clock(dates: pa.Array, clocks: pa.Array) -> pa.Array:
    """Each date and its time of day, as one text."""
    days = pc.replace_substring_regex(as_text(dates), MIDNIGHT, "")
    return pc.binary_join_element_wise(days, as_text(clocks), " ")


def plain_times(column: pa.Array, places: Places) -> Times:
    """Numbers and ISO dates as seconds, and anything else as text. It never fails."""
    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp("us"), safe=False)
    elif not pa.types.is_temporal(column.type):
        for kind in (pa.uint32(), pa.float64()):
            numbers = cast_or_none(column, kind)
            if numbers is not None and np.isfinite(to_numpy(numbers)).all():
                return to_numpy(numbers)
    for zone in (None, "UTC"):
        if (moments := cast_or_none(column, pa.timestamp("us", zone))) is not None:
            return _compact(to_numpy(moments.cast(pa.int64())) / 1e6)
    return Unparsed(column.cast(pa.string()), places)


def _compact(times: NDArray[np.float64]) -> NDArray[Any]:
    """Whole seconds take half the memory."""
    whole = times.clip(0, 2**32 - 1).astype(np.uint32)
    return whole if np.array_equal(whole, times) else times


def to_seconds(pieces: list[Any], reading: Reading) -> NDArray[Any]:
    """The times of a whole file, from its `Times`. Empties `pieces`."""
    unparsed = {n: piece for n, piece in enumerate(pieces) if isinstance(piece, Unparsed)}
    texts = {n: as_text(piece.text) for n, piece in unparsed.items()}
    for n in [n for n, text in texts.items() if is_number(text[0].as_py())]:
        pieces[n] = parse_numbers(texts.pop(n), unparsed[n].places, "timestamp", reading.decimal)
    if texts:
        spellings, indices = encode_together(list(texts.values()))
        rows = dict(zip(texts, indices))

        def place_of(spelling: int) -> str:
            n = next(n for n in rows if spelling in rows[n])
            place = unparsed[n].places.of(int(np.argmax(rows[n] == spelling)))
            return f"{place}: `{spellings[spelling].as_py()[:40]}`"

        seconds = _compact(_parse_dates(spellings, reading.date_order, place_of))
        for n in rows:
            pieces[n] = seconds[rows[n]]
    times = np.concatenate(pieces)
    pieces.clear()
    while times.min() > _LATEST_SECOND:
        times = times / 1000
    return times


def _parse_dates(
    dates: pa.Array, order: str | None, place_of: Callable[[int], str]
) -> NDArray[np.float64]:
    """Seconds since 1970, in UTC unless a date has a zone."""
    import pandas as pd

    day_first = _is_day_first(dates, order, place_of)
    month_first = r"\4/\2/\5" if day_first else r"\2/\4/\5"
    text = pc.replace_substring_regex(dates, _SHORT_DATE, month_first).to_pandas()
    with warnings.catch_warnings(action="ignore"):
        # The format of the first date is quick to apply. Dates of other formats are read singly.
        moments = pd.to_datetime(text, utc=True, errors="coerce")
        others = pd.to_datetime(text[moments.isna()], utc=True, errors="coerce", format="mixed")
    epoch = pd.Timestamp(0, unit="s", tz="UTC")
    seconds = (moments - epoch).dt.total_seconds().fillna((others - epoch).dt.total_seconds())
    # pandas would complete `March` or `10:30` with a day of its own choosing.
    if (bad := first_true(seconds.isna().to_numpy() | ~matching(dates, DATE))) is not None:
        remedy = "Mend it, or set `dataset.columns.timestamp` to another column."
        if dates[bad].as_py().lower() in MISSING:
            remedy = "To leave out rows without a time, set `dataset.missing: skip`."
        raise InputError(f"{place_of(bad)} is not a date. {remedy}")
    return seconds.to_numpy()


def _is_day_first(dates: pa.Array, order: str | None, place_of: Callable[[int], str]) -> bool:
    """A number above 12 tells the day from the month, and so do points, as in 1.2.2024."""
    parts = pc.extract_regex(dates, _SHORT_DATE)
    a, b = (np.asarray(pc.struct_field(parts, name).cast(pa.float64())) for name in "ab")
    proofs = {"day-first": first_true(a > 12), "month-first": first_true(b > 12)}
    shown = {name: proof for name, proof in proofs.items() if proof is not None}
    if len(shown) == 2:
        places = " and ".join(map(place_of, shown.values()))
        raise InputError(f"{places} put day and month in different orders. Mend one.")
    for name, proof in shown.items():
        if order not in (None, name):
            raise InputError(f"{place_of(proof)} is {name}. Change `dataset.date_order`.")
        return name == "day-first"
    dotted = matching(dates, r"(\pL+,? )?\d\d?\..*")
    doubtful = first_true((np.abs(a - b) > 0) & ~dotted)
    if order is None and doubtful is not None:
        raise InputError(
            f"{place_of(doubtful)} may have the day or the month first. "
            "Set `dataset.date_order` to `day-first` or `month-first`."
        )
    return order != "month-first"

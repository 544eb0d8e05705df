"""Timestamps and dates to seconds."""

import re
import warnings
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from recsys_cli.data.read.fields import Column, Places
from recsys_cli.data.read.roles import is_number
from recsys_cli.data.read.values import first_true, parse_numbers, trimmed
from recsys_cli.support.errors import InputError

ORDERS = ("day-first", "month-first")
_SHORT_DATE = re.compile(r"(?<![\d:/.-])(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?!\d)")
_CLOCK = r"^(?P<day>.*?)[ T,]+(?P<h>\d\d?):(?P<m>[0-5]\d)(?::(?P<s>[0-5]\d(?:\.\d+)?))?$"


@dataclass(frozen=True)
class Times:
    """Seconds under each order of day and month that fits all of these rows."""

    readings: dict[str, np.ndarray]
    place: str = ""
    """A row whose date depends on the order, and that date."""


def seconds(moments: pa.Array) -> np.ndarray:
    if pa.types.is_date(moments.type):
        moments = moments.cast(pa.timestamp("s"))
    ticks = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[moments.type.unit]
    return moments.cast(pa.int64()).to_numpy() / np.float64(ticks)


def _compact(times: np.ndarray) -> np.ndarray:
    """Whole seconds take half the memory."""
    whole = times.clip(0, 2**32 - 1).astype(np.uint32)
    return whole if np.array_equal(whole, times) else times


def parse_times(text: Column, places: Places, order: str | None, decimal: str | None) -> Times:
    orders = [order] if order else ORDERS
    if isinstance(text, np.ndarray):
        return Times(dict.fromkeys(orders, text))
    if not len(text) or is_number(text[0].as_py().strip()):
        numbers = parse_numbers(text, places, "timestamp", decimal)
        return Times(dict.fromkeys(orders, _compact(numbers.astype(np.float64))))
    first = text[0].as_py().strip()
    if re.match(r"\d{4}-\d\d-\d\d", first):
        zone = "UTC" if re.search(r"(Z|:\d\d.*[+-][\d:]+)$", first) else None
        try:
            moments = seconds(text.cast(pa.timestamp("us", zone)))
            return Times(dict.fromkeys(orders, _compact(moments)))
        except pa.ArrowInvalid:
            pass
    text = trimmed(text)
    days, clock = _without_clock(text)
    encoded = days.dictionary_encode()
    spellings, rows = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    readings = {o: np.array([_parse(day, o) for day in spellings])[rows] + clock for o in orders}
    valid = {o: values for o, values in readings.items() if not np.isnan(values).any()}
    if not valid:
        row = max(first_true(np.isnan(values)) or 0 for values in readings.values())
        raise InputError(
            f"{places.of(row)}: `{text[row].as_py()[:40]}` is not a date like those before it. "
            "Mend it, or set `dataset.date_order` or `dataset.columns.timestamp`."
        )
    differing = first_true(readings[orders[0]] != readings[orders[-1]])
    return Times(valid, "" if differing is None else f"{places.of(differing)}: `{text[differing]}`")


def _without_clock(text: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """Split off a plain time of day, which leaves few distinct dates to parse."""
    parts = pc.extract_regex(text, _CLOCK)
    hours, minutes, rest = (
        pc.utf8_lpad(pc.struct_field(parts, name).fill_null(""), 1, "0")
        .cast(pa.float64())
        .to_numpy()
        for name in "hms"
    )
    clock = np.where(hours < 24, hours * 3600 + minutes * 60 + rest, np.nan)
    return pc.coalesce(pc.struct_field(parts, "day"), text), clock


def _parse(spelling: str, order: str) -> float:
    """Seconds since 1970, in UTC unless a zone is given. NaN unless this is a whole date."""
    short = _SHORT_DATE.search(spelling)
    day_first = bool(short) and (order == "day-first" or (short is not None and short[2] == "."))
    if short and int(short[3 if day_first else 1]) > 12:
        return np.nan
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")  # An unknown zone would be dropped with a warning.
            # Two different defaults agree only if neither was needed.
            moment, again = (
                parser.parse(spelling, default=datetime(year, month, month), dayfirst=day_first)
                for year, month in ((2000, 1), (2004, 3))
            )
    except (ValueError, OverflowError, Warning):
        return np.nan
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if moment == again else np.nan


def settle_order(parts: list[Times]) -> list[np.ndarray]:
    """The seconds of each part, under the one order that fits them all."""
    orders = [order for order in ORDERS if all(order in part.readings for part in parts)]
    doubtful = [part for part in parts if part.place]
    if not orders:
        places = [next(p.place for p in doubtful if order not in p.readings) for order in ORDERS]
        raise InputError(f"{' and '.join(places)} put day and month in different orders. Mend one.")
    if len(orders) > 1 and doubtful:
        raise InputError(
            f"{doubtful[0].place} may have the day or the month first. "
            "Set `dataset.date_order` to `day-first` or `month-first`."
        )
    return [part.readings[orders[0]] for part in parts]

"""Which column holds the user, the item, the rating and the time.

The config decides first, and then a usual header name. Position decides only in a narrow table
whose values fit. Anything else is a question for the user.
"""

import json
import re
from collections.abc import Callable, Collection

from recsys_cli.data.read.names import names_an_id, plain, usual_roles
from recsys_cli.data.read.table import Table
from recsys_cli.data.read.values import MIDNIGHT, MISSING, is_date, is_fraction, is_number, is_time
from recsys_cli.data.settings import Columns
from recsys_cli.support.errors import InputError, suggest

ROLES = ("user", "item", "rating", "timestamp")
MOST_COLUMNS_BY_POSITION = 4
SHOWN_COLUMNS = 20
_CLOCK = re.compile(r"\d\d?:\d\d")
_NOT_RATINGS = re.compile(r"price|cost|amount|^age$|year|^lat|^lon|genre|categor")

Roles = dict[str, int]
"""The position from 0 of each role's column."""


def assign_roles(table: Table, given: Columns, selectors: Collection[str] = ()) -> Roles:
    """`selectors` are the columns that `keep` and `test_only` name. They need no role."""
    stated = given.resolved()
    roles = {
        role: position_of(column, table, f"dataset.columns.{role}")
        for role, column in stated.items()
        if column is not None
    }
    if len(set(roles.values())) < len(roles):
        raise InputError(f"{table.name}: `dataset.columns` names one column twice.")
    named = {
        role: [p for p in positions if p not in roles.values()]
        for role, positions in usual_roles(table.header or []).items()
        if role not in stated
    }
    roles |= {role: positions[0] for role, positions in named.items() if positions}
    for role, positions in named.items():
        if len(positions) > 1 and role != "timestamp":
            raise _question(table, roles, f"{_listed(table, positions)} could be the {role}")

    filled = [p for p, cells in enumerate(table.sample) if any(cells)]
    if table.header and len(filled) > 2:
        filled = [p for p in filled if plain(table.header[p]) not in ("", "unnamed")]
    free = [p for p in filled if p not in roles.values()]
    spare = [p for p in free if {str(p + 1), table.label(p).strip("`")} & set(selectors)]
    by_position = table.has_order and len(filled) <= MOST_COLUMNS_BY_POSITION
    if by_position and not {"user", "item"} <= usual_roles(table.header or []).keys():
        return _by_position(table, roles, stated, free, spare)
    if lacking := [role for role in ROLES[:2] if role not in roles]:
        raise _question(table, roles, f"nothing says which column is the {' or '.join(lacking)}")
    numeric = [p for p in free if p not in spare and _mostly(is_number, table, p)]
    unknown = [p for p in numeric if not table.header or not _is_known(table.header[p])]
    if unknown and "rating" not in roles | stated:
        raise _question(table, roles, f"{_listed(table, unknown)} may or may not be the rating")
    return roles


def _by_position(
    table: Table, known: Roles, stated: Collection[str], free: list[int], spare: list[int]
) -> Roles:
    """The free columns take the open roles in the usual order, if their values fit."""
    roles = dict(known)
    for p in free:
        role = next((role for role in ROLES if role not in roles and role not in stated), None)
        if role == "rating" and p == free[-1] and _mostly(is_time, table, p):
            role = "timestamp"
        if role and role not in roles and role not in stated and _FITS[role](table, p):
            roles[role] = p
        elif p not in spare and not {"user", "item", "rating"} <= {*stated}:
            raise _question(table, known, f"{table.label(p)} does not fit the usual order")
    if lacking := [role for role in ROLES[:2] if role not in roles]:
        raise _question(table, known, f"no column is left for the {lacking[0]}")
    order = [roles[role] for role in ROLES[:3] if role in roles and role not in stated]
    if order != sorted(order):
        raise _question(table, known, "the columns are not in the usual order")
    return roles


def clock_of(table: Table, roles: Roles) -> int | None:
    """The column that gives the time of day for bare dates: `time`, or `x_time` for `x_date`."""
    if "timestamp" not in roles or not table.header or not table.sample:
        return None
    days = _values(table, roles["timestamp"])
    if not all(is_date(day) and ":" not in re.sub(MIDNIGHT, "", day) for day in days):
        return None
    names = "time", plain(table.header[roles["timestamp"]]).replace("date", "time")
    clocks = (p for p, name in enumerate(table.header) if plain(name) in names)
    return next((p for p in clocks if _mostly(_CLOCK.match, table, p)), None)


def _values(table: Table, position: int) -> list[str]:
    return [cell for cell in table.sample[position] if cell.lower() not in MISSING]


def _mostly(test: Callable[[str], object], table: Table, position: int) -> bool:
    """A few dirty cells do not change what a column is. Reading reports them by line."""
    values = _values(table, position)
    return sum(bool(test(value)) for value in values) > len(values) / 2


def _is_known(name: str) -> bool:
    return names_an_id(name) or bool(usual_roles([name]))


def _fits_id(table: Table, position: int) -> bool:
    fractions = any(map(is_fraction, table.sample[position]))
    has_fractions = fractions and _mostly(is_number, table, position)
    return not has_fractions and not _mostly(is_time, table, position)


def _fits_rating(table: Table, position: int) -> bool:
    name = table.header[position] if table.header else "rating"
    if names_an_id(name) or _NOT_RATINGS.search(plain(name)):
        return False
    return _mostly(is_number, table, position) and not _mostly(is_time, table, position)


def _fits_time(table: Table, position: int) -> bool:
    """Dates and epoch times, or whole numbers that do not repeat as ratings and flags do."""
    values = _values(table, position)
    distinct = len(set(values))
    counts_up = distinct == 1 or distinct > min(10, len(values) / 2)
    whole = all(value.isdigit() for value in values)
    return _mostly(is_time, table, position) or (whole and counts_up and not table.header)


_FITS = {"user": _fits_id, "item": _fits_id, "rating": _fits_rating, "timestamp": _fits_time}


def _holds_stars(table: Table, position: int) -> bool:
    values = set(_values(table, position))
    on_scale = all(re.fullmatch(r"\d([.,][05]0*)?|10([.,]0+)?", value) for value in values)
    return on_scale and len(values) > 1 and _fits_rating(table, position)


def guess_roles(table: Table, known: Roles) -> Roles:
    """The likeliest roles. They are only ever offered to the user, never read by."""
    roles = dict(known)
    tests = {
        "timestamp": lambda table, p: _mostly(is_time, table, p),
        "user": _fits_id,
        "item": _fits_id,
        "rating": _holds_stars,
    }
    for role, test in tests.items():
        free = [p for p, cells in enumerate(table.sample) if any(cells) and p not in roles.values()]
        fitting = [p for p in free if test(table, p)]
        if role in ROLES[:2]:
            fitting = sorted(fitting or free, key=lambda p: _holds_stars(table, p) and p > 1)
        if fitting:
            roles.setdefault(role, fitting[0])
    return roles


def columns_line(table: Table, roles: Roles) -> str:
    """The roles as a line of a config."""
    keys = [f"{role}: {_key(table, roles[role]) if role in roles else 'null'}" for role in ROLES]
    return f"columns: {{{', '.join(keys)}}}"


def _key(table: Table, position: int) -> str:
    name = table.header[position] if table.header else ""
    if not name or not name.isprintable() or (table.header or []).count(name) > 1:
        return str(position + 1)
    return yaml_text(name)


def yaml_text(text: str) -> str:
    """`text` as YAML that reads back as the same string."""
    special = text.lower() in ("null", "true", "false", "yes", "no", "on", "off")
    bare = re.fullmatch(r"[A-Za-z_][\w./-]*", text) and not special
    return text if bare else json.dumps(text, ensure_ascii=False)


def _listed(table: Table, positions: list[int]) -> str:
    return " or ".join(table.label(p) for p in positions[:5])


def _question(table: Table, known: Roles, doubt: str) -> InputError:
    lines = [f"{table.name}: {doubt}. The columns are:"]
    for p, cells in enumerate(table.sample[:SHOWN_COLUMNS]):
        values = [json.dumps(cell[:24], ensure_ascii=False) for cell in dict.fromkeys(cells)]
        name = f" {table.label(p)}" if table.header and table.header[p] else ""
        lines.append(f"  {p + 1}{name}: {', '.join(values[:4])}")
    if table.width > SHOWN_COLUMNS:
        lines.append(f"  and {table.width - SHOWN_COLUMNS:,} more")
    guess = guess_roles(table, known)
    lines.append("Check this guess and paste it under `dataset:` (`null` means there is none):")
    lines.append(f"  {columns_line(table, guess)}")
    for p, cells in enumerate(table.sample):
        kinds = list(dict.fromkeys(cells))
        if 1 < len(kinds) <= 4 and all(map(str.isalpha, kinds)) and p not in guess.values():
            keep = f"{_key(table, p)}: [{yaml_text(kinds[-1])}]"
            lines.append(f"To use only some kinds of row, add a line such as `keep: {{{keep}}}`.")
            break
    if not table.header and table.width > MOST_COLUMNS_BY_POSITION:
        lines.append(
            "If a line is a user and their items, set `format: adjacency` instead; if it is one "
            "user's ratings of all items, `format: matrix`. Lists of negative items belong under "
            "`evaluation.candidates`."
        )
    return InputError("\n".join(lines))


def position_of(column: int | str, table: Table, key: str) -> int:
    """The place of a column that the config names at `key`, or numbers from 1."""
    header = table.header or []
    for spell in (str, str.lower):
        if isinstance(column, str) and spell(column) in (names := list(map(spell, header))):
            return names.index(spell(column))
    if str(column).isdecimal():
        if not 1 <= int(column) <= table.width:
            raise InputError(f"{table.name} has {table.width} columns, but `{key}` is {column}.")
        return int(column) - 1
    if not header:
        raise InputError(f"{table.name} has no header with `{column}`. Give `{key}` a position.")
    hint = suggest(column, header)
    raise InputError(f"{table.name} has no column `{column}` for `{key}`. {hint}")


def describe_roles(table: Table, roles: Roles) -> str:
    parts = [f"{role} = {table.label(roles[role])}" for role in ROLES if role in roles]
    if (clock := clock_of(table, roles)) is not None:
        parts[-1] += f" and {table.label(clock)}"
    return ", ".join(parts if "rating" in roles else [*parts, "no ratings (each row counts 1)"])

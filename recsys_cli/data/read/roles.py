"""Which column holds the user, the item, the rating and the time."""

import re

from recsys_cli.data.settings import Columns
from recsys_cli.support.errors import InputError, suggest

# The usual header names, most telling first. Each id name may end in "id".
_NAMES = {
    "user": "user uid u customer cust member visitor reviewer username client person account",
    "item": "item iid i movie product artist track song book isbn asin parentasin business anime "
    "game article film sku app recipe content video moviename title",
    "rating": "rating ratings score stars star overall bookrating weight plays playcount count "
    "value r rate preference quantity",
    "timestamp": "timestamp time ts unixreviewtime datetime date createdat ratedat eventtime t",
}
_ROW_NUMBERS = ("", "id", "index", "row", "unnamed")
_NUMBER = re.compile(r"[+-]?(\d[\d.,' ]*|[.,]\d+)([eE][+-]?\d+)?")
_DATE = re.compile(r"\d{1,4}[-/. ]\w{1,9}[-/., ]+\d{2,4}(\D.*)?|[^\W\d]{3,9},? .*\d{4}.*")


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) and not _DATE.fullmatch(cell)


def is_value(cell: str) -> bool:
    """A number or a date: nothing that a header would hold."""
    return bool(_NUMBER.fullmatch(cell) or _DATE.fullmatch(cell))


def _plain(name: str) -> str:
    """`User ID`, `user_id` and RecBole's `user_id:token` all become `userid`."""
    return re.sub(r"[\W_]", "", name.lower().split(":")[0])


def by_usual_names(header: list[str]) -> dict[str, int]:
    plain = [_plain(name) for name in header]
    found = {}
    for role, text in _NAMES.items():
        names = text.split()
        if role in ("user", "item"):
            names = [name + "id" for name in names] + names
        if name := next((name for name in names if name in plain), None):
            found[role] = plain.index(name)
    return found


def assign_roles(
    header: list[str] | None, columns: list[list[str]], given: Columns, file: str
) -> dict[str, int]:
    """Roles by the config, then by header names, then by order. `columns` is a sample of cells."""
    stated = given.resolved()
    roles = {
        role: _position(role, column, header, len(columns), file)
        for role, column in stated.items()
        if column is not None
    }
    if len(set(roles.values())) < len(roles):
        raise InputError(f"{file}: `dataset.columns` names one column twice.")
    for role, position in by_usual_names(header or []).items():
        if role not in stated and position not in roles.values():
            roles[role] = position
            if header and [_plain(name) for name in header].count(_plain(header[position])) > 1:
                raise _unclear(file, f"two columns are named `{header[position]}`", role)
    named = header is not None and "user" in roles and "item" in roles

    free = [p for p in range(len(columns)) if p not in roles.values()]
    if header and len(free) > len({"user", "item"} - roles.keys()):
        free = [p for p in free if _plain(header[p]) not in _ROW_NUMBERS]
    for role in ("user", "item"):
        if role not in roles:
            if not free:
                raise _unclear(file, f"no column is left for the {role}", role)
            roles[role] = free.pop(0)
    free = [p for p in free if any(columns[p]) and not (header and header[p].lower()[-2:] == "id")]
    if "timestamp" not in roles | stated:
        times = [p for p in free if _are_times(columns[p])]
        if times:
            roles["timestamp"] = times[0]
            free.remove(times[0])
    if "rating" not in roles | stated:
        numeric = [p for p in free if any(map(is_number, columns[p]))]
        if named and {"user", "item"} <= stated.keys():
            numeric = []
        if named and header and numeric and len(free) > 1:
            names = " or ".join(f"`{header[p]}`" for p in numeric)
            raise _unclear(
                file, f"{names} may or may not be the rating (`null` means none)", "rating"
            )
        if choices := numeric if named else numeric or free:
            roles["rating"] = choices[0]
            free.remove(choices[0])
    if "timestamp" not in roles | stated and free and not named:
        roles["timestamp"] = free[0]
    return roles


def _are_times(cells: list[str]) -> bool:
    """Dates, or numbers as large as seconds since 1970."""
    return all(_DATE.fullmatch(cell) or re.fullmatch(r"\d{9,19}(\.\d+)?", cell) for cell in cells)


def _position(role: str, column: int | str, header: list[str] | None, width: int, file: str) -> int:
    key = f"`dataset.columns.{role}`"
    if isinstance(column, int):
        if column > width:
            raise InputError(f"{file} has {width} columns, but {key} is {column}.")
        return column - 1
    if header is None:
        raise InputError(f"{file} has no header row with `{column}`. Give {key} as a position.")
    for spell in (str, str.lower):
        if spell(column) in (names := [spell(name) for name in header]):
            return names.index(spell(column))
    raise InputError(f"{file} has no column `{column}` for {key}. {suggest(column, header)}")


def _unclear(file: str, cause: str, role: str) -> InputError:
    return InputError(f"{file}: {cause}. Set `dataset.columns.{role}`.")

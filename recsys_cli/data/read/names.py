"""The header names that people give to the user, the item, the rating and the time."""

import re

_AMOUNTS = ["quantity", "qty", "plays", "playcount", "count", "clicks"]
_USERS = ["customer", "cust", "member", "visitor", "reviewer", "client", "person", "account"]
_ITEMS = [
    *["movie", "product", "artist", "track", "song", "book", "business", "anime", "game"],
    *["article", "film", "app", "recipe", "content", "video"],
]
_TIMES = [
    *["timestamp", "unixreviewtime", "datetime", "eventtime", "ratedat", "createdat", "date"],
    *["invoicedate", "orderdate", "reviewdate", "tdat", "time", "ts", "t"],
]

# For each role, tiers of names. A higher tier wins, and two names of one tier are ambiguous.
_TIERS = {
    "user": [
        ["userid", "uid"],
        ["user"],
        [f"{name}id" for name in _USERS],
        [*_USERS, "u"],
        ["username"],
    ],
    "item": [
        ["itemid", "iid"],
        ["item"],
        [*(f"{name}id" for name in _ITEMS), "isbn", "asin", "parentasin", "sku", "stockcode"],
        [*_ITEMS, "i"],
        ["itemname", "moviename", "title"],
    ],
    "rating": [
        ["rating", "ratings", "bookrating"],
        ["stars", "star", "overall", "score", "preference"],
        [*_AMOUNTS, "weight", "rate", "r"],
    ],
    "timestamp": [[name] for name in _TIMES],
}


def plain(name: str) -> str:
    """`User ID`, `user_id` and RecBole's `user_id:token` all become `userid`."""
    return re.sub(r"[\W_]", "", name.lower().split(":")[0])


def usual_roles(header: list[str]) -> dict[str, list[int]]:
    """For each role that the header names, the columns with the most telling name."""
    names, found = [plain(name) for name in header], {}
    for role, tiers in _TIERS.items():
        matching = ([p for p, name in enumerate(names) if name in tier] for tier in tiers)
        if positions := next(filter(None, matching), None):
            found[role] = positions
    return found


def is_amount(name: str) -> bool:
    """Whether ratings of this name add up, so that a pair's latest does not stand for all."""
    return plain(name) in _AMOUNTS


def names_an_id(name: str) -> bool:
    """Such as `session_id`, or a column of row numbers."""
    return bool(re.fullmatch(r".*id|index|row|unnamed|", plain(name)))

"""Failures that are reported as one message, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class RecsysError(Exception):
    """The work could not be done, though the input is sound: a lost download, say."""


class InputError(RecsysError, ValueError):
    """Bad usage, config or data. The message names the place and the remedy."""


def suggest(word: object, options: Iterable[str]) -> str:
    """A sentence that offers the option nearest to `word`, or all of them."""
    by_lower = {option.lower(): option for option in options}
    if close := get_close_matches(str(word).lower(), by_lower, n=1):
        return f"Did you mean `{by_lower[close[0]]}`?"
    return f"Choose from: {', '.join(by_lower.values())}."

"""Failures that are reported as one message, without a traceback."""

import traceback
from collections.abc import Collection, Iterable
from difflib import get_close_matches


class RecsysError(Exception):
    """The work could not be done, though the input is sound: a lost download, say."""


class InputError(RecsysError, ValueError):
    """Bad usage, config or data. The message names the place and the remedy."""


def nearest(word: object, options: Iterable[str]) -> str | None:
    """The option that `word` may be a misspelling of."""
    by_lower = {option.lower(): option for option in options}
    close = get_close_matches(str(word).lower(), by_lower, n=1)
    return by_lower[close[0]] if close else None


def suggest(word: object, options: Collection[str]) -> str:
    """A sentence that offers the option nearest to `word`, or all of them."""
    close = nearest(word, options)
    return f"Did you mean `{close}`?" if close else f"Choose from: {', '.join(options)}."


def require_labels(asked: Iterable[str], known: Collection[str]) -> None:
    for label in asked:
        if label not in known:
            raise InputError(f"No model is labelled `{label}`. {suggest(label, known)}")


def failure_in(file: str, error: Exception) -> str:
    """A user's exception, placed at its last line in their file."""
    lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
    line = lines[-1] if lines else getattr(error, "lineno", None)
    return f"{file}{f', line {line}' if line else ''}: {type(error).__name__}: {error}"

"""Bytes to text."""

from charset_normalizer import from_bytes

from recsys_cli.support.errors import InputError

# What people save in, strictest first: almost any bytes are valid Windows-1252.
ENCODINGS = ("utf_8", "utf_16", "cp1252")


def encoding_of(sample: bytes, source: object) -> str:
    """The first of ENCODINGS that decodes `sample`, which must end on a whole character."""
    matches = from_bytes(
        sample, cp_isolation=list(ENCODINGS), threshold=100, preemptive_behaviour=False
    )
    fitting = {name for match in matches for name in match.could_be_from_charset}
    if not fitting:
        raise InputError(f"{source} is not UTF-8, UTF-16 or Windows-1252 text. Save it as UTF-8.")
    return min(fitting, key=ENCODINGS.index)

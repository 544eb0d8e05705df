"""Keeping users' text as text."""

import re

from recsys_cli.support.digest import digest

_LATEX = {mark: "\\" + mark for mark in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # After a row's end, these two would be read as its arguments.
    "*": "{*}",
    "±": r"$\pm$",
}
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi"
_LATEX |= {chr(0x3B1 + n): f"$\\{name}$" for n, name in enumerate(_GREEK.split())}
_FORMULA_START = re.compile(r"\s*[=+\-@']")


def latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in text)


def markdown(text: str) -> str:
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"([\\`*_\[\]|$~#])", r"\\\1", text)


def spreadsheet(value: object) -> object:
    """An apostrophe stops a spreadsheet from running the cell as a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA_START.match(value) else value


def from_spreadsheet(value: object) -> object:
    return value.removeprefix("'") if isinstance(value, str) else value


def file_name(text: str) -> str:
    """Safe on every system, and distinct for distinct texts."""
    safe = re.sub(r"[^A-Za-z0-9_-]+", "_", text).strip("_-")[:60]
    reserved = re.fullmatch(r"con|prn|aux|nul|com\d|lpt\d", safe, re.IGNORECASE)
    return safe if safe == text and not reserved else f"{safe}-{digest(text)[:6]}".lstrip("-")


def folder_name(name: str) -> str:
    """An experiment's name, as it is if that is harmless."""
    return name if re.fullmatch(r"\w([\w .+()-]*[\w)])?", name) else file_name(name)


def file_names(texts: list[str]) -> dict[str, str]:
    """Distinct even where the file system ignores letter case."""
    folded = [text.lower() for text in texts]
    return {text: file_name(text + " " * (folded.count(text.lower()) > 1)) for text in texts}

"""Keeping users' text as text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from recsys_cli.results.maths import COMMANDS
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
    '"': "''",
    "`": r"\`{}",
    **dict(zip("§¶£°©®€", (r"$\S$", r"$\P$", r"$\pounds$", r"$^\circ$", "(c)", "(R)", "EUR"))),
    **dict(zip("–—‘’“”−\u00a0", ("--", "---", "`", "'", "``", "''", "$-$", "~"))),
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo")),
    **{character: f"$\\{name}$" for character, name in COMMANDS.items()},
}
_NAMED = "ss ae AE oe OE o O l L i"
_LATEX |= {mark: f"\\{name}{{}}" for mark, name in zip("ßæÆœŒøØłŁı", _NAMED.split())}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc")
)
_FORMULA_START = re.compile(r"\s*[=+\-@']")
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_RESULT_FILE = re.compile(r"figures|.*\.(csv|parquet|json|html|md|tex|yaml)", re.IGNORECASE)


def latex(text: str) -> str:
    """ASCII that pdflatex sets without packages. A character that it lacks becomes [U+4E2D]."""
    characters = unicodedata.normalize("NFC", text)
    return "".join(
        "-{}" if character + following == "--" else _latex(character)
        for character, following in zip(characters, characters[1:] + " ")
    )


def _latex(character: str) -> str:
    if character in _LATEX:
        return _LATEX[character]
    if character.isspace():
        return " "
    if character.isascii() and character.isprintable():
        return character
    simpler = unicodedata.normalize("NFKD", character)
    base, marks = simpler[0], simpler[1:]
    if marks and base.isascii() and base.isalpha() and set(marks) <= set(_ACCENTS):
        for mark in marks:
            base = f"\\{_ACCENTS[mark]}{{{base}}}"
        return base
    if simpler != character and all(one.isascii() or one in _LATEX for one in simpler):
        raised = unicodedata.decomposition(character).startswith("<super>")
        return rf"\textsuperscript{{{latex(simpler)}}}" if raised else latex(simpler)
    return f"{{[}}U+{ord(character):04X}]"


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
    if safe == text and not _DEVICE.fullmatch(safe):
        return safe
    return f"{safe}-{digest(text)[:6]}".lstrip("-")


def folder_name(name: str) -> str:
    """A name as it is, if that is harmless."""
    harmless = re.fullmatch(r"\w([\w .+()-]*[\w)])?", name) and len(name.encode()) <= 200
    return name if harmless and not _DEVICE.fullmatch(name) else file_name(name)


def _alike(texts: list[str]) -> set[str]:
    """Those that a file system may confuse, as it ignores letter case or how accents are coded."""
    folded = [unicodedata.normalize("NFC", text).casefold() for text in texts]
    counts = Counter(folded)
    return {text for text, key in zip(texts, folded) if counts[key] > 1}


def file_names(texts: list[str]) -> dict[str, str]:
    """Distinct even where the file system ignores letter case."""
    alike = _alike(texts)  # A trailing blank makes `file_name` add a hash.
    return {text: file_name(f"{text} " if text in alike else text) for text in texts}


def folder_names(labels: Iterable[str]) -> dict[str, str]:
    """The folders of conditions: distinct from each other, and from the files beside them."""
    labels = list(labels)
    hashed = _alike(labels) | set(filter(_RESULT_FILE.fullmatch, labels))
    return {name: file_name(f"{name} ") if name in hashed else folder_name(name) for name in labels}

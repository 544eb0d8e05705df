"""Changing a config, by `--set` or by a condition."""

from copy import deepcopy
from pathlib import Path
from typing import Any

from recsys_cli.config.document import Document, KeyPath
from recsys_cli.config.mistakes import mistake
from recsys_cli.data.settings import Dataset
from recsys_cli.data.split_settings import PARTS, Splitting

_MERGED_LEVELS = {"models": 2, "reference": 1, "display": 1}
_MERGED_LEVELS |= dict.fromkeys(("dataset", "split", "evaluation", "tuning"), 1)
"""A condition's section is merged this many levels deep. Values below that replace the old."""


def override(document: Document, assignment: str) -> None:
    """Apply `key.path=value`."""
    path, value, origin = document.assignment(assignment)
    if path == ("dataset", "path") and isinstance(value, str) and Path(value).exists():
        value = str(Path(value).resolve())
    kept = {key for key, place in document.places.items() if place.startswith("--set")}
    _assign(document, path, value, origin, kept)


def under_condition(document: Document, label: str) -> Document:
    """A copy of the config, with the condition's keys in place of its own."""
    changes, at = document.values["conditions"][label] or {}, ("conditions", label)
    if not isinstance(changes, dict) or "conditions" in changes:
        raise mistake(document, at, "should hold the keys that differ, such as `seed: 1`")
    values = deepcopy({key: value for key, value in document.values.items() if key != at[0]})
    places = {path: place for path, place in document.places.items() if path[0] != at[0]}
    merged = Document(values, document.name, document.folder, places)
    assigned: set[KeyPath] = set()

    def merge(path: KeyPath, value: Any, written: KeyPath) -> None:
        if isinstance(value, dict) and len(path) <= _MERGED_LEVELS.get(str(path[0]), 0):
            for key, inner in value.items():
                merge((*path, key), inner, (*written, key))
        else:
            _assign(merged, path, deepcopy(value), document.place(written), assigned)
            assigned.add(path)

    for key, value in changes.items():
        merge(merged.key_path(key), value, (*at, key))
    return merged


def _assign(document: Document, path: KeyPath, value: Any, origin: str, kept: set[KeyPath]) -> None:
    """A new choice of data, split method or model drops the old one's keys, unless `kept`."""
    before = deepcopy(document.get(path[:-1])) if path[-1] == "model" else None
    document.assign(path, value, origin)
    files = [("split", key) for key in PARTS]
    dropped: list[KeyPath] = []
    if value is None:
        return
    if path == ("dataset", "name"):
        unused = Dataset().model_copy(update={"name": value}).unused()
        dropped = [*files, *(("dataset", key) for key in unused)]
    elif path == ("dataset", "path"):
        dropped = [*files, ("dataset", "name")]
    elif path == ("split", "train"):
        dropped = [("dataset", "name"), ("dataset", "path")]
    elif path == ("split", "method") and isinstance(value, str):
        unused = Splitting().model_copy(update={"method": value}).unused()
        dropped = [("split", key) for key in unused]
    elif path[0] == "models" and isinstance(before, dict) and before.get("model") != value:
        dropped = [(*path[:-1], key) for key in before if key != "model"]
    for old in dropped:
        if old not in kept and isinstance(section := document.get(old[:-1]), dict):
            section.pop(old[-1], None)

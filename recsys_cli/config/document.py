"""YAML as plain values that remember their lines.

Scalars follow YAML 1.2, so `1e-3` is a number and `no` is text. Keys are always text. No tag
builds an object, so a config can never run code.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from recsys_cli.support.errors import InputError
from recsys_cli.support.text import encoding_of

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_VALUES = 100_000

KeyPath = tuple[str | int, ...]
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}


class _Loader(yaml.BaseLoader):
    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()
        if self.depth > MAX_DEPTH or getattr(event, "tag", None) not in (None, f"{_CORE}str"):
            deep = f"nesting deeper than {MAX_DEPTH} levels is not allowed"
            problem = deep if self.depth > MAX_DEPTH else "tags (`!...`) are not allowed"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth -= 1
        if isinstance(node, yaml.ScalarNode) and getattr(event, "tag", None):
            node.style = '"'
        return node


_CORE = "tag:yaml.org,2002:"


def _scalar(node: yaml.ScalarNode) -> object:
    text = node.value
    if node.style or len(text) > 100:
        return text
    if re.fullmatch(r"[-+]?[0-9]+", text):
        return int(text)
    if re.fullmatch(r"[-+]?(\.[0-9]+|[0-9]+\.?[0-9]*)([eE][-+]?[0-9]+)?", text):
        return float(text)
    return _WORDS.get(text.lower(), text)


@dataclass
class Document:
    values: dict[str, Any]
    name: str = "config"
    folder: Path = Path()
    places: dict[KeyPath, str] = field(default_factory=dict)

    def place(self, path: KeyPath) -> str:
        """Where the key was written, or else the nearest key above it."""
        prefixes = (path[:length] for length in range(len(path), -1, -1))
        return next(
            (self.places[prefix] for prefix in prefixes if prefix in self.places), self.name
        )

    def get(self, path: KeyPath) -> Any:
        value: Any = self.values
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def key_path(self, dotted: str) -> KeyPath:
        """The keys in `a.b.c`. A label that the config has may hold dots."""
        path: KeyPath = ()
        rest = dotted.split(".")
        while rest:
            section = known if isinstance(known := self.get(path), dict) else {}
            lengths = [n for n in range(1, len(rest) + 1) if ".".join(rest[:n]) in section]
            length = max(lengths, default=1)
            path, rest = (*path, ".".join(rest[:length])), rest[length:]
        return path

    def assign(self, path: KeyPath, value: Any, origin: str) -> None:
        """None removes the key, except among columns and in a condition, where it has a meaning."""
        section: Any = self.values
        for depth, key in enumerate(path[:-1], 1):
            if not isinstance(section.get(key), dict):
                section[key], self.places[path[:depth]] = {}, origin
            section = section[key]
        section[path[-1]] = value
        in_condition = path[0] == "conditions" and len(path) > 2
        if value is None and "columns" not in path[:-1] and not in_condition:
            del section[path[-1]]
        self.places = {p: place for p, place in self.places.items() if p[: len(path)] != path}
        self.places[path] = origin

    def assignment(self, text: str) -> tuple[KeyPath, Any, str]:
        """The path, value and origin of `key.path=value`."""
        keys, equals, value = text.partition("=")
        origin = f"--set {text}"
        if not equals or not keys:
            raise InputError(f"{origin}: write it as key.path=value, such as models.HUB.k=20.")
        return self.key_path(keys.strip()), _Builder(origin, {}).parse(value), origin


def from_mapping(values: Mapping[str, Any], depth: int = 0) -> Any:
    """A copy of a config that was given as Python values."""
    if depth > MAX_DEPTH:
        raise InputError(f"The config is nested deeper than {MAX_DEPTH} levels.")
    if isinstance(values, Mapping):
        return {str(key): from_mapping(value, depth + 1) for key, value in values.items()}
    if hasattr(values, "tolist"):
        return values.tolist()
    if isinstance(values, list | tuple | range):
        return [from_mapping(value, depth + 1) for value in values[: MAX_VALUES + 1]]
    return values


def read_document(path: Path) -> Document:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(
            f"The config {path} cannot be read ({error.strerror}). `recsys init` writes one."
        ) from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES:,} bytes. Is it a config, or the data?")
    document = Document({}, str(path), path.parent)
    text = content.decode(encoding_of(content, path))
    document.values = _Builder(str(path), document.places).parse(text)
    if not isinstance(document.values, dict):
        raise InputError(f"{path} must hold the keys `dataset` and `models`. See `recsys init`.")
    return document


class _Builder:
    def __init__(self, name: str, places: dict[KeyPath, str]) -> None:
        self._name, self._places, self._count = name, places, 0

    def parse(self, text: str) -> Any:
        # A tab or a non-breaking space from a web page is a blank to the eye, but not to YAML.
        text = re.sub(r"(?m)(?<=:)[\t ]+|[\t ]+(?=#|\r?$)", " ", text.replace("\xa0", " "))
        try:
            node = yaml.compose(text, _Loader)
        except yaml.YAMLError as error:
            mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
            raise InputError(
                f"{self._name}{f', line {mark.line + 1}' if mark else ''}: not valid YAML: "
                f"{problem}. Indent with spaces, and quote text that holds punctuation."
            ) from None
        return None if node is None else self._build(node, ())

    def _at(self, node: yaml.Node) -> str:
        return f"{self._name}, line {node.start_mark.line + 1}"

    def _build(self, node: yaml.Node, path: KeyPath, depth: int = 0) -> Any:
        self._count += 1
        if self._count > MAX_VALUES or depth > MAX_DEPTH:
            raise InputError(
                f"{self._at(node)}: with its aliases expanded, the config passes the limit of "
                f"{MAX_VALUES:,} values or {MAX_DEPTH} levels. Simplify it."
            )
        if isinstance(node, yaml.ScalarNode):
            return _scalar(node)
        if isinstance(node, yaml.SequenceNode):
            self._places |= {(*path, n): self._at(item) for n, item in enumerate(node.value)}
            return [self._build(item, (*path, n), depth + 1) for n, item in enumerate(node.value)]
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(f"{self._at(key)}: a key must be text. Put it in quotes.")
            if key.value in own:
                raise InputError(f"{self._at(key)}: `{key.value}` is given twice. Keep one.")
            if key.value != "<<":
                self._places[(*path, key.value)] = self._at(key)
                own[key.value] = self._build(value, (*path, key.value), depth + 1)
                continue
            for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                if not isinstance(source, yaml.MappingNode):
                    raise InputError(f"{self._at(key)}: `<<` must point to a mapping.")
                merged = self._build(source, (*path, "<<"), depth + 1) | merged
        return merged | own

"""Checking a whole config before any work."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from recsys_cli.config.document import Document, from_mapping, read_document
from recsys_cli.config.grid import MAX_POINTS, Point, expand
from recsys_cli.config.mistakes import mistake, validated
from recsys_cli.config.schema import Sections, Tuning
from recsys_cli.data.catalogue import CATALOGUE
from recsys_cli.data.settings import Dataset
from recsys_cli.data.split_settings import Splitting
from recsys_cli.evaluation.settings import Evaluation, leading_metric
from recsys_cli.models.base import Model
from recsys_cli.models.external import File
from recsys_cli.models.registry import Registry
from recsys_cli.support.errors import InputError, nearest, suggest

MAX_LABEL = 100
ConfigSource = str | PathLike[str] | Mapping[str, Any]


def settings_of(model: Model) -> dict[str, Any]:
    return {"model": model.name, **model.resolved()}


@dataclass(frozen=True)
class Entry:
    model: Model
    points: list[Point]
    """Empty without a grid."""
    written: dict[str, Any]


@dataclass(frozen=True)
class Config:
    name: str
    seed: int
    dataset: Dataset
    split: Splitting
    evaluation: Evaluation
    tuning: Tuning
    models: dict[str, Entry]
    reference: dict[str, dict[str, float]]

    @property
    def tuning_metric(self) -> str:
        return self.tuning.metric or leading_metric(self.evaluation.metrics)

    @property
    def has_grids(self) -> bool:
        return any(entry.points for entry in self.models.values())

    def only(self, labels: Iterable[str]) -> "Config":
        for label in (labels := list(labels)):
            if label not in self.models:
                raise InputError(
                    f"--only: no model is labelled `{label}`. {suggest(label, self.models)}"
                )
        return replace(self, models={k: entry for k, entry in self.models.items() if k in labels})

    def resolved(self) -> dict[str, Any]:
        """A config with every default spelled out."""
        models = {}
        for label, entry in self.models.items():
            grid = {"grid": entry.written["grid"]} if entry.points else {}
            models[label] = settings_of(entry.model) | grid
        return {
            "name": self.name,
            "seed": self.seed,
            "dataset": self.dataset.resolved(),
            "split": self.split.resolved(),
            "evaluation": self.evaluation.resolved(),
            "models": models,
            "tuning": self.tuning.resolved() | {"metric": self.tuning_metric},
            "reference": {k: values for k, values in self.reference.items() if k in models},
        }


def load_config(
    source: ConfigSource, models: Registry, overrides: Iterable[str] = (), has_frame: bool = False
) -> Config:
    """With `has_frame`, a DataFrame stands in for the data that the config names."""
    if isinstance(source, Mapping):
        document, stem = Document(from_mapping(source)), "experiment"
    else:
        document, stem = read_document(Path(source)), Path(source).stem
    for assignment in overrides:
        _override(document, assignment)
    values = {key: value for key, value in document.values.items() if value is not None}
    if has_frame and isinstance(dataset := values.get("dataset"), dict):
        values["dataset"] = {
            k: v for k, v in dataset.items() if k not in ("name", "path", "format")
        }
    sections = validated(Sections, values, document)
    _check_data(sections, document, has_frame)
    entries: dict[str, Entry] = {}
    for label, written in sections.models.items():
        room = MAX_POINTS - sum(len(entry.points) for entry in entries.values())
        entries[label] = _entry(label, written, models, document, room)
    for label in sections.reference:
        # Values for a model that was taken out are harmless; a misspelt label would hide some.
        bare = [other for other in entries if other not in sections.reference]
        if label not in entries and nearest(label, bare):
            raise mistake(document, ("reference", label), f"is no model. {suggest(label, bare)}")
    return Config(
        sections.name or stem,
        sections.seed,
        sections.dataset,
        sections.split,
        sections.evaluation,
        sections.tuning,
        entries,
        sections.reference,
    )


def _override(document: Document, assignment: str) -> None:
    """Choosing other data or another split method also drops the keys of the old choice."""
    document.override(assignment)
    section, _, key = assignment.partition("=")[0].strip().partition(".")
    values = document.values.get(section)
    if not isinstance(values, dict) or not isinstance(chosen := values.get(key), str):
        return
    dropped: Iterable[str] = ()
    if (section, key) == ("dataset", "name"):
        dropped = ["path"]
    elif (section, key) == ("dataset", "path"):
        dropped = ["name"]
        values[key] = str(Path(chosen).resolve()) if Path(chosen).exists() else chosen
    elif (section, key) == ("split", "method"):
        dropped = Splitting().model_copy(update={"method": chosen}).unused()
    for old in dropped:
        if not document.place((section, old)).startswith("--set"):
            values.pop(old, None)


def _check_data(sections: Sections, document: Document, has_frame: bool) -> None:
    dataset, split = sections.dataset, sections.split
    entry, given = CATALOGUE.get(dataset.name or ""), split.method == "given"
    if not (has_frame or entry or dataset.path or split.train):
        raise mistake(
            document, ("dataset",), "needs a `name` from the catalogue or a file's `path`"
        )
    if given and has_frame:
        raise mistake(document, ("split", "method"), "cannot be `given` with a DataFrame")
    if given and not split.train and not (entry and entry.own_split):
        raise mistake(document, ("split", "method"), "is `given`, so add `train` and `test` files")
    if split.train and (entry or dataset.path):
        key = "name" if entry else "path"
        raise mistake(document, ("dataset", key), "has no effect with `split.train`. Remove it")
    if given and dataset.shuffle:
        raise mistake(document, ("dataset", "shuffle"), "needs a split other than `given`")
    if entry and entry.own_split and not entry.file and not given:
        raise mistake(
            document, ("split", "method"), f"must be `given`: {entry.title} is a fixed split"
        )
    files = [("dataset", "path", dataset.path)]
    files += [("split", key, path) for key in ("train", "test") for path in getattr(split, key)]
    for section, name, path in files:
        if path and not path.exists():
            problem = f"is {path}, which does not exist. Paths are relative to the config"
            raise mistake(document, (section, name), problem)


def _entry(
    label: str, written: dict[str, Any], models: Registry, document: Document, room: int
) -> Entry:
    path = ("models", label)
    if not label.strip() or len(label) > MAX_LABEL or not label.isprintable():
        raise mistake(document, path, f"needs a label of 1 to {MAX_LABEL} printable characters")
    name = written.get("model")
    if not isinstance(name, str) or name not in models:
        fault = "is missing" if name is None else f"cannot be `{name}`"
        hint = f"{suggest(name or label, models)} For a model of your own, use --plugin."
        raise mistake(document, (*path, "model"), f"{fault}. {hint}")
    fixed = {key: value for key, value in written.items() if key not in ("model", "grid")}
    model = validated(models[name], fixed, document, path)
    if written.get("grid") is None:
        return Entry(model, [], written)
    if isinstance(model, File):
        raise mistake(
            document, (*path, "grid"), "cannot tune a finished run. Give each file a label"
        )
    return Entry(
        model,
        expand(models[name], fixed, written["grid"], document, (*path, "grid"), room),
        written,
    )

"""Checking a whole config before any work."""

import re
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from recsys_cli.config.changes import override, under_condition
from recsys_cli.config.document import Document, KeyPath, from_mapping, read_document
from recsys_cli.config.experiment import Config, Entry
from recsys_cli.config.grid import read_grid
from recsys_cli.config.mistakes import mistake, validated
from recsys_cli.config.ranges import MAX_POINTS
from recsys_cli.config.schema import MAX_CONDITIONS, Sections, Tuning
from recsys_cli.data.catalogue import CATALOGUE
from recsys_cli.data.split_settings import PARTS
from recsys_cli.models.external import File
from recsys_cli.models.registry import Registry
from recsys_cli.support.errors import InputError, suggest

MAX_LABEL = 100
MAX_SAMPLED_POINTS = 100_000
ConfigSource = str | PathLike[str] | Mapping[str, Any]


def load_conditions(
    source: ConfigSource, models: Registry, overrides: Iterable[str] = (), has_frame: bool = False
) -> dict[str, Config]:
    """The config of each condition. One without conditions has the empty label.

    With `has_frame`, a DataFrame stands in for the data that the config names.
    """
    if isinstance(source, Mapping):
        document, stem = Document(from_mapping(source)), "experiment"
    else:
        document, stem = read_document(Path(source)), Path(source).stem
    for assignment in overrides:
        override(document, assignment)
    conditions = document.values.get("conditions")
    if not conditions:
        return {"": _checked(document, stem, models, has_frame)}
    if not isinstance(conditions, dict) or len(conditions) > MAX_CONDITIONS:
        problem = f"should map up to {MAX_CONDITIONS} labels to what differs: `B: {{seed: 1}}`, say"
        raise mistake(document, ("conditions",), problem)
    configs = {}
    for label in conditions:
        _check_label(document, ("conditions", label))
        try:
            merged = under_condition(document, label)
            own_data = any(
                merged.get(key) != document.get(key)
                for key in (("dataset", "name"), ("dataset", "path"), ("split", "train"))
            )
            if has_frame and own_data:
                problem = "names its own data, which `data` would replace. Leave one of them out"
                raise mistake(document, ("conditions", label), problem)
            if merged.get(("name",)) != document.get(("name",)):
                problem = "cannot differ between conditions. The label names a condition"
                raise mistake(document, ("conditions", label, "name"), problem)
            configs[label] = _checked(merged, stem, models, has_frame)
        except InputError as error:
            raise InputError(f"{error} (In the condition `{label}`.)") from None
    return configs


def load_config(
    source: ConfigSource,
    models: Registry,
    overrides: Iterable[str] = (),
    has_frame: bool = False,
    condition: str | None = None,
) -> Config:
    """A config without conditions, or one condition of a config."""
    configs = load_conditions(source, models, overrides, has_frame)
    if (condition or "") in configs:
        return configs[condition or ""]
    if "" in configs:
        raise InputError("The config has no conditions. Leave out --condition.")
    raise InputError(f"Name a condition with --condition. {suggest(condition or '', configs)}")


def _checked(document: Document, stem: str, models: Registry, has_frame: bool) -> Config:
    values = {key: value for key, value in document.values.items() if value is not None}
    if has_frame and isinstance(dataset := values.get("dataset"), dict):
        values["dataset"] = {
            k: v for k, v in dataset.items() if k not in ("name", "path", "format")
        }
    sections = validated(Sections, values, document, metrics=models.metrics)
    _check_data(sections, document, has_frame)
    if (metric := sections.tuning.metric) and not sections.evaluation.can_tune(metric):
        problem = "must be an accuracy metric, or one of your own that has a direction. "
        raise mistake(document, ("tuning", "metric"), f"{problem}SNIPS-R needs `propensities`")
    entries: dict[str, Entry] = {}
    points = {True: 0, False: 0}
    for label, written in sections.models.items():
        entry = entries[label] = _entry(label, written, models, sections.tuning, document)
        size, listed = entry.most_points(sections.tuning.trials), entry.method == "grid"
        points[listed] += size
        if points[listed] > (limit := MAX_POINTS if listed else MAX_SAMPLED_POINTS):
            problem = f"has {size:,} points, which takes the config past the limit of {limit:,}"
            raise mistake(document, ("models", label, "grid"), f"{problem}. Use fewer")
        if entry.grid and listed:
            _ = entry.grid.points  # Every point is checked before any work.
    _check_other_labels(sections, document)
    same = {key: value for key, value in sections if key not in ("name", "models", "conditions")}
    return Config(name=sections.name or stem, models=entries, **same)


def _check_label(document: Document, path: KeyPath) -> None:
    label = str(path[-1])
    if not label.strip() or len(label) > MAX_LABEL or not label.isprintable():
        raise mistake(document, path, f"needs a label of 1 to {MAX_LABEL} printable characters")


def _check_other_labels(sections: Sections, document: Document) -> None:
    """A row without a model is quoted, unless it is a model's label in another spelling."""

    def letters(label: str) -> str:
        return re.sub(r"[\s_.-]", "", label.casefold())

    for section in ("reference", "display"):
        labels = getattr(sections, section)
        bare = {letters(label): label for label in sections.models if label not in labels}
        for label in labels:
            _check_label(document, (section, label))
            if label not in sections.models and (meant := bare.get(letters(label))):
                raise mistake(document, (section, label), f"is no model. Did you mean `{meant}`?")


def _check_data(sections: Sections, document: Document, has_frame: bool) -> None:
    dataset, split = sections.dataset, sections.split
    entry, given = CATALOGUE.get(dataset.name or ""), split.method == "given"
    if not (has_frame or entry or dataset.path or split.train):
        problem = "needs a `name` from the catalogue or a file's `path`"
        raise mistake(document, ("dataset",), problem)
    if given and has_frame:
        raise mistake(document, ("split", "method"), "cannot be `given` with a DataFrame")
    if given and not split.train and not (entry and entry.own_split):
        raise mistake(document, ("split", "method"), "is `given`, so add `train` and `test` files")
    if split.train and (entry or dataset.path):
        key = "name" if entry else "path"
        raise mistake(document, ("dataset", key), "has no effect with `split.train`. Remove it")
    if entry and entry.own_split and not entry.file and not given:
        problem = f"must be `given`: {entry.title} is a fixed split"
        raise mistake(document, ("split", "method"), problem)
    files = [("dataset", "path", dataset.path)]
    files += [("split", key, path) for key in PARTS for path in getattr(split, key)]
    for section, name, path in files:
        if path and not path.exists():
            problem = f"is {path}, which does not exist. Paths are relative to the config"
            raise mistake(document, (section, name), problem)


def _entry(
    label: str, written: dict[str, Any], models: Registry, tuning: Tuning, document: Document
) -> Entry:
    _check_label(document, path := ("models", label))
    name = written.get("model")
    if not isinstance(name, str) or name not in models:
        fault = "is missing" if name is None else f"cannot be `{name}`"
        hint = f"{suggest(name or label, models)} For a model of your own, use --plugin."
        raise mistake(document, (*path, "model"), f"{fault}. {hint}")
    fixed = {key: value for key, value in written.items() if key not in ("model", "grid")}
    model, at = validated(models[name], fixed, document, path), (*path, "grid")
    if written.get("grid") is None:
        return Entry(model, None)
    if isinstance(model, File):
        raise mistake(document, at, "cannot tune a finished run. Give each file a label")
    grid = read_grid(models[name], fixed, written["grid"], document, at, tuning.method != "grid")
    if grid is None or grid.size(leaving_out=grid.free) <= tuning.trials:
        return Entry(model, grid)
    if tuning.method == "grid" and grid.continuous:
        return Entry(model, grid, "tpe")
    return Entry(model, grid, tuning.method)

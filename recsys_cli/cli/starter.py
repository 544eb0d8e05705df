"""A first config for a ratings file: its columns, a threshold, a split and the models that fit."""

import json
import os
import re
from pathlib import Path

import numpy as np

from recsys_cli.config.library import shipped_configs
from recsys_cli.data.interactions import Interactions
from recsys_cli.data.loading import load, source_at
from recsys_cli.data.read.files import open_table
from recsys_cli.data.read.names import is_amount
from recsys_cli.data.read.roles import assign_roles, columns_line, yaml_text
from recsys_cli.data.settings import Dataset
from recsys_cli.data.split_settings import Splitting
from recsys_cli.engine.plan import Size, peak_memory
from recsys_cli.models.registry import BUILT_IN
from recsys_cli.support import memory
from recsys_cli.support.cache import Cache
from recsys_cli.support.console import log, quietly
from recsys_cli.support.errors import InputError

TEST_FRACTION = 0.2
ENOUGH_USERS = 50
_RANDOM = f"split: {{method: holdout, test_fraction: {TEST_FRACTION}}}"


def config_for(dataset: Dataset, path: Path, target: Path) -> str:
    """The text of a config that will be saved at `target`. `path` is as the user wrote it."""
    data = load(dataset, Splitting(), Cache()).whole
    assert data is not None
    with open_table(source_at(path, dataset.format), dataset) as table:
        roles = assign_roles(table, dataset.columns, dataset.keep)
    counts = "rating" not in roles or is_amount(table.label(roles["rating"]))
    stated = dataset.model_dump(mode="json", exclude_unset=True, exclude={"path", "columns"})
    threshold = stated.pop("threshold", 0 if counts else _threshold(data.ratings.data))
    share = np.mean(data.ratings.data > threshold)
    place = path if path.is_absolute() else Path(os.path.relpath(path, target.parent))
    lines = [
        f"path: {yaml_text(place.as_posix())}",
        *([columns_line(table, roles)] if dataset.format == "table" else []),
        *(f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in stated.items()),
        f"threshold: {threshold:g}  # Ratings above this are relevant: {share:.0%} of them.",
    ]
    split = _split(dataset) if "timestamp" in roles or dataset.ordered else _RANDOM
    section = "".join(f"  {line}\n" for line in lines)
    return f"seed: 0\n\ndataset:\n{section}\n{split}\n\n{_models_that_fit(data)}"


def _threshold(ratings: np.ndarray) -> float:
    """Three fifths of the scale, as 3 is of five stars. Few counts come that near their largest,
    and all of those are relevant. A scale with negative ratings is centred on 0."""
    threshold = float(np.floor(0.6 * float(ratings.max())))
    is_scale = ratings.min() >= 0 and np.mean(ratings > threshold) >= 0.15
    return threshold if is_scale and ratings.max() <= 100 else 0


def _split(dataset: Dataset) -> str:
    """One cut in time, if enough users stand on both sides of it; or else one for each user."""
    try:
        with quietly():
            data = load(dataset, Splitting(method="temporal"), Cache()).whole
    except InputError as error:
        log.warning(f"The split is random, since the times cannot be used. {error}")
        return _RANDOM
    assert data is not None and data.times is not None
    users, times = data.ratings.row_indices(), data.times
    later = times > np.quantile(times, 1 - TEST_FRACTION)
    if later.mean() < TEST_FRACTION / 4:
        return f"{_RANDOM}  # The times are too alike to split by."
    on_both_sides = len(np.intersect1d(users[later], users[~later]))
    if not dataset.ordered and on_both_sides >= min(ENOUGH_USERS, data.shape[0] / 2):
        return f"split: {{method: temporal, test_fraction: {TEST_FRACTION}}}"
    return "split: {method: leave-last-out, n: 1}  # Each user's last item is tested."


def _models_that_fit(data: Interactions) -> str:
    """The template from `evaluation` on, in which a model that is too large is a comment."""
    template = shipped_configs()["own-data"].read_text(encoding="utf-8")
    size, kinds = Size(*data.shape, len(data), depth=10), {kind.name: kind for kind in BUILT_IN}

    def if_it_fits(line: re.Match[str]) -> str:
        peak = peak_memory([kinds[line["model"]]()], size)
        try:
            memory.require(peak, line["label"], "It is left out.")
        except InputError as error:
            log.warning(str(error))
            return f"  # {line['label']} would need about {memory.in_units(peak)} of memory."
        return line[0]

    pattern = r"(?m)^  (?P<label>\w+): \{model: (?P<model>[\w-]+), grid: auto\}$"
    return re.sub(pattern, if_it_fits, template[template.index("evaluation:") :])

"""Sweeping grids and choosing their winners."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from recsys_cli.config.grid import edges
from recsys_cli.config.loader import settings_of
from recsys_cli.data.splits import Split, validation_split
from recsys_cli.engine.runner import Outcome, Runner
from recsys_cli.evaluation.evaluator import Evaluator
from recsys_cli.experiment.study import Study
from recsys_cli.kernels.ranking import Lists
from recsys_cli.results.recorder import Recorder
from recsys_cli.results.storage import ids
from recsys_cli.support.cache import Arrays
from recsys_cli.support.console import progress

PointKey = tuple[str, int]


def tune(study: Study, runner: Runner, recorder: Recorder) -> dict[str, dict[str, Any]]:
    """For each label with a grid: its points, and the number (from 1) of each split's winner."""
    config, part = study.config, study.config.tuning.select_on
    metrics = list(dict.fromkeys([config.tuning_metric, *config.evaluation.metrics]))
    evaluation = config.evaluation.model_copy(update={"metrics": metrics})
    grids = {label: entry.points for label, entry in config.models.items() if entry.points}
    models = {(label, n): p.model for label, points in grids.items() for n, p in enumerate(points)}

    def one_split(numbered: tuple[int, Split]) -> Iterator[tuple[int, pa.Array, Outcome[PointKey]]]:
        number, split = numbered
        if part == "validation":
            fraction = config.tuning.validation_fraction
            split = validation_split(split, config.split, fraction, config.seed)
        evaluator = Evaluator(split, config.dataset.threshold, evaluation, config.seed, number)

        def keep(lists: Lists) -> Arrays:
            measured = list(evaluator.measure(evaluator.complete(lists)).values())
            return [np.array([value for value, _ in measured]), np.asarray(measured[0].per_user)]

        users = ids(evaluator.users, split.train.user_ids)
        for outcome in runner.run(
            models, evaluator.task, lambda key: key[0], keep, evaluator.fingerprint
        ):
            yield number, users, outcome

    values = {label: np.empty((study.data.count, len(points))) for label, points in grids.items()}
    outcomes = runner.executor.overlap(one_split, study.splits(again=True))
    for number, users, outcome in progress(outcomes, "Tuning", study.data.count * len(models)):
        (label, n), (means, per_user) = outcome.key, outcome.arrays
        values[label][number - 1, n] = means[0]
        keys = {"model": label, "split": number, "part": part, "point": n + 1}
        with study.timed("write"):
            parameters = grids[label][n].values
            recorder.add_point(
                keys, parameters, dict(zip(metrics, means.tolist())), users, per_user
            )

    chosen = {}
    for label, points in grids.items():
        # Rounded, so that the first of equal points wins whatever the order of their sums.
        table = values[label]
        best = int(table.mean(axis=0).round(12).argmax())
        winners = (
            table.round(12).argmax(axis=1).tolist() if part == "validation" else [best] * len(table)
        )
        at_edge = [key for n in (best, *winners) for key in edges(points[n], points)]
        chosen[label] = {
            "points": [point.values for point in points],
            "winners": [n + 1 for n in winners],
            "best": best + 1,
            "value": float(table[:, best].mean()),
            "settings": settings_of(points[best].model),
            "edges": list(dict.fromkeys(at_edge)),
        }
    return chosen

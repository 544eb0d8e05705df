"""Significance tests within and across result folders."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from recsys_cli.config.grid import describe
from recsys_cli.evaluation.settings import standard_metric
from recsys_cli.results import observations
from recsys_cli.results.folder import Results
from recsys_cli.results.significance import CORRECTIONS, TESTS, paired_tests
from recsys_cli.support.errors import InputError, suggest

MAX_PAIRS = 50_000
ByMetric = dict[str, dict[str, np.ndarray]]


def conditions(manifest: dict[str, Any]) -> dict[str, Any]:
    """What must be the same for two runs to be compared."""
    config = manifest["config"]
    return {
        "data": manifest["data"]["hash"],
        "split": [split["hash"] for split in manifest["splits"]],
        "dataset.threshold": config["dataset"]["threshold"],
        **{
            f"evaluation.{key}": config["evaluation"][key]
            for key in ("candidates", "users", "gain")
        },
    }


def _refuse_differences(a: Results, b: Results) -> None:
    ours, theirs = conditions(a.manifest), conditions(b.manifest)
    for key in ours:
        if ours[key] != theirs[key]:
            shown = [ours[key], theirs[key]]
            if key == "data":
                shown = [
                    f"{r.manifest['data']['size']}, hash {h[:8]}" for r, h in zip((a, b), shown)
                ]
            elif key == "split":
                shown = [f"{describe(r.config['split'])}, seed {r.config['seed']}" for r in (a, b)]
            raise InputError(
                f"{a.folder} and {b.folder} cannot be compared: their {key} differs "
                f"({shown[0]} against {shown[1]}). Run both with the same data, split and protocol."
            )


def compare_results(
    folders: Sequence[Results],
    metrics: Sequence[str],
    baseline: str | None,
    tests: Sequence[str],
    correction: str,
    alpha: float,
    within: str | None,
) -> pd.DataFrame:
    for value, options in [(correction, CORRECTIONS), *((test, TESTS) for test in tests)]:
        if value not in options:
            raise InputError(
                f"`{value}` is not a known test or correction. {suggest(value, options)}"
            )
    if not 0 < alpha < 1:
        raise InputError(f"alpha is {alpha}, but must lie between 0 and 1.")
    try:
        metrics = [standard_metric(metric) for metric in metrics]
    except ValueError as error:
        raise InputError(f"--metric {error}") from None
    for other in folders[1:]:
        _refuse_differences(folders[0], other)
    values = _of_models(folders) if within is None else _of_points(folders, within)
    for metric in metrics:
        if metric not in values:
            raise InputError(
                f"There are no per-user values of {metric} here. Choose from: {', '.join(values)}."
            )
    values = {metric: values[metric] for metric in metrics or values}
    labels = list(dict.fromkeys(label for by_label in values.values() for label in by_label))
    if len(labels) < 2:
        raise InputError("A comparison needs two models with a per-user metric in common.")
    if baseline is not None and baseline not in labels:
        named = [label for label in labels if label.endswith(f":{baseline}")]
        if not named:
            raise InputError(f"No model is labelled `{baseline}`. {suggest(baseline, labels)}")
        baseline = named[0]
    if baseline is None and len(labels) * (len(labels) - 1) / 2 > MAX_PAIRS:
        raise InputError(f"{len(labels):,} models make over {MAX_PAIRS:,} pairs. Use --baseline.")
    table = paired_tests(
        values, baseline, list(dict.fromkeys(tests)), correction, alpha, folders[0].config["seed"]
    )
    on_validation = within is not None and not folders[0].selected_on_test
    if on_validation:
        return table.assign(part="validation")
    return table.assign(selected_on="test") if any(r.selected_on_test for r in folders) else table


def _of_models(folders: Sequence[Results]) -> ByMetric:
    """A label that several folders use is prefixed with its folder."""
    measured = [results.config["evaluation"]["metrics"] for results in folders]
    metrics = [metric for metric in measured[0] if all(metric in others for others in measured)]
    uses = Counter(label for results in folders for label in results.labels)
    names = [results.folder.resolve().name for results in folders]
    if len(set(names)) < len(names):
        names = [str(results.folder) for results in folders]
    if len(set(names)) < len(names):
        names = [f"{name}#{n}" for n, name in enumerate(names, 1)]
    found = [observations.of_models(results, metrics) for results in folders]
    user_ids = max((one.user_ids for one in found), key=len)
    values: ByMetric = {}
    for results, name, one in zip(folders, names, found):
        rows = observations.aligned(one, user_ids).values
        for metric in metrics:
            for label in results.labels:
                if (metric, label) in rows:
                    shown = f"{name}:{label}" if uses[label] > 1 else label
                    values.setdefault(metric, {})[shown] = rows[metric, label]
    return values


def _of_points(folders: Sequence[Results], label: str) -> ByMetric:
    results, grids = folders[0], folders[0].manifest.get("grids")
    if len(folders) > 1 or not grids:
        raise InputError("--within needs one folder, written by `recsys grid-search`.")
    if label not in grids:
        raise InputError(f"`{label}` has no grid in {results.folder}. {suggest(label, grids)}")
    rows = observations.of_grid(results, label).values
    points = enumerate(grids[label]["points"], 1)
    return {results.config["tuning"]["metric"]: {describe(point): rows[n] for n, point in points}}

"""Significance tests within and across result folders."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from recsys_cli.config.grid import describe
from recsys_cli.evaluation.settings import standard_metric
from recsys_cli.results import observations
from recsys_cli.results.comparability import difference
from recsys_cli.results.folder import Results
from recsys_cli.results.observations import SplitValues
from recsys_cli.results.significance import COLUMNS, CORRECTIONS, TESTS, paired_tests
from recsys_cli.results.storage import Row
from recsys_cli.support.console import log
from recsys_cli.support.errors import InputError, require_labels, suggest

if TYPE_CHECKING:
    import pandas as pd

MAX_PAIRS = 50_000


class Family(NamedTuple):
    """The models or points that are tested against each other on one metric."""

    metric: str
    values: dict[str, list[SplitValues]]
    marks: Row
    """Further columns for its rows."""


def compare_results(
    folders: Sequence[Results],
    metrics: Sequence[str],
    baseline: str | None,
    tests: Sequence[str],
    correction: str,
    alpha: float,
    within: str | None,
) -> "pd.DataFrame":
    import pandas as pd

    for value, options in [(correction, [*CORRECTIONS]), *((test, [*TESTS]) for test in tests)]:
        if value not in options:
            hint = suggest(value, options)
            raise InputError(f"`{value}` is not a known test or correction. {hint}")
    if not 0 < alpha < 1:
        raise InputError(f"alpha is {alpha}, but must lie between 0 and 1.")
    for one in folders:
        if not isinstance(one, Results):
            inside = ", ".join(str(results.folder) for results in one.conditions.values())
            raise InputError(f"{one.folder} holds several conditions. Name one of them: {inside}.")
    for other in folders[1:]:
        if found := difference(folders[0].record, other.record):
            raise InputError(
                f"{folders[0].folder} and {other.folder} cannot be compared: their {found}. "
                "Run both with the same data, split and protocol."
            )
    for one in folders:
        if one.record.outdated:
            log.warning(f"{one.folder}: {one.record.outdated}")
    families = _of_models(folders) if within is None else _of_points(folders, within)
    if metrics:
        known = [family.metric for family in families]
        chosen = choose_metrics(metrics, known, "per-user values")
        families = [family for metric in chosen for family in families if family.metric == metric]
    labels = list(dict.fromkeys(label for family in families for label in family.values))
    if len(labels) < 2:
        raise InputError("A comparison needs two models with a per-user metric in common.")
    if baseline is None:
        if len(labels) * (len(labels) - 1) / 2 > MAX_PAIRS:
            raise InputError(
                f"{len(labels):,} models make over {MAX_PAIRS:,} pairs. Use --baseline."
            )
    elif baseline not in labels:
        baseline = next((label for label in labels if label.endswith(f":{baseline}")), baseline)
        require_labels([baseline], labels)
    how = baseline, list(dict.fromkeys(tests)), correction, alpha, folders[0].record.config.seed
    rows = [
        row | family.marks
        for family in families
        for row in paired_tests(family.metric, observations.paired(family.values), *how)
    ]
    return pd.DataFrame(rows, columns=[*COLUMNS, *families[0].marks])


def choose_metrics(asked: Sequence[str], known: Sequence[str], what: str = "values") -> list[str]:
    """The known metrics that a user means, in any letter case or under another usual name."""
    by_lower, chosen = {metric.lower(): metric for metric in known}, []
    for text in asked:
        try:
            name = standard_metric(text)
        except ValueError:  # It may still be a plug-in's metric.
            name = text
        if name.lower() not in by_lower:
            options = ", ".join(by_lower.values())
            raise InputError(f"There are no {what} of {name} here. Choose from: {options}.")
        chosen.append(by_lower[name.lower()])
    return list(dict.fromkeys(chosen))


def values_of_models(
    folders: Sequence[Results], names: Sequence[dict[str, str]]
) -> dict[str, dict[str, list[SplitValues]]]:
    """By metric and model, for the metrics that all folders have.

    `names` says for each folder which labels to take, and what to call them.
    """
    metrics = [m for m in folders[0].record.metrics if all(m in r.record.metrics for r in folders)]
    pieces = (observations.model_pieces(one, metrics, name) for one, name in zip(folders, names))
    found = observations.collect(chain.from_iterable(pieces)).splits
    shown = [name for by_label in names for name in by_label.values()]
    values = {m: {name: found[m, name] for name in shown if (m, name) in found} for m in metrics}
    return {metric: by_name for metric, by_name in values.items() if by_name}


def folder_titles(folders: Sequence[Results]) -> list[str]:
    """The shortest distinct names for the folders."""
    for names in ([r.folder.resolve().name for r in folders], [str(r.folder) for r in folders]):
        if len(set(names)) == len(names):
            return names
    return [f"{results.folder.name}#{n}" for n, results in enumerate(folders, 1)]


def _of_models(folders: Sequence[Results]) -> list[Family]:
    """A label that several folders use is prefixed with its folder."""
    uses = Counter(label for results in folders for label in results.labels)
    names = [
        {label: f"{title}:{label}" if uses[label] > 1 else label for label in results.labels}
        for results, title in zip(folders, folder_titles(folders))
    ]
    marks = {"selected_on": "test"} if any(r.selected_on_test for r in folders) else {}
    return [Family(*entry, marks) for entry in values_of_models(folders, names).items()]


def _of_points(folders: Sequence[Results], label: str) -> list[Family]:
    """If the splits tried different points, each split's points are a family of their own."""
    results, grids = folders[0], folders[0].record.grids
    if len(folders) > 1 or not grids:
        raise InputError("--within needs one folder, written by `recsys grid-search`.")
    if label not in grids:
        raise InputError(f"`{label}` has no grid in {results.folder}. {suggest(label, grids)}")
    found = observations.of_grid(results, label).splits
    values = {describe(p): found[n] for n, p in enumerate(grids[label].points, 1) if n in found}
    metric, count = results.record.config.tuning["metric"], len(results.record.splits)
    marks: Row = {"selected_on": "test"} if results.selected_on_test else {"part": "validation"}
    if all(len(splits) == count for splits in values.values()):
        return [Family(metric, values, marks)]
    families = [Family(metric, {}, marks | {"split": n}) for n in range(1, count + 1)]
    for point, splits in values.items():
        for one in splits:
            families[one.split - 1].values[point] = [one]
    return families

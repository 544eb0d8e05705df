"""Metric bars, and accuracy by the size of the profile."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from recsys_cli.evaluation.settings import is_accuracy
from recsys_cli.results import observations
from recsys_cli.results.escape import file_name
from recsys_cli.results.figures.style import Plot, legend, line, panels, wrapped
from recsys_cli.results.folder import Results

BIN = 50
MAX_BINS = 20
_KINDS: dict[str, dict[str, Any]] = {
    "Heuristic kNN": {"facecolor": "#a6d3f0"},
    "Probabilistic kNN": {"facecolor": "#0072B2"},
    "Other": {"facecolor": "#f2f2f2", "hatch": "////"},
}


def plots(results: Results) -> Iterator[Plot]:
    metrics = results.config["evaluation"]["metrics"]
    for metric in metrics:
        yield _bars(results, metric)
    accuracies = sorted(
        filter(is_accuracy, metrics), key=lambda metric: not metric.startswith("P@")
    )
    for metric in accuracies[:1]:
        found = observations.of_models(results, [metric])
        figure, (axes,) = panels()
        rows = {label: found.values[metric, label] for label in results.labels}
        legend(figure, by_profile_size(axes, results, found, rows))
        axes.set_ylabel(metric)
        yield Plot(
            "profile-size", f"{metric} by the number of training ratings, in bins of {BIN}.", figure
        )


def _kind(settings: dict[str, Any]) -> str:
    if not settings["model"].endswith("-knn"):
        return "Other"
    return "Probabilistic kNN" if settings.get("similarity") == "probabilistic" else "Heuristic kNN"


def _bars(results: Results, metric: str) -> Plot:
    """The variants of one kind of kNN stand side by side."""
    models = results.config["models"]
    groups: dict[object, list[str]] = {}
    for label, settings in models.items():
        key = (
            label if _kind(settings) == "Other" else (settings["model"], settings.get("normalized"))
        )
        groups.setdefault(key, []).append(label)
    labels = [label for group in groups.values() for label in group]
    gaps = np.repeat(np.arange(len(groups)), [len(group) for group in groups.values()])
    x = np.arange(len(labels)) + 0.45 * gaps
    table = results.metrics[results.metrics.metric == metric].set_index("model").loc[labels]
    slanted = max(map(len, labels)) * len(labels) > 60
    figure, (axes,) = panels(height=3.6 if slanted else 2.9)
    for place, label in zip(x, labels):
        look = _KINDS[_kind(models[label])]
        axes.bar(place, table.value[label], 1, edgecolor="#444444", linewidth=0.6, **look)
    axes.errorbar(
        x, table.value, table.ci_high - table.value, fmt="none", ecolor="black", capsize=2.5, lw=1
    )
    kinds = {_kind(settings) for settings in models.values()}
    handles: dict[str, Any] = {
        k: Patch(edgecolor="#444444", **v) for k, v in _KINDS.items() if k in kinds
    }
    published = [results.config["reference"].get(label, {}).get(metric, np.nan) for label in labels]
    if not np.isnan(published).all():
        look = {"color": "#E69F00", "markeredgecolor": "black", "markeredgewidth": 0.6}
        (handles["Published"],) = axes.plot(x + 0.3, published, "D", markersize=4.5, **look)
    slant: dict[str, Any] = (
        {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    )
    axes.set_xticks(x, [wrapped(label, 30) for label in labels], fontsize=8, **slant)
    axes.set_ylabel(metric)
    axes.grid(axis="y")
    if len(handles) > 1:
        figure.legend(handles.values(), handles, loc="outside upper center", ncols=4)
    intervals = ", with 95% intervals over users" if table.ci_low.notna().any() else ""
    return Plot(f"metric-{file_name(metric.replace('@', '-at-'))}", f"{metric}{intervals}.", figure)


def by_profile_size(
    axes: Axes, results: Results, found: observations.Observations, rows: Mapping[str, np.ndarray]
) -> dict[str, Any]:
    """Draw a line for each of `rows`, and return them for a legend."""
    sizes = results.users.groupby("user")["ratings"].mean().reindex(found.user_ids.to_pandas())
    bins = np.minimum(sizes.to_numpy() // BIN, MAX_BINS)
    handles = {}
    for n, (label, values) in enumerate(rows.items()):
        means = pd.Series(values).groupby(bins).mean()
        (handles[label],) = axes.plot((means.index + 0.5) * BIN, means, **line(n))
    pooled = f" (last bin: {BIN * MAX_BINS:,} or more)" if (bins == MAX_BINS).any() else ""
    axes.set(xlabel=f"Ratings in the profile{pooled}", xlim=(0, (np.nanmax(bins) + 1) * BIN))
    axes.set_ylim(0, 1.03 * axes.get_ylim()[1])
    axes.grid()
    return handles

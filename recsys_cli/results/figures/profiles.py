"""Accuracy by the size of the user's profile."""

from collections.abc import Hashable, Iterator

import numpy as np
import pyarrow.compute as pc

from recsys_cli.results import observations
from recsys_cli.results.figures.accuracy import INTERVALS, grouped_bars
from recsys_cli.results.figures.chart import Chart, Panel
from recsys_cli.results.figures.searches import Search, axis_name, per_user, searches_of
from recsys_cli.results.figures.sources import Source, by_metric, estimates
from recsys_cli.results.observations import PerUser, SplitValues
from recsys_cli.results.storage import Row

BINS = 4
MAX_LINES = 5
_SIZE = "Ratings per user"
_BINNED = "Bins hold about equally many users, whose number is n."


def by_profile_size(source: Source, found: PerUser) -> dict[Hashable, list[Row]]:
    """For each key of `found`, an estimate in each bin. Empty if all sizes fall in one bin.

    The bins are cut at quantiles of each user's mean size over splits.
    """
    pieces = source.results.pieces("users.parquet", ["split", "user", "ratings"])
    profiles = observations.collect((0, p.rename_columns({"ratings": "value"})) for p in pieces)
    places = pc.index_in(found.user_ids, profiles.user_ids).fill_null(-1).to_numpy()
    sizes = np.append(profiles.values[0].round(), np.nan)[places]
    # A user of the validation part need not be evaluated on the test part, and then has no size.
    if not len(known := sizes[~np.isnan(sizes)].astype(int)):
        return {}
    tops = np.unique(np.quantile(known, np.arange(1, BINS + 1) / BINS, method="lower"))
    if len(tops) < 2:
        return {}
    bottoms = [known.min(), *(known[known > top].min() for top in tops[:-1])]
    names = [f"{a:,}–{b:,}" if a < b else f"{a:,}" for a, b in zip(bottoms, tops)]
    bins = np.searchsorted(tops, sizes)

    def rows(splits: list[SplitValues]) -> Iterator[Row]:
        for number, name in enumerate(names):
            parts = [
                SplitValues(one.split, one.users[inside], one.values[inside])
                for one in splits
                if (inside := bins[one.users] == number).any()
            ]
            if parts:
                yield {"group": name, **observations.estimate(parts)._asdict()}

    return {key: list(rows(splits)) for key, splits in found.splits.items()}


def profile_charts(sources: list[Source]) -> Iterator[Chart]:
    """The first metric of which more is better and that has a value for each user."""
    for metric, measured in by_metric(sources).items():
        panels = []
        for source in measured:
            if source.record.directions.get(metric) != 1:
                continue
            names: dict[str, str] = {label: label for label in source.labels}
            found = observations.collect(observations.model_pieces(source.results, [metric], names))
            if found.splits and (binned := by_profile_size(source, found)):
                rows = [r | {"model": k} for k in names for r in binned.get((metric, k), [])]
                panels.append(grouped_bars(source, metric, rows, _SIZE, counted=True))
        if panels:
            caption = f"{metric} by the number of training ratings, {INTERVALS}. {_BINNED}"
            yield Chart("profile-size", caption, panels, narrowest=3, legend="each")
            return


def smoothing_charts(sources: list[Source]) -> Iterator[Chart]:
    """Figure 2 of Valcarce, Parapar and Barreiro (2015), with a panel for each model."""
    panels = []
    for source in sources:
        lines = [
            (search, key, points)
            for search in searches_of(source)
            for key in source.model(search.label).smoothing
            if len(points := _amounts(search, key)) > 1
        ]
        wanted = {(search.label, point) for search, _, points in lines for point in points}
        if not wanted or not (binned := by_profile_size(source, per_user(source, wanted))):
            continue
        own = [_smoothing_panel(source, *line, binned) for line in lines]
        top = max(np.nanmax(series.y) for panel in own for series in panel.series)
        for panel in own:
            panel.y_range = 0, 1.1 * top or 1
        panels += own
    if panels:
        caption = (
            "Accuracy by the number of training ratings as the smoothing varies, with the other "
            f"parameters as selected, and {INTERVALS}. {_BINNED}"
        )
        yield Chart("profile-size-smoothing", caption, panels, 3, narrowest=2.2, legend="each")


def _amounts(search: Search, key: str) -> list[int]:
    """A few points that differ from the selected one only in `key`, from its least to its most."""
    points = search.record.points
    best = points[search.record.best - 1]
    alike = [n for n, p in enumerate(points, 1) if key in p and p | {key: 0} == best | {key: 0}]
    alike = [n for n in alike if n in search.values and isinstance(points[n - 1][key], int | float)]
    alike.sort(key=lambda number: points[number - 1][key])
    places = np.linspace(0, len(alike) - 1, min(len(alike), MAX_LINES))
    return [alike[round(place)] for place in places]


def _smoothing_panel(
    source: Source, search: Search, key: str, points: list[int], binned: dict[Hashable, list[Row]]
) -> Panel:
    groups = {row["group"]: row["users"] for row in binned[search.label, points[0]]}
    names = {group: f"{group}\nn\xa0=\xa0{users:,}" for group, users in groups.items()}
    series = []
    for look, (point, shade) in enumerate(zip(points, np.linspace(0, 1, len(points)))):
        name = f"{axis_name(source, search.label, key)} = {search.record.points[point - 1][key]:g}"
        rows = [row for row in binned[search.label, point] if row["group"] in names]
        x = [names[row["group"]] for row in rows]
        series.append(estimates(name, "line", x, rows, look=look, shade=shade))
    bins = list(names.values())
    return Panel(series, _SIZE, search.y_name, source.condition, search.label, categories=bins)

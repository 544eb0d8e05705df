"""What figures need to know of a search, and its best value against the number of trials."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from recsys_cli.results import observations
from recsys_cli.results.figures.chart import Chart, Label, Panel, Series
from recsys_cli.results.figures.sources import Source
from recsys_cli.results.manifest import GridRecord
from recsys_cli.results.maths import SYMBOLS


@dataclass(frozen=True)
class Search:
    label: Label
    record: GridRecord
    values: dict[int, dict[int, float]]
    """By point and split, the tuning metric on the part that selected."""
    sign: int
    """1 if more is better, and -1 if less is."""
    y_name: str

    def merit(self, point: int) -> float:
        """Higher for better points: the mean over the splits that tried it, times `sign`."""
        return self.sign * fmean(self.values[point].values())


def searches_of(source: Source) -> list[Search]:
    record = source.record
    if not (labels := [label for label in source.labels if label in record.grids]):
        return []
    metric = record.config.tuning["metric"]
    values: dict[str, dict[int, dict[int, float]]] = defaultdict(lambda: defaultdict(dict))
    for row in source.grid:
        if row["metric"] == metric and np.isfinite(row["value"]):
            values[row["model"]][row["point"]][row["split"]] = row["value"]
    sign, y_name = record.directions.get(metric) or 1, f"{metric} on {record.selected_on}"
    return [Search(k, record.grids[k], dict(values[k]), sign, y_name) for k in labels if values[k]]


def axis_name(source: Source, label: str, parameter: str) -> str:
    """The model's symbol for the parameter, or the Greek letter that its name spells."""
    letter = SYMBOLS.get(parameter, "")
    return source.model(label).symbols.get(parameter, letter if letter.isalpha() else parameter)


def per_user(source: Source, points: Collection[tuple[str, int]]) -> observations.PerUser:
    """The tuning metric for each user at these points, keyed by (label, point)."""
    keyed = observations.keyed_by(source.results.pieces("grid_per_user.parquet"), "model", "point")
    return observations.collect((key, piece) for key, piece in keyed if key in points)


def best_so_far_charts(sources: list[Source]) -> Iterator[Chart]:
    panels = []
    for source in sources:
        if searches := [search for search in searches_of(source) if search.record.trials]:
            series = [_best_so_far(search, source.looks[search.label]) for search in searches]
            panels.append(Panel(series, "Trials", searches[0].y_name, source.condition))
    if panels:
        caption = (
            "The best value that each search had found after so many trials, averaged over "
            "splits. A curve that still improves at its end would gain from more trials."
        )
        yield Chart("best-so-far", caption, panels, columns=3, narrowest=2.2)


def _best_so_far(search: Search, look: int) -> Series:
    count = max(map(len, search.record.trials))
    merits = np.full((len(search.record.trials), count), np.nan)
    for split, trials in enumerate(search.record.trials, 1):
        for number, points in enumerate(trials):
            values = [search.values.get(point, {}).get(split, np.nan) for point in points]
            merits[split - 1, number] = np.fmax.reduce(search.sign * np.array([np.nan, *values]))
    best = search.sign * np.fmax.accumulate(merits, axis=1).mean(axis=0)
    return Series(search.label, "steps", np.arange(1, count + 1), best, look=look)

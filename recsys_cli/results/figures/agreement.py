"""Whether conditions put the models in the same order."""

from collections.abc import Iterator

import numpy as np

from recsys_cli.results.agreement import agreement
from recsys_cli.results.figures.accuracy import metric_names
from recsys_cli.results.figures.chart import Chart, Panel, Series
from recsys_cli.results.figures.sources import Source, by_condition, by_metric


def order_charts(sources: list[Source]) -> Iterator[Chart]:
    """Each model's place in each condition, for the models that all conditions have."""
    measured = by_metric(sources)
    for metric, name in metric_names("agreement", list(measured)).items():
        conditions, first = by_condition(measured[metric]), measured[metric][0]
        values = [
            {label: row["value"] for source in same for label, row in source.values(metric).items()}
            for same in conditions.values()
        ]
        labels = [k for k in values[0] if all(np.isfinite(of.get(k, np.nan)) for of in values)]
        sign = first.record.directions.get(metric)
        if len(conditions) < 2 or len(labels) < 2 or not sign:
            continue
        table = np.array([[of[label] for of in values] for label in labels])
        merits = (sign * table).round(12)
        places = 1.0 + (merits[None] > merits[:, None]).sum(axis=1)
        series = [
            Series(label, "line", [*conditions], y, look=first.looks[label], details={"value": row})
            for label, y, row in zip(labels, places, table)
        ]
        panel = Panel(series, "", f"Order by {metric}", categories=[*conditions])
        for label, place in zip(labels, places[:, 0]):
            panel.y_ticks.setdefault(place, []).append(label)
        panel.y_range = len(labels) + 0.4, 0.6
        caption = (
            f"The order of the models by {metric} in each condition, with the best at the top. "
            "Lines cross where two models change places, whether or not they differ significantly."
        )
        yield Chart(name, caption, [panel], legend="none")


def tau_charts(sources: list[Source]) -> Iterator[Chart]:
    """Kendall's tau for each pair of conditions, if there are several pairs."""
    runs = {name: [s.results for s in same] for name, same in by_condition(sources).items()}
    if len(runs) < 3:
        return
    rows, panels = agreement(runs), []
    for metric in dict.fromkeys(row["metric"] for row in rows):
        pairs = [row for row in rows if row["metric"] == metric]
        series = []
        for name in dict.fromkeys(row["condition_b"] for row in pairs):
            own = [row for row in pairs if row["condition_b"] == name]
            x, y, reversals = (
                [row[key] for row in own]
                for key in ("condition_a", "kendall_tau", "reversed_pairs")
            )
            series.append(
                Series(name, "cells", x, np.array(y), details={"reversed_pairs": reversals})
            )
        panel = Panel(series, "", "", title=f"Kendall’s τ of {metric}", categories=[*series[-1].x])
        panel.y_ticks = {place: [row.name] for place, row in enumerate(series, 1)}
        panel.y_range = len(series) + 0.5, 0.5
        panels.append(panel)
    if panels:
        caption = (
            "Kendall's tau between the orders of all models in two conditions. An asterisk means "
            "that some pair of models differs significantly in both, in opposite directions."
        )
        narrowest = 1.5 + 0.35 * len(runs)
        yield Chart("agreement-tau", caption, panels, narrowest=narrowest, legend="none")

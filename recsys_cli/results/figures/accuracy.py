"""Bars: each metric, and accuracy by group."""

from collections.abc import Iterator

import numpy as np

from recsys_cli.results.escape import file_names
from recsys_cli.results.figures.chart import Chart, Panel, Series
from recsys_cli.results.figures.sources import Source, by_condition, by_metric, estimates
from recsys_cli.results.storage import Row

INTERVALS = "with 95% intervals over users"
MAX_GROUPS = 24


def metric_names(prefix: str, metrics: list[str]) -> dict[str, str]:
    """By metric, the name of its figure."""
    names = file_names([metric.replace("@", "-at-") for metric in metrics])
    return {metric: f"{prefix}-{names[metric.replace('@', '-at-')]}" for metric in metrics}


def metric_charts(sources: list[Source]) -> Iterator[Chart]:
    """A bar for each model, in the colour of its family, and a panel for each condition."""
    kinds = list(dict.fromkeys(s.model(label).kind for s in sources for label in s.labels))
    measured = by_metric(sources)
    for metric, name in metric_names("metric", list(measured)).items():
        panels = [
            _metric_panel(one, metric, kinds) for one in by_condition(measured[metric]).values()
        ]
        margins = [s.margin for panel in panels for s in panel.series if s.margin is not None]
        has_intervals = not np.isnan(np.concatenate(margins)).all()
        caption = f"{metric}, {INTERVALS}." if has_intervals else f"{metric}."
        yield Chart(name, caption, panels, columns=3, narrowest=2.2)


def _metric_panel(sources: list[Source], metric: str, kinds: list[str]) -> Panel:
    rows = {label: row for source in sources for label, row in source.values(metric).items()}
    kind_of = {label: source.model(label).kind for source in sources for label in source.labels}
    series = []
    for look, kind in enumerate(kinds):
        if labels := [label for label in rows if kind_of[label] == kind]:
            series.append(estimates(kind, "bars", labels, [rows[k] for k in labels], look=look))
    published = {
        label: source.record.config.reference[label][metric]
        for source in sources
        for label in source.labels + source.quoted
        if metric in source.record.config.reference.get(label, {})
    }
    if published:
        series.append(
            Series("Published", "highlight", [*published], np.array([*published.values()]))
        )
    return Panel(series, "", metric, sources[0].condition, categories=list(rows | published))


def group_charts(sources: list[Source]) -> Iterator[Chart]:
    """For groups of users and of items, a figure for each metric."""
    grouped = [(s, s.results.rows("groups.csv")) for s in sources if "groups.csv" in s.record.files]
    for side in ("users", "items"):
        metrics = dict.fromkeys(
            r["metric"] for _, rows in grouped for r in rows if r["side"] == side
        )
        for metric, name in metric_names(f"groups-{side}", list(metrics)).items():
            panels = []
            for source, rows in grouped:
                if chosen := [r for r in rows if (r["side"], r["metric"]) == (side, metric)]:
                    panels.append(grouped_bars(source, metric, chosen, f"Group of {side}"))
            caption = f"{metric} by group of {side}, {INTERVALS}."
            if side == "items":
                caption += " A group counts the users who have a relevant test item in it."
            if any(len(panel.categories) == MAX_GROUPS for panel in panels):
                caption += f" At most the {MAX_GROUPS} largest groups are shown."
            yield Chart(name, caption, panels, narrowest=3, legend="each")


def grouped_bars(source: Source, metric: str, rows: list[Row], group_name: str) -> Panel:
    """A bar for each model and group. The longer of the two lists goes along the axis."""
    users = {row["group"]: row["users"] for row in rows}
    largest = sorted(users, key=users.__getitem__, reverse=True)[:MAX_GROUPS]
    along = len(largest) >= len(source.labels)
    pattern = "{}\nn = {:,}" if along else "{} (n = {:,})"
    names = {group: pattern.format(group, users[group]) for group in users if group in largest}
    cells = {(row["model"], row["group"]): row for row in rows}
    series = []
    if along:
        for label in source.labels:
            groups = [group for group in names if (label, group) in cells]
            x, found = [names[group] for group in groups], [cells[label, g] for g in groups]
            series.append(estimates(label, "bars", x, found, look=source.looks[label]))
        return Panel(series, group_name, metric, source.condition, categories=list(names.values()))
    for (group, name), shade in zip(names.items(), np.linspace(0, 1, len(names))):
        labels = [label for label in source.labels if (label, group) in cells]
        found = [cells[label, group] for label in labels]
        series.append(estimates(name, "bars", labels, found, shade=shade))
    return Panel(series, "", metric, source.condition, group_name, categories=list(source.labels))

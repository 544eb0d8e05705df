"""Bars: each metric, and accuracy by group."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from recsys_cli.results.escape import file_names
from recsys_cli.results.figures.chart import Chart, Panel, Series
from recsys_cli.results.figures.sources import Source, by_condition, by_metric, estimates
from recsys_cli.results.storage import Row

INTERVALS = "with 95% intervals over users"
MAX_GROUPS = 24
_SIDES = {
    "users": "n counts a group's users.",
    "items": "A bar is the part of the value that a group's items earn, so a model's bars add up.",
}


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
    tables = [(s, s.results.rows("groups.csv")) for s in sources if "groups.csv" in s.record.files]
    for side, explanation in _SIDES.items():
        chosen: dict[str, list[tuple[Source, list[Row]]]] = defaultdict(list)
        for source, rows in tables:
            rows = [row for row in rows if row["side"] == side and row["model"] in source.labels]
            for metric in dict.fromkeys(row["metric"] for row in rows):
                chosen[metric].append((source, [row for row in rows if row["metric"] == metric]))
        for metric, name in metric_names(f"groups-{side}", list(chosen)).items():
            panels = [
                grouped_bars(source, metric, rows, f"Group of {side}", counted=side == "users")
                for source, rows in chosen[metric]
            ]
            caption = f"{metric} by group of {side}, {INTERVALS}. {explanation}"
            if any(len({row["group"] for row in rows}) > MAX_GROUPS for _, rows in chosen[metric]):
                caption += f" Only the {MAX_GROUPS} groups that weigh most are shown."
            yield Chart(name, caption, panels, narrowest=3, legend="each")


def grouped_bars(source: Source, metric: str, rows: list[Row], title: str, counted: bool) -> Panel:
    """A bar for each model and group. The longer of the two lists goes along the axis."""
    users = {row["group"]: row["users"] for row in rows}
    heaviest = sorted(rows, key=lambda row: (row["users"], row["value"]), reverse=True)
    shown = list(dict.fromkeys(row["group"] for row in heaviest))[:MAX_GROUPS]
    along = len(shown) >= len(source.labels)
    pattern = "{}" if not counted else "{}\nn\xa0=\xa0{:,}" if along else "{} (n\xa0=\xa0{:,})"
    names = {group: pattern.format(group, users[group]) for group in users if group in shown}
    cells = {(row["model"], row["group"]): row for row in rows}
    series = []
    if along:
        for label in source.labels:
            groups = [group for group in names if (label, group) in cells]
            x, found = [names[group] for group in groups], [cells[label, g] for g in groups]
            series.append(estimates(label, "bars", x, found, look=source.looks[label]))
        return Panel(series, title, metric, source.condition, categories=list(names.values()))
    for (group, name), shade in zip(names.items(), np.linspace(0, 1, len(names))):
        labels = [label for label in source.labels if (label, group) in cells]
        found = [cells[label, group] for label in labels]
        series.append(estimates(name, "bars", labels, found, shade=shade))
    return Panel(series, "", metric, source.condition, title, categories=list(source.labels))

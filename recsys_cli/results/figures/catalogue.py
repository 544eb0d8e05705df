"""All the figures that some result folders allow."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from recsys_cli.results.figures import accuracy, agreement, bias, profiles, searches, sweeps
from recsys_cli.results.figures.chart import Chart
from recsys_cli.results.figures.sources import choose_sources
from recsys_cli.results.tables.notes import ON_TEST, Sources

MAX_CONDITIONS = 24
MAX_MODELS = 48
_OF_TESTED_VALUES = (
    accuracy.metric_charts,
    agreement.order_charts,
    agreement.tau_charts,
    accuracy.group_charts,
    profiles.profile_charts,
)
_OTHERS = (
    searches.best_so_far_charts,
    sweeps.sweep_charts,
    profiles.smoothing_charts,
    bias.exposure_charts,
    bias.data_charts,
)


def charts_of(conditions: Sources, models: Sequence[str] = ()) -> Iterator[Chart]:
    """With several conditions, each figure has panels for all of them."""
    sources = choose_sources(conditions, models)
    notes = ""
    if len(sources) > MAX_CONDITIONS:
        notes += f" Only the first {MAX_CONDITIONS} conditions are shown."
    if any(len(source.labels) > MAX_MODELS for source in sources):
        notes += f" Only the first {MAX_MODELS} models are shown."
    sources = [replace(s, labels=s.labels[:MAX_MODELS]) for s in sources[:MAX_CONDITIONS]]
    for make in (*_OF_TESTED_VALUES, *_OTHERS):
        for chart in make(sources):
            if make in _OF_TESTED_VALUES and any(s.results.selected_on_test for s in sources):
                chart.caption += f" {ON_TEST}"
            chart.caption += notes
            yield chart

"""Recommender experiments from one YAML file. Names load on first use, so start-up stays quick."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from recsys_cli.evaluation.metric import Metric as Metric
    from recsys_cli.evaluation.metric import TopN as TopN
    from recsys_cli.experiment.api import compare as compare
    from recsys_cli.experiment.api import fit as fit
    from recsys_cli.experiment.api import grid_search as grid_search
    from recsys_cli.experiment.api import run as run
    from recsys_cli.experiment.recommending import Recommender as Recommender
    from recsys_cli.models.base import Model as Model
    from recsys_cli.models.base import Seeded as Seeded
    from recsys_cli.models.base import Weighted as Weighted
    from recsys_cli.models.item_weights import ItemWeights as ItemWeights
    from recsys_cli.models.neighbors.knn import nearest_neighbors as nearest_neighbors
    from recsys_cli.models.training import Training as Training
    from recsys_cli.results.folder import Results as Results
    from recsys_cli.results.loading import load_results as load_results
    from recsys_cli.results.overview import Overview as Overview
    from recsys_cli.support.errors import InputError as InputError

_HOMES = {
    "run": "experiment.api",
    "grid_search": "experiment.api",
    "compare": "experiment.api",
    "fit": "experiment.api",
    "Recommender": "experiment.recommending",
    "load_results": "results.loading",
    "Results": "results.folder",
    "Overview": "results.overview",
    "Model": "models.base",
    "Weighted": "models.base",
    "Seeded": "models.base",
    "Training": "models.training",
    "ItemWeights": "models.item_weights",
    "nearest_neighbors": "models.neighbors.knn",
    "Metric": "evaluation.metric",
    "TopN": "evaluation.metric",
    "InputError": "support.errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

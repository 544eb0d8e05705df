"""A model is its parameters and its formula. Fitting it gives something that can be asked."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field

from recsys_cli.data.feedback import Weights
from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.ranking import Lists
from recsys_cli.models.fitted import Fitted
from recsys_cli.models.plugin_scorer import PluginScorer
from recsys_cli.models.training import Training
from recsys_cli.support.errors import InputError
from recsys_cli.support.settings import Settings

NeighborCount = Annotated[int, Field(ge=1)] | Literal["all"]
Amount = Annotated[float, Field(ge=0, le=1e30)]


class Model(Settings):
    """Subclass this, give it a `name` and typed parameters, and write `fit`."""

    name: ClassVar[str]
    family_name: ClassVar[str] = ""
    """What a figure's legend calls models of this sort, if not by their `name`."""
    cache_version: ClassVar[str | int | None] = None
    """A model that is not built in is cached only if it sets this. Change it with the model."""
    search_space: ClassVar[dict[str, Any]] = {}
    """What `grid: auto` stands for, written like a config's `grid`."""
    free_parameters: ClassVar[tuple[str, ...]] = ()
    """Those whose listed values all come from one pass, so that each trial tries them all."""
    symbols: ClassVar[dict[str, str]] = {}
    """By parameter, its name on a figure's axis."""
    smoothing_parameters: ClassVar[tuple[str, ...]] = ()
    """Those that are amounts of smoothing, which share one figure."""

    def fit(self, train: Training) -> Any:
        """Learn from the training part.

        Return a `Fitted`, such as `ItemWeights`, or else whatever the model's own methods
        `score(fitted, users)` and `score_histories(fitted, histories)` need.
        """
        raise InputError(f"Model `{self.name}` lacks a method `fit(self, train)`.")

    def fitted_on(self, train: Training) -> Fitted:
        state = self.fit(train)
        return state if isinstance(state, Fitted) else PluginScorer(self, state)

    def family(self) -> Hashable:
        """Models with equal keys, weights and seeds share one call of `rank_family`."""
        return self.name, repr(self.resolved())

    @classmethod
    def rank_family(cls, models: Sequence[Self], train: Training, query: Query) -> list[Lists]:
        """Each model's lists. An override shares work, and must equal fitting and then ranking."""
        (model,) = models
        return [model.fitted_on(train).rank(query, train.work)]

    def check_new_histories(self) -> None:
        """Raise InputError if the model cannot rank for users that it was not fitted on."""

    def check_splits(self, count: int) -> None:
        """Raise InputError if the model cannot serve this many splits."""

    def inputs(self, split: int) -> object:
        """What the lists depend on, besides the parameters and the task."""
        return None

    def working_memory(self, users: int, items: int, ratings: int) -> float:
        """About how many bytes the model needs beside the data."""
        return 0

    @classmethod
    def family_memory(cls, models: Sequence[Self], users: int, items: int, ratings: int) -> float:
        """The same for one call of `rank_family`."""
        return max(model.working_memory(users, items, ratings) for model in models)


class Weighted(Model):
    """A model whose training data and histories arrive under the weights that it chooses."""

    weights: Weights = "graded"
    """What the model sees of r = max(rating - threshold, 0): r, 1 where r > 0, or ln(1 + r)."""


class Binary(Weighted):
    """A model that its paper defines on binary data."""

    weights: Weights = "binary"
    """What the model sees of r = max(rating - threshold, 0): r, 1 where r > 0, or ln(1 + r)."""


class Seeded(Model):
    """A model whose `train.seed` can be set apart from the split's."""

    seed: Annotated[int, Field(ge=0)] | None = None
    """Decides the model's random choices. Default: the experiment's seed."""


def weights_for(model: Model) -> Weights:
    return model.weights if isinstance(model, Weighted) else "graded"


def own_seed(model: Model) -> int | None:
    return model.seed if isinstance(model, Seeded) else None


def training_for(model: Model, train: Training) -> Training:
    """The training part as this model sees it."""
    seed = own_seed(model)
    feedback = train.feedback.weighted(weights_for(model))
    return replace(train, feedback=feedback, seed=train.seed if seed is None else seed)

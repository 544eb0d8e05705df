"""A model is its parameters and its formula."""

import sys
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from recsys_cli.kernels.ranking import Candidates, Lists, rank_rows
from recsys_cli.models.training import Request, Training, blocks_of, joined
from recsys_cli.support.cache import Arrays
from recsys_cli.support.digest import digest
from recsys_cli.support.errors import InputError
from recsys_cli.support.settings import Settings

SCORES_AT_ONCE = 2_000_000

NeighborCount = Annotated[int, Field(ge=1)] | Literal["all"]
Amount = Annotated[float, Field(ge=0, le=1e30)]


class Model(Settings):
    """Subclass this, give it a `name` and typed parameters, and write `fit` and `score`."""

    name: ClassVar[str]
    source_version: ClassVar[str | None] = ""
    """A hash of the files that define the class. None, and so never cached, for a class made in a
    notebook or inside a function."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        file = Path(getattr(sys.modules.get(cls.__module__), "__file__", None) or "")
        known = cls.source_version is not None and file.is_file() and "<" not in cls.__qualname__
        cls.source_version = digest(cls.source_version, file.read_bytes()) if known else None

    def fit(self, train: Training) -> Any:
        """Learn from the training part, and return whatever `score` needs."""
        raise InputError(f"Model `{self.name}` lacks a method `fit(self, train)`.")

    def score(self, fitted: Any, users: np.ndarray) -> Any:
        """An array of len(users) x items. -inf means "do not recommend". Runs on many threads."""
        raise InputError(f"Model `{self.name}` lacks a method `score(self, fitted, users)`.")

    def family(self) -> Hashable:
        """Models with equal keys share one call of `rank`."""
        return self.name, repr(self.resolved())

    @classmethod
    def rank(cls, models: Sequence[Self], train: Training, request: Request) -> list[Lists]:
        """The lists of each model of one family. Override this to share work between settings."""
        (model,) = models
        users, candidates, n, _ = request
        blocks = blocks_of(users, len(candidates.common))
        shared = model, model.fit(train), candidates, n
        return joined(train.work.map(_rank_block, blocks, *shared, title="scoring"))

    def inputs(self, split: int) -> object:
        """What the lists depend on, besides the parameters, the data and the class's source."""
        return None

    def working_memory(self, users: int, items: int, ratings: int) -> float:
        """About how many bytes the model needs beside the data."""
        return 0

    def check_splits(self, count: int) -> None:
        """Raise InputError if the model cannot serve this many splits."""


def _rank_block(
    users: np.ndarray, model: Model, fitted: Any, candidates: Candidates, n: int
) -> Arrays:
    items = len(candidates.common)
    batches = np.array_split(users, min(len(users), len(users) * items // SCORES_AT_ONCE + 1))
    ranked = [
        rank_rows(
            _checked(model.score(fitted, batch.copy()), model, batch, items), batch, candidates, n
        )
        for batch in batches
    ]
    return [np.concatenate(field)[None] for field in zip(*ranked)]


def _checked(scores: Any, model: Model, users: np.ndarray, items: int) -> np.ndarray:
    scores = np.asarray(scores.toarray() if hasattr(scores, "toarray") else scores)
    if scores.shape != (len(users), items) or scores.dtype.kind not in "fiub":
        raise InputError(
            f"Model `{model.name}`: `score` returned {scores.dtype} of shape {scores.shape}. "
            f"It must return numbers of shape {(len(users), items)}: a row for each of `users` and "
            "a column for each item."
        )
    if not scores.max() < np.inf:
        raise InputError(
            f"Model `{model.name}`: `score` returned NaN or +inf. Look for a division by zero, for "
            "a user or item without training ratings. Use -inf for an item not to recommend."
        )
    return np.require(scores, np.float32 if scores.dtype == np.float32 else np.float64, ["C", "W"])

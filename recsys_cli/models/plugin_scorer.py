"""The fitted state of a user's model that scores with methods of its own."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.sparse import Csr
from recsys_cli.models.fitted import RowScorer
from recsys_cli.support.errors import InputError


@dataclass(frozen=True)
class PluginScorer(RowScorer):
    model: Any
    state: Any
    """Whatever the model's `fit` returned."""

    def scores(self, histories: Csr, users: NDArray[np.int64] | None) -> NDArray[np.floating]:
        model = self.model
        if users is not None and hasattr(model, "score"):
            return self._checked("score", model.score(self.state, users), histories)
        if hasattr(model, "score_histories"):
            scores = model.score_histories(self.state, histories.to_scipy())
            return self._checked("score_histories", scores, histories)
        if users is not None:
            raise InputError(f"Model `{model.name}` lacks a method `score(self, fitted, users)`.")
        raise InputError(
            f"Model `{model.name}` can score only users that it was fitted on. For new "
            "histories, give it a method `score_histories(self, fitted, histories)`."
        )

    def _checked(self, method: str, scores: Any, histories: Csr) -> NDArray[np.floating]:
        scores = np.asarray(scores.toarray() if hasattr(scores, "toarray") else scores)
        source = f"Model `{self.model.name}`: `{method}`"
        shape = histories.height, histories.width
        if scores.shape != shape or scores.dtype.kind not in "fiub":
            raise InputError(
                f"{source} returned {scores.dtype} of shape {scores.shape}. It must return "
                f"numbers of shape {shape}: a row for each user and a column for each item."
            )
        if not scores.max() < np.inf:
            raise InputError(
                f"{source} returned NaN or +inf. Look for a division by zero, for a user or item "
                "without training ratings. Use -inf for an item not to recommend."
            )
        kind = np.float32 if scores.dtype == np.float32 else np.float64
        return np.require(scores, kind, ["C", "W"])

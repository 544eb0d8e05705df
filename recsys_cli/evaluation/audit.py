"""How far a model is just popularity."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from recsys_cli.evaluation.bias import blocks
from recsys_cli.evaluation.completion import rank_by, shared_places
from recsys_cli.evaluation.evaluator import Evaluator
from recsys_cli.evaluation.settings import leading_metric, name_and_cutoff
from recsys_cli.kernels.ranking import NO_ITEM, Lists


class Audit:
    """Compares lists with those of popularity and of average rating, on the leading metric.

    Both are given as one score for each item.
    """

    def __init__(
        self, evaluator: Evaluator, popular: NDArray[np.float64], average: NDArray[np.float64]
    ) -> None:
        self._evaluator, self.metric = evaluator, leading_metric(evaluator.evaluation.metrics)
        self._n = min(name_and_cutoff(self.metric)[1], evaluator.depth)
        self._baselines = {"pop_overlap": self._items(popular), "avg_overlap": self._items(average)}
        self._pop_value = self._value(self._baselines["pop_overlap"])

    def _items(self, scores: NDArray[np.float64]) -> NDArray[np.int32]:
        """A baseline's completed lists, made block by block so that no scores are kept."""
        evaluator, query = self._evaluator, replace(self._evaluator.task.query, n=self._n)
        items = np.empty((len(query.users), self._n), np.int32)
        for block in blocks(*items.shape):
            users = query.users[block]
            items[block] = evaluator.completion(users, rank_by(scores, users, query)).items
        return items

    def _value(self, items: NDArray[np.int32]) -> float:
        return self._evaluator.measure(Lists(items, np.empty(0)), [self.metric])[self.metric].value

    def of(self, lists: Lists) -> dict[str, object]:
        """An overlap is the share of the model's recommendations that the baseline makes too."""
        items, width = lists.items[:, : self._n], self._evaluator.split.train.shape[1]
        parts = blocks(*items.shape)
        total = sum(np.count_nonzero(items[part] != NO_ITEM) for part in parts)
        overlaps = {}
        for name, others in self._baselines.items():
            shared = sum(len(shared_places(items[part], others[part], width)) for part in parts)
            overlaps[name] = shared / total if total else np.nan
        value = self._value(lists.items)
        return {"metric": self.metric, "value": value, "pop_value": self._pop_value, **overlaps}

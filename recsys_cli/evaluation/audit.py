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
        self._scores = {"pop_overlap": popular, "avg_overlap": average}
        self._blocks = blocks(len(evaluator.users), self._n)
        self._kept: dict[str, NDArray[np.int32]] = {}
        items = np.empty((len(evaluator.users), self._n), np.int32)
        for block in self._blocks:
            items[block] = self._baseline("pop_overlap", block)
        self._pop_value = self._value(items)

    def _baseline(self, name: str, block: slice) -> NDArray[np.int32]:
        """A block of a baseline's completed lists. They are kept only if it is the only block."""
        if name in self._kept:
            return self._kept[name]
        query = replace(self._evaluator.task.query, n=self._n)
        users = query.users[block]
        items = self._evaluator.completion(users, rank_by(self._scores[name], users, query)).items
        if len(self._blocks) == 1:
            self._kept[name] = items
        return items

    def _value(self, items: NDArray[np.int32]) -> float:
        return self._evaluator.measure(Lists(items, np.empty(0)), [self.metric])[self.metric].value

    def of(self, lists: Lists) -> dict[str, object]:
        """An overlap is the share of the model's recommendations that the baseline makes too."""
        items, width = lists.items[:, : self._n], self._evaluator.split.train.shape[1]
        total = sum(np.count_nonzero(items[block] != NO_ITEM) for block in self._blocks)
        overlaps = {}
        for name in self._scores:
            shared = sum(
                len(shared_places(items[block], self._baseline(name, block), width))
                for block in self._blocks
            )
            overlaps[name] = shared / total if total else np.nan
        value = self._value(lists.items)
        return {"metric": self.metric, "value": value, "pop_value": self._pop_value, **overlaps}

"""How far a model is just popularity."""

import numpy as np

from recsys_cli.evaluation.evaluator import Evaluator
from recsys_cli.evaluation.settings import leading_metric, name_and_cutoff
from recsys_cli.kernels.ranking import NO_ITEM, Lists, find_entries
from recsys_cli.kernels.sparse import Csr, indptr_of


class Audit:
    """Compares lists with those of popularity and of average rating, on the leading metric."""

    def __init__(self, evaluator: Evaluator, popular: Lists, average: Lists) -> None:
        self._evaluator = evaluator
        self.metric = leading_metric(evaluator.evaluation.metrics)
        self._n = name_and_cutoff(self.metric)[1]
        self._pop_value = evaluator.measure(popular, [self.metric])[self.metric].value
        self._others = {
            "pop_overlap": self._as_rows(popular),
            "avg_overlap": self._as_rows(average),
        }

    def _as_rows(self, lists: Lists) -> Csr:
        listed = lists.items[:, : self._n] != NO_ITEM
        items = lists.items[:, : self._n][listed].astype(np.uint32)
        width = self._evaluator.relevant.width
        return Csr(indptr_of(listed.sum(axis=1)), items, np.ones(len(items)), width)

    def of(self, lists: Lists) -> dict[str, object]:
        """An overlap is the share of the model's recommendations that the baseline makes too."""
        items = np.ascontiguousarray(lists.items[:, : self._n])
        total, users = np.count_nonzero(items != NO_ITEM), np.arange(len(items))
        overlaps = {
            name: len(find_entries(items, users, rows)[0]) / total if total else np.nan
            for name, rows in self._others.items()
        }
        value = self._evaluator.measure(lists, [self.metric])[self.metric].value
        return {"metric": self.metric, "value": value, "pop_value": self._pop_value, **overlaps}

"""One split under one protocol."""

from functools import cached_property

import numpy as np

from recsys_cli.data.feedback import Feedback
from recsys_cli.data.interactions import positive_weights
from recsys_cli.data.splits import Split
from recsys_cli.evaluation.accuracy import ACCURACY, Hits, Ranked
from recsys_cli.evaluation.bias import BIAS, MetricValue, TopN
from recsys_cli.evaluation.settings import Evaluation, name_and_cutoff
from recsys_cli.evaluation.task import Query, Task
from recsys_cli.kernels.ranking import Candidates, Lists, find_entries, rank_sparse
from recsys_cli.kernels.sparse import Csr, totals
from recsys_cli.support.digest import digest
from recsys_cli.support.errors import InputError


class Evaluator:
    def __init__(
        self, split: Split, threshold: float, evaluation: Evaluation, seed: int = 0, number: int = 1
    ) -> None:
        self.split, self.evaluation, self.seed, self.number = split, evaluation, seed, number
        self.feedback = Feedback(split.train, threshold)
        self.relevant = positive_weights(split.test.ratings, threshold)
        if not len(self.relevant.indices):
            raise InputError(
                f"No test rating is above `dataset.threshold` ({threshold:g}), so nothing is "
                "relevant. Lower the threshold, or check the rating column."
            )
        population = split.train.ratings if evaluation.users == "all" else self.relevant
        self.users = np.flatnonzero(population.lengths)
        self.depth = min(evaluation.depth, self.relevant.width)

    @cached_property
    def candidates(self) -> Candidates:
        train, test, protocol = self.split.train.ratings, self.split.test.ratings, self.evaluation
        if protocol.candidates == "test-ratings":
            return Candidates(np.zeros(test.width, bool), test.indptr, test.indices, True)
        common = np.ones(train.width, bool)
        if protocol.candidates != "all-items":
            part = test if protocol.candidates == "test-items" else train
            common = totals(part.indices, part.width) > 0
        return Candidates(common, train.indptr, train.indices, False)

    @cached_property
    def task(self) -> Task:
        """All that models see of this split."""
        query = Query(self.feedback, self.users, self.candidates, self.depth, split=self.number)
        return Task(self.feedback, query)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that a list's metric values depend on."""
        return digest(self.split.fingerprint, self.task.fingerprint, self.evaluation, self.seed)

    def complete(self, lists: Lists) -> Lists:
        """A model's lists as they are measured and recorded."""
        return lists

    @cached_property
    def _gains(self) -> Csr:
        relevant = self.relevant
        weights = relevant.data.astype(float)
        if self.evaluation.gain == "binary":
            return relevant.with_data(np.ones_like(weights))
        if self.evaluation.gain == "linear":
            return relevant.with_data(weights)
        # Scaling a user's gains leaves nDCG as it is, and keeps 2^r finite for play counts.
        lengths = relevant.lengths
        tops = np.maximum.reduceat(weights, relevant.indptr[:-1][lengths > 0])
        scaled = np.exp2(weights - np.repeat(tops, lengths[lengths > 0]))
        return relevant.with_data(np.maximum(scaled * -np.expm1(-np.log(2) * weights), 1e-300))

    @cached_property
    def _ideal(self) -> Ranked:
        starts, items = np.zeros_like(self.relevant.indptr), self.relevant.width
        anything = Candidates(np.ones(items, bool), starts, np.empty(0, np.uint32), False)
        n = min(self.depth, int(self.relevant.lengths.max()))
        blocks = np.array_split(self.users, len(self.users) * n // 10_000_000 + 1)
        return self._hits(
            np.vstack([rank_sparse(b, self._gains, anything, n).items for b in blocks])
        )

    def _hits(self, items: np.ndarray) -> Ranked:
        places, gains = find_entries(items, self.users, self._gains)
        user, rank = np.divmod(places, items.shape[1])
        return Ranked(user, rank + 1, gains, len(self.users))

    def measure(self, lists: Lists, metrics: list[str] | None = None) -> dict[str, MetricValue]:
        """`lists` has a row for each of `self.users`."""
        hits, relevant = self._hits(lists.items), self.relevant.lengths[self.users]
        measured = {}
        for metric in metrics or self.evaluation.metrics:
            name, n = name_and_cutoff(metric)
            if name in ACCURACY:
                ideal = self._ideal.top(n) if name == "nDCG" else hits
                values = ACCURACY[name](Hits(hits.top(n), ideal, relevant, n))
                measured[metric] = MetricValue(float(values.mean()), values)
            else:
                measured[metric] = BIAS[name](TopN(lists.items[:, :n], n, self.feedback))
        return measured

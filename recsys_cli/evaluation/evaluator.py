"""One split under one protocol: the task that models see, and the judging that they do not."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from recsys_cli.data.feedback import Feedback
from recsys_cli.data.interactions import positive_weights
from recsys_cli.data.splits import Split
from recsys_cli.evaluation.accuracy import ACCURACY
from recsys_cli.evaluation.bias import BIAS
from recsys_cli.evaluation.candidates import candidates_for
from recsys_cli.evaluation.completion import Completion
from recsys_cli.evaluation.groups import Grouping, GroupValues, item_groups, user_groups
from recsys_cli.evaluation.judgements import Judgements, gains_of
from recsys_cli.evaluation.metric import MetricValue, TopN, plugin_values
from recsys_cli.evaluation.propensities import inverse_propensities
from recsys_cli.evaluation.settings import Evaluation, is_accuracy, name_and_cutoff
from recsys_cli.evaluation.task import Query, Task
from recsys_cli.kernels.random import seed_from
from recsys_cli.kernels.ranking import Candidates, Lists
from recsys_cli.kernels.sparse import indptr_of, take_rows
from recsys_cli.support.digest import digest
from recsys_cli.support.errors import InputError


class Evaluator:
    def __init__(
        self, split: Split, threshold: float, evaluation: Evaluation, seed: int = 0, number: int = 1
    ) -> None:
        self.split, self.evaluation, self.seed, self.number = split, evaluation, seed, number
        self.feedback = Feedback(split.train, threshold)
        self.depth = min(evaluation.depth, split.train.shape[1])
        self._part = "validation" if split.validating else "test"
        self._warm = split.shown.rated_users()
        self._liked = positive_weights(split.test.ratings, threshold)
        self.users = self._evaluated_users()
        if not self._liked.lengths[self.users].any():
            raise InputError(
                f"No {self._part} rating of an evaluated user is above `dataset.threshold` "
                f"({threshold:g}), so nothing is relevant. Lower the threshold, or check the "
                "rating column."
            )

    def _evaluated_users(self) -> NDArray[np.int64]:
        users = self._liked.lengths > 0
        if self.evaluation.users == "all":
            users = self.split.test.rated_users()
            if self.split.history is None:
                users |= self._warm
        return np.flatnonzero(users & self._warm if self.evaluation.cold_users == "skip" else users)

    @cached_property
    def candidates(self) -> Candidates:
        return candidates_for(self.split, self.users, self.evaluation, self.seed, self.number)

    @cached_property
    def task(self) -> Task:
        """All that models see of this split."""
        history, train = self.split.history, self.feedback
        histories = train if history is None else Feedback(history, train.threshold)
        known = history is None
        return Task(
            train, Query(histories, self.users, self.candidates, self.depth, known, self.number)
        )

    @cached_property
    def judgements(self) -> Judgements:
        liked, users = take_rows(self._liked, self.users), self.users
        weights = None
        if source := self.evaluation.propensities:
            pairs = users[liked.row_indices()], liked.indices
            weights = inverse_propensities(source, self.split, *pairs)
        return Judgements(users, gains_of(liked, self.evaluation.gain), weights)

    @cached_property
    def _candidate_counts(self) -> NDArray[np.int64]:
        """The number of each user's candidates."""
        common, indptr, exceptions, added = self.candidates
        if added:
            return np.diff(indptr)
        if common.all():
            return len(common) - np.diff(indptr)
        removed = indptr_of(common[exceptions].view(np.uint8))[indptr]
        return np.count_nonzero(common) - (removed[1:] - removed[:-1])

    @cached_property
    def completion(self) -> Completion:
        return Completion(
            self.task.query,
            self.feedback.popularity,
            ~self._warm,
            self._candidate_counts,
            self.evaluation.filling,
            seed_from(self.seed, "fill", self.number),
        )

    @cached_property
    def _groups(self) -> dict[str, Grouping]:
        settings, groups = self.evaluation.groups, {}
        if settings.users:
            groups["users"] = user_groups(settings.users, self.split.shown)
        if settings.items:
            groups["items"] = item_groups(settings.items, self.feedback)
        return groups

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that the values of a list's built-in metrics depend on."""
        evaluation, threshold = self.evaluation, self.feedback.threshold
        rules = evaluation.metrics, evaluation.gain, evaluation.filling, threshold
        arrays = self.users, *self.candidates, self.judgements.inverse_propensities
        return digest(self.split.fingerprint, *arrays, rules, self.seed, self.number)

    def check(self) -> None:
        """Read the protocol's files, and refuse a task on which no order is better than another."""
        if not self.split.validating:
            _ = self._groups
        judged, counts = self.judgements, self._candidate_counts[self.users]
        nothing_to_reject = self.candidates.added and np.array_equal(counts, judged.relevant)
        if nothing_to_reject and np.ptp(self._liked.data) == 0:
            raise InputError(
                f"Every candidate is a relevant {self._part} item and all have the same rating, as "
                "in click data, so every order of them scores the same. Add items that the user "
                "did not choose, with `evaluation.candidates: {sampled: 100}` or `all-items`."
            )

    def facts(self) -> dict[str, int]:
        """The counts that a result folder keeps of this split."""
        train, test = self.split.train, self.split.test
        return {
            "train": len(train),
            "test": len(test),
            "users": len(self.users),
            "cold_users": int(np.count_nonzero(test.rated_users() & ~self._warm)),
            "unseen_items": int(np.count_nonzero(test.rated_items() & (self.feedback.raters == 0))),
            "dropped": self.split.dropped,
        }

    def short_lists(self, lists: Lists) -> int:
        """How many of a model's own lists end before the cutoff though candidates are left."""
        return int(np.count_nonzero(self.completion.short(self.users, lists.items)))

    def complete(self, lists: Lists) -> Lists:
        """A model's lists as they are measured and recorded. `lists` itself is not changed."""
        return self.completion(self.users, lists)

    def _cut(self, lists: Lists, metrics: list[str]) -> Iterator[tuple[str, str, TopN]]:
        """Each metric, its name, and the lists at its cutoff."""
        hits = self.judgements.hits(lists.items)
        for metric in metrics:
            name, n = name_and_cutoff(metric)
            items = lists.items[:, :n]
            items.flags.writeable = False
            yield metric, name, TopN(items, n, hits.top(n), self.judgements, self.feedback)

    def _measured(self, metric: str, name: str, top: TopN) -> MetricValue:
        if kind := self.evaluation.plugin(metric):
            values = plugin_values(kind, top)
        elif name in BIAS:
            return BIAS[name](top)
        else:
            values = self.judgements.total(top.hits.row, ACCURACY[name](top))
        return MetricValue(float(values.mean()), values)

    def measure(self, lists: Lists, metrics: list[str] | None = None) -> dict[str, MetricValue]:
        """`lists` has a row for each of `self.users`."""
        cuts = self._cut(lists, metrics or self.evaluation.metrics)
        return {metric: self._measured(metric, name, top) for metric, name, top in cuts}

    def measure_groups(self, lists: Lists) -> list[GroupValues]:
        """Accuracy by user and item group, and plug-in metrics by user group."""
        if not self._groups:
            return []
        evaluation, found = self.evaluation, []
        metrics = [
            name for name in evaluation.metrics if is_accuracy(name) or evaluation.plugin(name)
        ]
        for metric, name, top in self._cut(lists, metrics):
            if groups := self._groups.get("users"):
                values = np.asarray(self._measured(metric, name, top).per_user)
                found += [
                    GroupValues(metric, "users", label, self.users[rows], values[rows])
                    for label, rows in groups.members(self.users).items()
                    if len(rows)
                ]
            if (groups := self._groups.get("items")) and name in ACCURACY:
                hits, credits = top.hits, ACCURACY[name](top)
                for label, places in groups.members(top.items[hits.row, hits.rank - 1]).items():
                    values = self.judgements.total(hits.row[places], credits[places])
                    found.append(GroupValues(metric, "items", label, self.users, values))
        return found

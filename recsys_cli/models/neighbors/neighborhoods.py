"""One co-occurrence pass for every k, similarity and normalisation of a family."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from recsys_cli.data.feedback import Feedback
from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.cooccurrence import DENSE_BYTES, Index
from recsys_cli.kernels.neighbors import Search, nearest, search_for
from recsys_cli.kernels.ranking import Candidates, Lists
from recsys_cli.kernels.sparse import Csr, stack, sums_over_entries
from recsys_cli.kernels.stages import Votes, in_stages, votes_for, votes_for_all
from recsys_cli.kernels.voting import Ballot, vote
from recsys_cli.models.neighbors.similarity import Side, Similarity, Space
from recsys_cli.models.training import Training
from recsys_cli.models.work import Work, blocks_of, joined
from recsys_cli.support import memory
from recsys_cli.support.cache import Arrays

PAIRS_AT_ONCE = 12_000_000
"""Item neighbours beyond this many are found and used in several passes over the target items."""
PAIR_BYTES = 50


class Variant(NamedTuple):
    similarity: Similarity
    k: int
    normalized: bool = False
    min_neighbors: int = 1
    of_profile: bool = False


def working_memory(side: Side, size: int, ratings: int) -> float:
    pairs = min(size * size, PAIRS_AT_ONCE) if side == "item" else 0
    return min(DENSE_BYTES, 12 * ratings) + 10 * ratings + PAIR_BYTES * pairs


def rank_by_neighbors(
    side: Side, variants: Sequence[Variant], train: Training, query: Query
) -> list[Lists]:
    groups: dict[Similarity, list[Variant]] = {}
    for variant in variants:
        groups.setdefault(variant.similarity, []).append(variant)
    space = Space(train.feedback, side, variants[0].similarity.source)
    ballots = [_ballot(side, space, group) for group in groups.values()]
    size = len(space.sums)
    search = search_for(
        space.index,
        [space.weighting(similarity) for similarity in groups],
        k=[ballot.cuts[-1] for ballot in ballots],
        # User-side sums run in list order, which must not depend on the rest of the grid.
        ordered=[side == "user" or ballot.cuts[0] < size for ballot in ballots],
    )
    poll = _Poll(
        space.index, search, ballots, _ratings(train.feedback, variants), train.work, query
    )
    if variants[0].of_profile:
        lists = poll.by_profile(side)
    else:
        lists = poll.by_target_user() if side == "user" else poll.by_target_item()
    by_variant = dict(zip((variant for group in groups.values() for variant in group), lists))
    return [by_variant[variant] for variant in variants]


def _ratings(feedback: Feedback, variants: Sequence[Variant]) -> Csr:
    """Ratings of weight 0 matter only to Z."""
    counting = any(variant.normalized or variant.min_neighbors > 1 for variant in variants)
    return feedback.rated if counting else feedback.user_items


def _ballot(side: Side, space: Space, variants: list[Variant]) -> Ballot:
    similarity, sums = variants[0].similarity, space.sums
    cuts, stage = np.unique([variant.k for variant in variants], return_inverse=True)
    numerators, factors = np.ones(len(sums)), np.empty((2, 0))
    if similarity.kind == "probabilistic":
        numerators = sums + similarity.mu
        if side == "item":
            factors = np.array([sums / np.where(sums > 0, space.d(), 1), sums])
    normalized = np.array([variant.normalized for variant in variants])
    minimums = np.array([variant.min_neighbors for variant in variants])
    return Ballot(side == "user", cuts, stage, normalized, minimums, numerators, factors)


@dataclass(frozen=True)
class _Poll:
    index: Index
    search: Search
    ballots: list[Ballot]
    ratings: Csr
    work: Work
    query: Query

    def by_target_user(self) -> list[Lists]:
        """A block's neighbours are used at once, and dropped."""
        users, candidates, n = self.query.users, self.query.candidates, self.query.n
        pairs = self._pairs[users]
        profile = len(self.ratings.indices) / self.ratings.height
        costs = self.index.cost[users] + pairs * (profile + 30)
        shared = self.index, self.search, self.ballots, votes_for_all(self.ratings), candidates, n
        blocks = blocks_of(users, costs, PAIR_BYTES * pairs)
        return joined(self.work.map(_vote_for_users, blocks, *shared, title="scoring"))

    def by_target_item(self) -> list[Lists]:
        order = np.argsort(-self.index.rows.lengths, kind="stable")
        numbers = np.ceil(np.cumsum(self._pairs[order] + 1) / PAIRS_AT_ONCE)
        passes = np.split(order, np.flatnonzero(np.diff(numbers)) + 1)

        def one_pass(number: int, best: Arrays) -> Arrays:
            items, title = passes[number], f" (pass {number + 1})" if len(passes) > 1 else ""
            votes = [
                votes_for(rows, items, len(order)) for rows in self._staged(items, True, title)
            ]
            lists = self._vote([(self.ratings, right) for right in votes], title)
            if best:
                lists = [
                    _merged(Lists(*best[2 * v : 2 * v + 2]), new) for v, new in enumerate(lists)
                ]
            return [array for pair in lists for array in pair]

        best = self.work.iterate(one_pass, [], len(passes), "passes" if len(passes) > 1 else "")
        return [Lists(*pair) for pair in zip(best[::2], best[1::2])]

    def by_profile(self, side: Side) -> list[Lists]:
        memory.require(
            PAIR_BYTES * self._pairs.sum(), "`neighbors_of: profile`", "Lower `k`, or use `all`."
        )
        staged = self._staged(np.arange(len(self._pairs)), reverse=side == "user")
        if side == "user":
            return self._vote([(rows, votes_for_all(self.ratings)) for rows in staged])
        return self._vote([(self.ratings, votes_for_all(rows)) for rows in staged])

    @cached_property
    def _pairs(self) -> np.ndarray:
        """For each row, a bound on its neighbours under all similarities."""
        return np.sum([np.minimum(self.index.reach, k) for k in self.search.k], axis=0)

    def _staged(self, rows: np.ndarray, reverse: bool, title: str = "") -> Iterator[Csr]:
        pairs = self._pairs[rows]
        blocks = blocks_of(rows, self.index.cost[rows] + 30 * pairs, PAIR_BYTES * pairs)
        parts = self.work.map(_find, blocks, self.index, self.search, title="neighbours" + title)
        for ballot in self.ballots:
            found = stack([Csr._make([*part[:3], len(self._pairs)]) for part in parts])
            parts = [part[3:] for part in parts]
            yield in_stages(found, ballot.cuts, reverse)

    def _vote(self, factors: list[tuple[Csr, Votes]], title: str = "") -> list[Lists]:
        users, candidates, n = self.query.users, self.query.candidates, self.query.n
        costs = np.zeros(self.ratings.height)
        for (left, right), ballot in zip(factors, self.ballots):
            additions = right.rows.lengths.reshape(left.width, -1).sum(axis=1, dtype=float)
            costs += sums_over_entries(left, additions).reshape(len(costs), -1).sum(axis=1)
            costs += 100 * n * len(ballot.stage)
        blocks, shared = blocks_of(users, costs[users]), (factors, self.ballots, candidates, n)
        return joined(self.work.map(_vote_on_lists, blocks, *shared, title="scoring" + title))


def _merged(one: Lists, other: Lists) -> Lists:
    items, scores = (np.hstack(field) for field in zip(one, other))
    best = np.lexsort((items, -scores))[:, : one.items.shape[1]]
    return Lists(np.take_along_axis(items, best, 1), np.take_along_axis(scores, best, 1))


def _find(block: np.ndarray, index: Index, search: Search) -> Arrays:
    return [array for rows in nearest(index, search, block) for array in rows[:3]]


def _vote_for_users(
    users: np.ndarray,
    index: Index,
    search: Search,
    ballots: list[Ballot],
    ratings: Votes,
    candidates: Candidates,
    n: int,
) -> Arrays:
    owners = np.arange(len(users))
    lists = [
        vote(users, owners, in_stages(found, ballot.cuts, False), ratings, ballot, candidates, n)
        for found, ballot in zip(nearest(index, search, users), ballots)
    ]
    return [np.concatenate(field) for field in zip(*lists)]


def _vote_on_lists(
    users: np.ndarray,
    factors: list[tuple[Csr, Votes]],
    ballots: list[Ballot],
    candidates: Candidates,
    n: int,
) -> Arrays:
    lists = [
        vote(users, users, left, right, ballot, candidates, n)
        for (left, right), ballot in zip(factors, ballots)
    ]
    return [np.concatenate(field) for field in zip(*lists)]

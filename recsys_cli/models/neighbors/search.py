"""The search for the nearest users or items, which every neighbourhood model shares."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from recsys_cli.data.feedback import Feedback
from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.cooccurrence import DENSE_BYTES, Index
from recsys_cli.kernels.neighbors import Weightings, nearest, stack_weightings
from recsys_cli.kernels.sparse import Csr, indptr_of
from recsys_cli.models.base import NeighborCount
from recsys_cli.models.neighbors.similarity import Similarity, Space
from recsys_cli.models.work import Block, Work, blocks_of, joined
from recsys_cli.support import memory
from recsys_cli.support.cache import Arrays

PAIR_BYTES = 36
"""For each neighbour that is kept: its index and weight, as found, joined and transposed."""
PAIR_COST = 15
"""Choosing one neighbour takes about as long as this many sparse additions."""


def at_most(k: NeighborCount, size: int) -> int:
    return size if k == "all" else min(k, size)


def search_memory(ratings: int) -> float:
    """About how many bytes a search's index takes."""
    return min(DENSE_BYTES, 12 * ratings) + 10 * ratings


def likely_pairs(rows: int, columns: int, ratings: int, k: int) -> float:
    """About how many neighbours all rows have, if some columns are much fuller than the mean."""
    return min(rows * k, 10 * ratings**2 / columns)


@dataclass(frozen=True)
class NeighborSearch:
    """Finds each row's k others b with G(a,b) > 0 and the largest w(a,b), for several w at once.

    Ties go to the lower index. A search can be pickled, and asked by many threads at once.
    """

    index: Index
    weightings: Weightings
    ordered: tuple[bool, ...]
    """For each similarity, whether neighbours come best first. Any order is quicker."""
    known: bool = True
    """Whether the rows are training rows, or else new histories."""
    space: Space | None = None
    similarities: Mapping[Similarity, NeighborCount] = field(default_factory=dict)

    @classmethod
    def within(
        cls,
        space: Space,
        similarities: Mapping[Similarity, NeighborCount],
        ordered: tuple[bool, ...],
        histories: Feedback | None = None,
    ) -> Self:
        """A search for the k of each similarity, all of which have the source of the `space`."""
        index = space.index if histories is None else space.index_for(histories)
        weightings = [space.weighting(similarity, index.rows) for similarity in similarities]
        k = [at_most(k, index.columns.width) for k in similarities.values()]
        stacked = stack_weightings(index, weightings, k)
        return cls(index, stacked, ordered, histories is None, space, similarities)

    def for_query(self, query: Query) -> Self:
        """The search among users whose rows are the query's histories."""
        if query.known:
            return self
        assert self.space is not None
        return self.within(self.space, self.similarities, self.ordered, query.histories)

    def nearest(self, rows: NDArray[np.int64]) -> list[Csr]:
        """For each similarity, `rows` x training rows, holding the neighbours' weights."""
        return nearest(self.index, self.weightings, rows, self.known, self.ordered)

    def pairs(self, rows: NDArray[np.int64] | slice = slice(None)) -> NDArray[np.int64]:
        """For each row, a bound on the number of its neighbours under all similarities."""
        return np.minimum(self.index.reach[rows], self.weightings.k[:, None]).sum(axis=0)

    def costs(self, rows: NDArray[np.int64]) -> NDArray[np.float64]:
        """For each row, about how many sparse additions its search is worth."""
        return self.index.cost[rows] + PAIR_COST * self.pairs(rows)

    def graphs(self, work: Work, rows: NDArray[np.int64] | None = None) -> list[Csr]:
        """For each similarity, the neighbours of all rows. If `rows` ascend, others are empty."""
        height, width = self.index.rows.height, self.index.columns.width
        rows = np.arange(height) if rows is None else rows
        sizes = PAIR_BYTES * self.pairs(rows)
        memory.require(sizes.sum(), "Keeping all these neighbours", "Lower `k`.")

        def find(block: Block) -> Arrays:
            return [f for one in self.nearest(block) for f in (one.lengths, one.indices, one.data)]

        parts = work.map(find, blocks_of(rows, self.costs(rows), sizes), "neighbours")
        fields, graphs = iter(joined(parts)), []
        for counts, indices, weights in zip(fields, fields, fields):
            lengths = np.zeros(height, np.int64)
            lengths[rows] = counts
            graphs.append(Csr(indptr_of(lengths), indices, weights, width))
        return graphs

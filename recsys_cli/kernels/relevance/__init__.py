"""RM1 and RM2 for a block of users, under several smoothings at once.

Every smoothing is sparse plus rank one: p(i|v) = a(v,i) + b(v) c(i), where
a(v,i) = scale(v) max(r(v,i) - discount, 0). Both models start from a mixture of the neighbours,
m(i) = sum_v weight(v) p(i|v). For RM1 that is the score. For RM2 it bounds the score, so only the
few items that the bound cannot rule out are scored in full.
"""

from typing import NamedTuple

import numpy as np

from recsys_cli.kernels.jit import inner, kernel
from recsys_cli.kernels.ranking import (
    Candidates,
    Lists,
    Workspace,
    empty_lists,
    enter,
    leave,
    workspace_for,
)
from recsys_cli.kernels.relevance.circle import Circle, Language, circle_for, gather, release
from recsys_cli.kernels.relevance.rm1 import rank_rm1
from recsys_cli.kernels.relevance.rm2 import rank_rm2
from recsys_cli.kernels.sparse import Csr


class Smoothings(NamedTuple):
    """The first five fields have one entry for each setting."""

    second: np.ndarray
    """Whether the model is RM2."""
    scale: np.ndarray
    discount: np.ndarray
    b: np.ndarray
    background: np.ndarray
    """Which row of `c` and `order` applies."""
    c: np.ndarray
    order: np.ndarray
    """The common candidates by descending c."""


@inner
def _language(smoothings: Smoothings, s: int) -> Language:
    kind = smoothings.background[s]
    return Language(
        smoothings.scale[s],
        smoothings.discount[s],
        smoothings.b[s],
        smoothings.c[kind],
        smoothings.order[kind],
    )


def languages(smoothings: Smoothings) -> list[Language]:
    return [_language.py_func(smoothings, s) for s in range(len(smoothings.second))]  # type: ignore[attr-defined]


class Neighborhoods(NamedTuple):
    """The neighbours of the u-th user are `members[firsts[u]:lasts[u]]`, less that user."""

    members: np.ndarray
    firsts: np.ndarray
    lasts: np.ndarray


def rank_by_relevance(
    users: np.ndarray,
    around: Neighborhoods,
    weights: Csr,
    smoothings: Smoothings,
    candidates: Candidates,
    n: int,
) -> tuple[Lists, np.ndarray]:
    """Settings x users x ranks, and which users have no list for want of a profile or neighbour."""
    lengths = weights.lengths
    ratings = np.concatenate([[0], np.cumsum(lengths[around.members])])
    circle = circle_for(
        people=int((around.lasts - around.firsts).max()),
        ratings=int((ratings[around.lasts] - ratings[around.firsts]).max()),
        profile=int(lengths[users].max()),
        items=weights.width,
    )
    lists, alone = empty_lists(len(smoothings.second), len(users), n), np.zeros(len(users), bool)
    _rank(
        users,
        around,
        weights,
        smoothings,
        candidates,
        circle,
        workspace_for(candidates),
        lists,
        alone,
    )
    return lists, alone


@kernel
def _rank(
    users: np.ndarray,
    around: Neighborhoods,
    weights: Csr,
    smoothings: Smoothings,
    candidates: Candidates,
    circle: Circle,
    workspace: Workspace,
    lists: Lists,
    alone: np.ndarray,
) -> None:
    for u in range(len(users)):
        user = users[u]
        profile = weights.indices[weights.indptr[user] : weights.indptr[user + 1]]
        members = around.members[around.firsts[u] : around.lasts[u]]
        enter(candidates, user, workspace.eligible)
        gather(user, profile, members, weights, workspace.eligible, circle)
        alone[u] = len(profile) == 0 or circle.counts[0] == 0
        for s in range(0 if alone[u] else len(smoothings.second)):
            language = _language(smoothings, s)
            items, scores = lists.items[s, u], lists.scores[s, u]
            if smoothings.second[s]:
                rank_rm2(user, profile, language, circle, candidates, workspace, items, scores)
            else:
                rank_rm1(
                    user, profile, weights, language, circle, candidates, workspace, items, scores
                )
        release(profile, circle)
        leave(candidates, user, workspace.eligible)

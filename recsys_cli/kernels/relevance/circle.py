"""One user's neighbours, their ratings sorted into those on the profile and those on candidates."""

from typing import NamedTuple

import numpy as np

from recsys_cli.kernels.jit import inner, unsigned
from recsys_cli.kernels.ranking import Candidates, Workspace, add_leading
from recsys_cli.kernels.selection import Entries, Scratch, entries, scratch_for
from recsys_cli.kernels.sparse import Csr


class Language(NamedTuple):
    """One smoothing: p(i|v) = scale[v] max(r(v,i) - discount, 0) + b[v] c[i]."""

    scale: np.ndarray
    discount: float
    b: np.ndarray
    c: np.ndarray
    order: np.ndarray


class Circle(NamedTuple):
    counts: np.ndarray
    """The number of members, and of distinct items that they offer."""
    members: np.ndarray
    places: np.ndarray
    """By item: its place in the profile, or -1."""
    shared: Csr
    """By member: ratings of profile items, with places for columns."""
    offers: Csr
    """By member: ratings of candidates."""
    offered: np.ndarray
    """The distinct items in `offers`."""
    last_offer: np.ndarray
    """By item, or -1. `earlier` leads from each offer to the one before for the same item."""
    earlier: np.ndarray
    offerer: np.ndarray
    # Scratch space, by item, member, profile item and shared rating.
    mixture: np.ndarray
    weights: np.ndarray
    log_likelihoods: np.ndarray
    likely: Entries
    scratch: Scratch
    by_place: np.ndarray
    by_shared: np.ndarray


def circle_for(people: int, ratings: int, profile: int, items: int) -> Circle:
    def rows() -> Csr:
        starts = np.zeros(people + 1, np.int64)
        return Csr(starts, np.empty(ratings + 1, np.uint32), np.empty(ratings + 1), items)

    return Circle(
        np.zeros(2, np.int64),
        np.empty(people, np.uint32),
        np.full(items, -1, np.int32),
        rows(),
        rows(),
        np.empty(items + 1, np.uint32),
        np.full(items, -1, np.int64),
        np.empty(ratings, np.int64),
        np.empty(ratings, np.uint32),
        np.empty(items),
        np.empty(people),
        np.empty(people),
        entries(people),
        scratch_for(people),
        np.empty((3, profile)),
        np.empty(ratings),
    )


@inner
def gather(
    user: int,
    profile: np.ndarray,
    members: np.ndarray,
    weights: Csr,
    eligible: np.ndarray,
    circle: Circle,
) -> None:
    for place in range(len(profile)):
        circle.places[profile[place]] = place
    shared, offers = circle.shared, circle.offers
    people, s, o, distinct = 0, unsigned(0), unsigned(0), unsigned(0)
    for member in members:
        if member == user:
            continue
        first = o
        for p in range(unsigned(weights.indptr[member]), unsigned(weights.indptr[member + 1])):
            item, value = weights.indices[p], weights.data[p]
            place = circle.places[item]
            shared.indices[s], shared.data[s] = place, value
            offers.indices[o], offers.data[o] = item, value
            s += unsigned(place >= 0)
            o += unsigned(eligible[item])
        for p in range(first, o):
            item = offers.indices[p]
            earlier = circle.last_offer[item]
            circle.offered[distinct] = item
            distinct += unsigned(earlier < 0)
            circle.earlier[p], circle.offerer[p], circle.last_offer[item] = earlier, people, p
        circle.members[people] = member
        people += 1
        shared.indptr[people], offers.indptr[people] = s, o
    circle.counts[0], circle.counts[1] = people, distinct


@inner
def release(profile: np.ndarray, circle: Circle) -> None:
    for item in profile:
        circle.places[item] = -1
    for p in range(circle.counts[1]):
        circle.last_offer[circle.offered[p]] = -1


@inner
def mix(
    user: int,
    language: Language,
    circle: Circle,
    candidates: Candidates,
    n: int,
    workspace: Workspace,
) -> int:
    """Put each contender i in the workspace with sum_v `circle.weights[v]` p(i|v), and count.

    Items that no neighbour rated are ordered by c alone, so only the first n of them contend.
    """
    offered, offers, mixture = circle.offered[: circle.counts[1]], circle.offers, circle.mixture
    for p in range(len(offered)):
        workspace.found.ids[p], workspace.eligible[offered[p]] = offered[p], False
    size = add_leading(candidates, user, language.order, n, workspace, len(offered))
    for item in offered:
        workspace.eligible[item] = True
    background = 0.0
    for v in range(circle.counts[0]):
        background += circle.weights[v] * language.b[circle.members[v]]
    for p in range(size):
        mixture[workspace.found.ids[p]] = background * language.c[workspace.found.ids[p]]
    for v in range(circle.counts[0]):
        weight = circle.weights[v] * language.scale[circle.members[v]]
        if weight > 0:
            for p in range(unsigned(offers.indptr[v]), unsigned(offers.indptr[v + 1])):
                mixture[offers.indices[p]] += weight * max(offers.data[p] - language.discount, 0)
    for p in range(size):
        workspace.found.keys[p] = mixture[workspace.found.ids[p]]
    return size


@inner
def times(product: float, logarithm: float, factor: float) -> tuple[float, float]:
    """Multiply `product * exp(logarithm)` by `factor`, taking logarithms only near underflow."""
    result = product * factor
    if 1e-200 < result < 1e200:
        return result, logarithm
    return 1.0, logarithm + np.log(product) + np.log(factor)

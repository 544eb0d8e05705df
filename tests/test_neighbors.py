"""kNN and RP3beta, beyond the contract."""

import dense
import numpy as np
import pytest
from contract import check
from helpers import evaluator_of, interactions, random_split, rank
from hypothesis import given
from hypothesis import strategies as st

from recsys_cli.data.feedback import Feedback
from recsys_cli.kernels.cooccurrence import build_index, fill_gram
from recsys_cli.kernels.neighbors import nearest, search_for
from recsys_cli.models.neighbors.similarity import Similarity, Space


@pytest.mark.parametrize("pair_cost", [0, 1e9], ids=["pairs", "regrouped"])
@pytest.mark.parametrize("density", [0.08, 0.4])
def test_both_routes_to_all_item_neighbors_match(monkeypatch, pair_cost, density):
    monkeypatch.setattr("recsys_cli.models.neighbors.all_neighbors.PAIR_COST", pair_cost)
    train, test = random_split(8, 25, 120, density)
    evaluator = evaluator_of(train, test, threshold=2, n=120)
    formulas = [
        one for one in dense.neighbors.KNN if one["model"] == "item-knn" and one["k"] == "all"
    ]
    for settings, lists in zip(formulas, rank(evaluator, *formulas)):
        check(settings, lists, evaluator, train, test)


@given(st.integers(0, 10**6), st.sampled_from([1, 2, 5, 10, 15, 16]), st.sampled_from([1, 2, 3]))
def test_cooccurrences_are_exact_for_any_weights(seed, largest, parts):
    rng = np.random.default_rng(seed)
    r = rng.integers(1, largest + 1, (50, 400)) / parts * (rng.random((50, 400)) < rng.random(400))
    gram = np.empty((50, 50))
    fill_gram(build_index(interactions(r).ratings), np.arange(50), gram)
    assert np.allclose(gram, r @ r.T, rtol=1e-13, atol=0)


def test_cosine_uses_whole_norms():
    train, test = np.array([[4, 3, 0, 0], [2, 0, 1, 2]]), np.array([[0, 0, 1, 0], [0, 0, 0, 0]])
    (lists,) = rank(evaluator_of(train, test), {"model": "user-knn"})
    assert lists.scores[0, :2] == pytest.approx([2 * 0.53333, 0.53333], abs=1e-5)


def test_more_pairs_than_32_bits_hold():
    size = 46_342
    data = interactions(np.ones((1, size)))
    space = Space(Feedback(data, 0), "item", Similarity("cosine").source)
    assert space.index.reach.sum() > 2**31
    search = search_for(space.index, [space.weighting(Similarity("cosine"))], [3], [True])
    (found,) = nearest(space.index, search, np.array([0, size - 1]))
    assert found.indices.tolist() == [1, 2, 3, 0, 1, 2]

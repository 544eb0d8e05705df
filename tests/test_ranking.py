"""Ranking, and the models that are the same for everyone."""

import numpy as np
from helpers import evaluator_of, interactions, rank
from hypothesis import given
from hypothesis import strategies as st

from recsys_cli.kernels.ranking import Candidates, merged, rank_rows
from recsys_cli.kernels.selection import best_of_rows
from recsys_cli.kernels.sparse import transpose
from recsys_cli.support import threads


def among(allowed):
    return Candidates(np.array(allowed, bool), np.zeros(2, np.int64), np.empty(0, np.uint32), False)


def test_ties_go_to_the_lower_item():
    assert rank_rows(np.ones((1, 4)), np.arange(1), among([1] * 4), 4).items.tolist() == [
        [0, 1, 2, 3]
    ]


def test_a_subset_is_ranked_without_padding():
    lists = rank_rows(np.array([[9.0, 1, 8, 4, 7, 6]]), np.arange(1), among([0, 1, 0, 1, 0, 1]), 10)
    assert lists.items[lists.items >= 0].tolist() == [5, 3, 1]


@given(st.integers(0, 10**6), st.integers(1, 3000), st.integers(1, 400), st.integers(1, 2000))
def test_ranking_is_a_stable_sort(seed, size, n, distinct):
    rng = np.random.default_rng(seed)
    scores, allowed = rng.integers(distinct, size=(1, size)) - 5.0, rng.random(size) < 0.9
    items = rank_rows(scores, np.arange(1), among(allowed), n).items[0]
    order = np.argsort(-scores[0], kind="stable")
    assert items[items >= 0].tolist() == order[allowed[order]][:n].tolist()


@given(st.integers(0, 10**6), st.integers(1, 600), st.sampled_from([1, 30, 300]))
def test_scores_of_any_magnitude_are_ranked_exactly(seed, n, decades):
    rng = np.random.default_rng(seed)
    scores = rng.choice([-1, 1], (1, 500)) * 10 ** rng.uniform(-decades, decades, 500)
    items = rank_rows(scores, np.arange(1), among([1] * 500), n).items[0]
    assert items[:500].tolist() == np.argsort(-scores[0])[:n].tolist()


@given(st.integers(0, 10**6), st.integers(1, 90))
def test_the_best_of_each_row_break_ties_by_index_despite_rounding_noise(seed, k):
    rng = np.random.default_rng(seed)
    exact = rng.integers(0, 6, (5, 80))
    noisy = exact * (1 + 2e-16 * rng.integers(0, 3, exact.shape))
    by_rows = best_of_rows(interactions(noisy).ratings, k).to_scipy()
    expected = (np.argsort(np.argsort(-exact, kind="stable")) < k) * noisy
    assert np.array_equal(by_rows.toarray(), expected)


@given(st.integers(0, 10**6), st.integers(1, 50))
def test_merged_lists_are_the_lists_of_all_items(seed, n):
    rng = np.random.default_rng(seed)
    scores, half = rng.integers(0, 9, (1, 40)) * 1.0, rng.random(40) < 0.5
    one, other, whole = (
        rank_rows(scores, np.arange(1), among(allowed), n) for allowed in (half, ~half, [1] * 40)
    )
    assert all(map(np.array_equal, merged(one, other), whole))


def test_a_transpose_on_several_threads():
    r = np.random.default_rng(0).integers(0, 3, (900, 800))
    with threads.using(3):
        assert np.array_equal(transpose(interactions(r).ratings).to_scipy().toarray(), r.T)


def test_popularity_counts_repeated_indices():
    train = np.array([[1, 1, 1], [0, 1, 1], [0, 0, 1], [0, 0, 1], [0, 0, 0]])
    test = np.zeros_like(train)
    test[4, 0] = 1
    (lists,) = rank(evaluator_of(train, test), {"model": "popularity"})
    assert lists.scores.tolist() == [[4, 2, 1]]


def test_random_lists_are_uniform_and_differ_between_users():
    train, test = np.zeros((3000, 10)), np.zeros((3000, 10))
    train[:, 0], test[:, 1] = 1, 1
    (lists,) = rank(evaluator_of(train, test, n=3), {"model": "random"})
    for column in lists.items.T:
        assert np.abs(np.bincount(column)[1:] / 3000 - 1 / 9).max() < 0.025

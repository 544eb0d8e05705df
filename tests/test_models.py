"""Single models, on cases with known answers."""

import json
from fractions import Fraction

import dense
import numpy as np
import pandas as pd
import pytest
from helpers import interactions, judge_of, model_of, random_split, rank, run
from hypothesis import given
from hypothesis import strategies as st

from recsys_cli import InputError
from recsys_cli.data.feedback import Feedback
from recsys_cli.engine.checkpoints import SavedWork
from recsys_cli.engine.executor import Executor
from recsys_cli.kernels.cooccurrence import build_index, fill_gram
from recsys_cli.kernels.neighbors import nearest, search_for
from recsys_cli.kernels.ranking import Candidates, rank_rows
from recsys_cli.kernels.sparse import Csr, transpose
from recsys_cli.models import circles, ppc, relevance
from recsys_cli.models.similarity import Similarity, Space
from recsys_cli.models.training import Training
from recsys_cli.support import threads
from recsys_cli.support.cache import Cache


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


@given(st.integers(0, 10**6), st.sampled_from([1, 2, 5, 10, 15, 16]), st.sampled_from([1, 2, 3]))
def test_cooccurrences_are_exact_for_any_weights(seed, largest, parts):
    rng = np.random.default_rng(seed)
    r = rng.integers(1, largest + 1, (50, 400)) / parts * (rng.random((50, 400)) < rng.random(400))
    gram = np.empty((50, 50))
    fill_gram(build_index(interactions(r).ratings), np.arange(50), gram)
    assert np.allclose(gram, r @ r.T, rtol=1e-13, atol=0)


def test_a_transpose_on_several_threads():
    r = np.random.default_rng(0).integers(0, 3, (900, 800))
    with threads.using(3):
        assert np.array_equal(transpose(interactions(r).ratings).to_scipy().toarray(), r.T)


def test_popularity_counts_repeated_indices():
    train = np.array([[1, 1, 1], [0, 1, 1], [0, 0, 1], [0, 0, 1], [0, 0, 0]])
    test = np.zeros_like(train)
    test[4, 0] = 1
    (lists,) = rank(judge_of(train, test), {"model": "popularity"})
    assert lists.scores.tolist() == [[4, 2, 1]]


def test_cosine_uses_whole_norms():
    train, test = np.array([[4, 3, 0, 0], [2, 0, 1, 2]]), np.array([[0, 0, 1, 0], [0, 0, 0, 0]])
    (lists,) = rank(judge_of(train, test), {"model": "user-knn"})
    assert lists.scores[0, :2] == pytest.approx([2 * 0.53333, 0.53333], abs=1e-5)


def test_als_past_convergence():
    model = model_of(
        {"model": "ials", "factors": 1, "alpha": 9, "regularization": 1, "iterations": 200}
    )
    work = SavedWork(Executor(), Cache(enabled=False), "", "")
    fitted = model.fit(Training(Feedback(interactions(np.ones((1, 1))), 0), 0, work))
    assert model.score(fitted, np.arange(1))[0, 0] == pytest.approx(0.9, abs=2e-3)


def test_als_solves_badly_scaled_play_counts():
    train, test = random_split(0, 80, 60, kind="plays")
    judge = judge_of(train * 20, test)
    settings = {"model": "ials", "factors": 12, "alpha": 1, "regularization": 0.1, "iterations": 1}
    model, work = model_of(settings), SavedWork(Executor(), Cache(enabled=False), "", "")
    training = Training(judge.feedback, 0, work)
    expected = dense.scores(train * 20, 0, **settings, start=model.start(training))
    assert np.allclose(model.score(model.fit(training), np.arange(80)), expected, atol=0.05)


def test_more_pairs_than_32_bits_hold():
    size = 46_342
    data = interactions(np.ones((1, size)))
    space = Space(Feedback(data, 0), "item", Similarity("cosine").source)
    assert space.index.reach.sum() > 2**31
    search = search_for(space.index, [space.weighting(Similarity("cosine"))], [3], [True])
    (found,) = nearest(space.index, search, np.array([0, size - 1]))
    assert found.indices.tolist() == [1, 2, 3, 0, 1, 2]


def test_random_lists_are_uniform_and_differ_between_users():
    train, test = np.zeros((3000, 10)), np.zeros((3000, 10))
    train[:, 0], test[:, 1] = 1, 1
    (lists,) = rank(judge_of(train, test, n=3), {"model": "random"})
    for column in lists.items.T:
        assert np.abs(np.bincount(column)[1:] / 3000 - 1 / 9).max() < 0.025


@pytest.mark.parametrize("model", ["rm1", "rm2"])
@pytest.mark.parametrize(
    ("smoothing", "key", "amount"),
    [("jelinek-mercer", "lambda", "1/8"), ("additive", "gamma", "1/64"), ("dirichlet", "mu", "0")],
)
def test_long_profiles_rank_as_in_exact_arithmetic(model, smoothing, key, amount):
    rng, profile = np.random.default_rng(0), 1500
    train = rng.integers(1, 4, (5, profile + 25)) * (rng.random((5, profile + 25)) < 0.6)
    train[0, :profile], train[0, profile:] = 1, 0
    if amount == "0":  # Likelihoods are above 0, but hundreds of orders of magnitude apart.
        train[1:, :profile], train[1:, -1] = 1, [0, 2000, 9000, 30_000]
    test = np.zeros_like(train)
    test[0, -1] = 1
    p = dense.language(train.astype(object) * Fraction(1), smoothing, Fraction(amount))[1:]
    if model == "rm1":
        exact = np.prod(p[:, :profile], axis=1) @ p[:, profile:]
    else:
        exact = np.prod(p[:, profile:].T @ p[:, :profile], axis=1)
    expected = [profile + i for i in sorted(range(25), key=lambda i: -exact[i]) if exact[i]]
    settings = {"model": model, "smoothing": smoothing, key: float(Fraction(amount))}
    (lists,) = rank(judge_of(train, test, n=20), settings | {"neighborhood": "knn"})
    assert lists.items[0].tolist() == expected[:20]


@pytest.fixture
def authors(real_data):
    return json.loads((real_data / "samples/rm2-ppc-expected.json").read_text())


@pytest.mark.parametrize("pooled_from", [1, 1000])
def test_rm2_gives_the_authors_scores(authors, monkeypatch, pooled_from):
    monkeypatch.setattr(circles, "POOLED_FROM_MEMBERS", pooled_from)
    monkeypatch.setattr(circles, "POOLED_ITEM_PAIR_COST", 0)
    case = authors["rm2"]
    r, clusters = np.array(case["ratings_item_by_user"]).T, np.array(case["clustering"])
    monkeypatch.setattr(relevance, "cluster_users", lambda *arguments: clusters)
    model = {"model": "rm2", "smoothing": "jelinek-mercer", "lambda": case["lambda"]}
    (lists,) = rank(judge_of(r, 1.0 * (r == 0), n=100, users="all"), model)
    for user, item, expected in case["expected_user_item_logscore"]:
        ours = lists.scores[user - 1][lists.items[user - 1] == item - 1].item()
        n, size = np.count_nonzero(r[user - 1]), np.sum(clusters == clusters[user - 1])
        assert ours + (n - 1) * np.log(100) - n * np.log(size) == pytest.approx(expected, abs=1e-4)


def test_ppc_gives_the_authors_update(authors):
    case = {key: np.array(value) for key, value in authors["ppc"].items()}
    rows: Csr = interactions(case["ratings_item_by_user"].T).ratings
    w = case["W_init"]
    h, _ = ppc.update_h(np.arange(30), rows, case["H_init"], w, w.T @ w)
    assert np.allclose(h, case["H_after_1"], rtol=1e-9)


def test_ease_refuses_a_matrix_that_cannot_fit():
    frame = pd.DataFrame({"user": np.arange(2_000_000) % 7, "item": np.arange(2_000_000)})
    with pytest.raises(InputError, match=r"EASE .* needs about 32,0\d\d\.\d GB"):
        run({"models": {"EASE": {"model": "ease"}}}, data=frame)


@pytest.mark.parametrize(("iterations", "warned"), [(100, True), (1, False)])
def test_a_collapsed_clustering_is_reported(caplog, iterations, warned):
    model = {"model": "rm2", "clusters": 3, "iterations": iterations}
    run({"dataset": {"name": "demo"}, "models": {"RM2": model}})
    assert ("in one of its 3 clusters" in caplog.text) == warned

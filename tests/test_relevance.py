"""Relevance models and PPC, beyond the contract."""

import json
from fractions import Fraction

import dense
import numpy as np
import pytest
from contract import PROTOCOLS, check
from helpers import evaluator_of, interactions, random_split, rank, run

from recsys_cli.kernels.sparse import Csr
from recsys_cli.models.relevance import circles, ppc
from recsys_cli.models.relevance import models as relevance


@pytest.mark.parametrize("candidates", PROTOCOLS)
@pytest.mark.parametrize(("kind", "n"), [("stars", 3), ("plays", 10), ("real", 80)])
def test_large_clusters_match_by_their_own_route(monkeypatch, candidates, kind, n):
    for name, value in {"FROM_MEMBERS": 15, "ITEM_PAIR_COST": 0, "AT_ONCE": 10}.items():
        monkeypatch.setattr(f"recsys_cli.models.relevance.circles.POOLED_{name}", value)
    monkeypatch.setattr("recsys_cli.kernels.relevance.pooled.TILE", 3)
    train, test = random_split(9, 60, 80, 0.15, kind=kind)
    evaluator = evaluator_of(train, test, threshold=1, n=n, candidates=candidates)
    formulas = [one for one in dense.relevance.SETTINGS if one["neighborhood"] == "ppc"]
    for settings, lists in zip(formulas, rank(evaluator, *formulas)):
        check(settings, lists, evaluator, train, test)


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
    (lists,) = rank(evaluator_of(train, test, n=20), settings | {"neighborhood": "knn"})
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
    (lists,) = rank(evaluator_of(r, 1.0 * (r == 0), n=100, users="all"), model)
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


@pytest.mark.parametrize(("iterations", "warned"), [(100, True), (1, False)])
def test_a_collapsed_clustering_is_reported(caplog, iterations, warned):
    model = {"model": "rm2", "clusters": 3, "iterations": iterations}
    run({"dataset": {"name": "demo"}, "models": {"RM2": model}})
    assert ("in one of its 3 clusters" in caplog.text) == warned

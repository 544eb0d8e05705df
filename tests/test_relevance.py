"""Relevance models and PPC, beyond the contract."""

import json
from fractions import Fraction

import dense
import numpy as np
import pytest
import yaml
from contract import PROTOCOLS, check, check_scores
from dense.relevance import SETTINGS, smoothed
from helpers import ROOT, evaluator_of, fit, interactions, random_split, rank, run, search
from test_contract import new_query

from recsys_cli.data.feedback import Feedback
from recsys_cli.models.relevance import fitted as states
from recsys_cli.models.relevance import models as relevance
from recsys_cli.models.relevance import ppc

IN_CLUSTERS = [one for one in SETTINGS if one["neighborhood"] == "ppc"]


@pytest.fixture
def large_clusters(monkeypatch):
    """Small clusters take the route of large ones, in many pieces."""
    sizes = {"LARGE_FROM_USERS": 1, "ITEM_PAIR_COST": 0, "RM1_BLOCK": 10, "RM2_BLOCK": 10}
    for name, value in sizes.items():
        monkeypatch.setattr(states, name, value)
    for name in ("USERS_AT_ONCE", "ITEMS_AT_ONCE"):
        monkeypatch.setattr(f"recsys_cli.kernels.relevance.large_clusters.{name}", 3)


@pytest.fixture(params=["small", "large"])
def either_route(request):
    if request.param == "large":
        request.getfixturevalue("large_clusters")


@pytest.mark.parametrize("candidates", PROTOCOLS)
@pytest.mark.parametrize(("kind", "n"), [("stars", 3), ("plays", 10), ("real", 80)])
def test_large_clusters_match_the_formula(large_clusters, candidates, kind, n):
    train, test = random_split(9, 60, 80, 0.15, kind=kind)
    evaluator = evaluator_of(train, test, threshold=1, n=n, candidates=candidates)
    for settings, lists in zip(IN_CLUSTERS, rank(evaluator, *IN_CLUSTERS)):
        check(settings, lists, evaluator, train, test)


def test_new_histories_in_large_clusters_match_the_formula(large_clusters):
    train, histories = random_split(10)[0], sum(random_split(11, 25))
    histories[3] = 0
    query = new_query(histories, 2)
    for settings in IN_CLUSTERS:
        fitted, work = fit(Feedback(interactions(train), 2), settings)
        lists = fitted.rank(query.weighted(settings.get("weights", "graded")), work)
        scores = np.where(histories == 0, dense.scores(train, 2, histories, **settings), -np.inf)
        check_scores(settings, lists, query.users, scores, query.n, True)


@pytest.mark.parametrize("amount", [1e-7, 1e-14, 1e-40])
def test_a_trace_of_smoothing_loses_no_accuracy(either_route, amount):
    train, test = random_split(15, 60, 80, 0.1)
    evaluator = evaluator_of(train, test, n=40)
    for model in ("rm1", "rm2"):
        settings = {"model": model, "smoothing": "dirichlet", "mu": amount, "neighborhood": "ppc"}
        settings |= {"clusters": 2, "iterations": 3}
        scores = np.where(train == 0, dense.scores(train, 0, **settings), -np.inf)
        check_scores(
            settings, *rank(evaluator, settings), evaluator.task.query.users, scores, 40, False
        )


@pytest.mark.parametrize("model", ["rm1", "rm2"])
def test_scores_above_0_still_tie_by_index(either_route, model):
    train = np.ones((200, 8), int)
    train[0, 1:] = 0
    assert first_list(train, model, "dirichlet", "1", n=4) == [1, 2, 3, 4]


def exact_order(train, model, smoothing, amount):
    """User 0's unrated items as fractions order them, with everyone else for a neighbour."""
    p = smoothed(train.astype(object) * Fraction(1), smoothing, Fraction(amount))[1:]
    unrated, p_j = np.flatnonzero(train[0] == 0), p[:, train[0] > 0]
    if model == "rm1":
        exact = np.prod(p_j, axis=1) @ p[:, unrated]
    else:
        exact = np.prod(p[:, unrated].T @ p_j, axis=1)
    return [unrated[i] for i in sorted(range(len(unrated)), key=lambda i: -exact[i]) if exact[i]]


def first_list(train, model, smoothing, amount, n):
    test = np.zeros_like(train)
    test[0, -1] = 1
    settings = {"model": model, "smoothing": smoothing, "clusters": 1, "iterations": 1}
    settings[relevance.AMOUNT_OF[smoothing]] = float(Fraction(amount))
    items = rank(evaluator_of(train, test, n=n), settings)[0].items[0]
    return items[items >= 0].tolist()


@pytest.mark.parametrize("model", ["rm1", "rm2"])
@pytest.mark.parametrize(
    ("smoothing", "amount"), [("jelinek-mercer", "1/8"), ("additive", "1/64"), ("dirichlet", "0")]
)
def test_long_profiles_rank_as_in_exact_arithmetic(either_route, model, smoothing, amount):
    rng, profile = np.random.default_rng(0), 600
    train = rng.integers(1, 4, (5, profile + 25)) * (rng.random((5, profile + 25)) < 0.6)
    train[0, :profile], train[0, profile:] = 1, 0
    if amount == "0":  # Likelihoods are above 0, but hundreds of orders of magnitude apart.
        train[1:, :profile], train[1:, -1] = 1, [0, 2000, 9000, 30_000]
    arguments = train, model, smoothing, amount
    assert first_list(*arguments, n=20) == exact_order(*arguments)[:20]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("smoothing", list(relevance.AMOUNT_OF))
def test_equally_likely_neighbours_leave_ties_to_far_less_likely_ones(
    either_route, seed, smoothing
):
    rng, profile = np.random.default_rng(seed), 60
    train = np.zeros((10, profile + 16), int)
    train[0, :profile] = 1
    for row, shared in zip(train[1:], np.repeat([60, 35, 5], 3)):
        row[:shared], row[profile:] = 1, rng.permutation([0] * 10 + [1] * 6)
    arguments = train, "rm1", smoothing, "1/16"
    assert first_list(*arguments, n=9) == exact_order(*arguments)[:9]


@pytest.mark.parametrize("model", ["rm1", "rm2"])
@pytest.mark.parametrize("around", [{"clusters": 3}, {"neighborhood": "knn", "k": 5}], ids=str)
def test_a_neighbours_share_is_their_responsibility(model, around):
    train, test = random_split(16)
    task = evaluator_of(train, test, users="with-relevant").task
    settings = {"model": model, "smoothing": "dirichlet", "mu": 9} | around
    fitted, work = fit(task.train, settings)
    lists, p = fitted.rank(task.query, work), smoothed(train, "dirichlet", 9)
    user, items, scores = task.query.users[0], lists.items[0], lists.scores[0]
    side, neighbors, parts = fitted.explain(task.query, user, items)
    assert side == "user" and user not in neighbors
    for item, shares in zip(items, parts / scores[:, None]):
        p_j = p[neighbors][:, train[user] > 0]
        terms = p[neighbors, item, None] * (p_j if model == "rm2" else p_j.prod(1, keepdims=True))
        assert (shares > 0).all() and np.allclose(shares, (terms / terms.sum(0)).mean(1), 1e-8, 0)


@pytest.mark.parametrize("around", [{"clusters": 3}, {"neighborhood": "knn"}], ids=str)
def test_an_empty_history_gets_popular_items_and_no_explanation(around):
    train, query = random_split(17)[0], new_query(np.zeros((1, 30)), 0)
    fitted, work = fit(Feedback(interactions(train), 0), {"model": "rm2"} | around)
    (items,), (scores,) = fitted.rank(query, work)
    assert np.allclose(scores, np.log(np.sort(train.sum(0))[::-1][:8] / train.sum()))
    assert fitted.explain(query, 0, items) is None


def fitted_on(ratings, **settings):
    return fit(Feedback(interactions(ratings), 0), {"model": "rm2"} | settings)[0]


def test_ppc_finds_groups_and_puts_a_new_user_in_theirs():
    rng, group = np.random.default_rng(0), np.arange(120) % 3
    liked = rng.random((120, 45)) < np.where(group[:, None] == np.arange(45) % 3, 0.6, 0.02)
    clustering = fitted_on(liked[:90] * 4, clusters=3).clustering
    assigned = clustering.assign(interactions(liked[90:] * 4).ratings)
    found = np.concatenate([clustering.clusters, assigned])
    assert len(set(found)) == 3 and (found == found[group]).all()


def test_an_item_unseen_in_training_changes_no_list():
    train, histories = random_split(18)[0], np.zeros((2, 30))
    histories[:, :2], histories[1, 2] = 4, 5
    fitted, work = fit(Feedback(interactions(train), 0), {"model": "rm2", "clusters": 3})
    without, with_unseen = fitted.rank(new_query(histories, 0), work).items
    assert (without >= 0).all() and np.array_equal(without, with_unseen)


def test_the_seed_decides_the_clusters():
    ratings = sum(random_split(19))
    a, b, c = (fitted_on(ratings, clusters=5, seed=seed).clustering.clusters for seed in (1, 1, 2))
    assert np.array_equal(a, b) and not np.array_equal(a, c)


@pytest.fixture
def authors(real_data):
    return json.loads((real_data / "samples/rm2-ppc-expected.json").read_text())


def test_rm2_gives_the_authors_scores(authors, either_route, monkeypatch):
    case = authors["rm2"]
    r, found = np.array(case["ratings_item_by_user"]).T, np.array(case["clustering"])
    given = ppc.Clustering(found, interactions(r).ratings, np.ones((1, found.max() + 1)), 1)
    monkeypatch.setattr(relevance, "cluster_users", lambda *arguments: given)
    model = {"model": "rm2", "smoothing": "jelinek-mercer", "lambda": case["lambda"]}
    (lists,) = rank(evaluator_of(r, 1.0 * (r == 0), n=100, users="all"), model)
    for user, item, expected in case["expected_user_item_logscore"]:
        ours = lists.scores[user - 1][lists.items[user - 1] == item - 1].item()
        n, size = np.count_nonzero(r[user - 1]), np.sum(found == found[user - 1])
        assert ours + (n - 1) * np.log(100) - n * np.log(size) == pytest.approx(expected, abs=1e-4)


def test_ppc_gives_the_authors_update(authors):
    case = {key: np.array(value) for key, value in authors["ppc"].items()}
    r, w = case["ratings_item_by_user"].T, case["W_init"]
    assert np.allclose(ppc.step_h(case["H_init"], r @ w, w.T @ w), case["H_after_1"], rtol=1e-9)


def smoothing_study(iterations, *labels):
    """The results of these RM2 grids on MovieLens 100K, and their P@5 by model and point."""
    config = yaml.safe_load((ROOT / "configs/ml100k-smoothing.yaml").read_text())
    models = {label: config["models"][label] | {"iterations": iterations} for label in labels}
    del config["reference"]
    results = search(config | {"models": models | {"POP": {"model": "popularity"}}})
    return results, results.grid.query("metric == 'P@5'").groupby(["model", "point"]).value.mean()


def test_ecir_rm2_reaches_the_published_precision_and_discounting_decays_least(real_data):
    results, curves = smoothing_study(100, "RM2-AD", "RM2-JM", "RM2-DP")
    best = results.metrics.query("metric == 'P@5'").set_index("model").value
    assert best["POP"] == pytest.approx(0.240, abs=0.001)
    assert best["RM2-AD"] == pytest.approx(0.327, abs=0.01)
    loss = curves.xs(2, level="point") - curves.xs(11, level="point")
    assert loss["RM2-AD"] < loss["RM2-DP"] < loss["RM2-JM"] and loss["RM2-JM"] > 0.06


def test_ecir_discounting_is_flat_after_ten_iterations(real_data):
    _, curves = smoothing_study(10, "RM2-AD")
    assert np.ptp(curves["RM2-AD"].loc[2:]) < 0.01


def test_ppc_does_not_collapse_on_real_data(real_data):
    rows = np.loadtxt(real_data / "ml-100k/u1.base", int)
    ratings = np.zeros((943, 1682))
    ratings[rows[:, 0] - 1, rows[:, 1] - 1] = rows[:, 2]
    clustering = fitted_on(ratings).clustering
    assert np.bincount(clustering.clusters).max() < 0.4 * 943 and clustering.w.sum(axis=0).min() > 1


def test_coat_tells_models_from_random_lists(real_data):
    results = run(ROOT / "configs/coat.yaml", only=["RM2-AD", "RND"])
    precision = results.metrics.query("metric == 'P@5'").set_index("model").value
    assert precision["RM2-AD"] > 2 * precision["RND"]

"""kNN and RP3beta, beyond the contract."""

import tracemalloc

import dense
import numpy as np
import pytest
import scipy.sparse as sp
import yaml
from contract import check, check_scores
from helpers import ROOT, evaluator_of, fit, interactions, model_of, random_split, rank, run
from hypothesis import given
from hypothesis import strategies as st
from test_contract import new_query

from recsys_cli.data.feedback import Feedback
from recsys_cli.kernels.cooccurrence import dense_gram
from recsys_cli.kernels.sparse import transpose
from recsys_cli.models.item_weights import ItemWeights
from recsys_cli.models.neighbors import search
from recsys_cli.models.neighbors.knn import nearest_neighbors
from recsys_cli.models.neighbors.similarity import Similarity, Space
from recsys_cli.models.training import Training
from recsys_cli.support.errors import InputError

NEIGHBORS = "recsys_cli.models.neighbors"


def peak_bytes(job):
    job()  # Kernels are compiled or loaded first.
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def training(ratings):
    feedback = Feedback(interactions(ratings), 0)
    return Training(feedback, 0, fit(feedback, {"model": "popularity"})[1])


@pytest.mark.parametrize("costs", [(1e9, 1e9), (0, 1e9), (1e9, 0)], ids=["pairs", "users", "dense"])
@pytest.mark.parametrize("density", [0.08, 0.4])
def test_every_route_to_all_item_neighbors_matches(monkeypatch, costs, density):
    for name, cost in zip(("RATING_COST", "DENSE_COST"), costs):
        monkeypatch.setattr(f"{NEIGHBORS}.all_neighbors.{name}", cost)
    monkeypatch.setattr(f"{NEIGHBORS}.all_neighbors.TILE", 50)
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
    rows = interactions(r).ratings
    gram = dense_gram(rows, transpose(rows), float)
    assert np.allclose(gram, r @ r.T, rtol=1e-13, atol=0)


def test_cosine_uses_whole_norms():
    train, test = np.array([[4, 3, 0, 0], [2, 0, 1, 2]]), np.array([[0, 0, 1, 0], [0, 0, 0, 0]])
    (lists,) = rank(evaluator_of(train, test), {"model": "user-knn"})
    assert lists.scores[0, :2] == pytest.approx([2 * 0.53333, 0.53333], abs=1e-5)


def test_more_pairs_than_32_bits_hold():
    size = 46_342
    data = interactions(np.ones((1, size)))
    space = Space(Feedback(data, 0), "item", "none")
    among = search.NeighborSearch.within(space, {Similarity("cosine"): 3}, (True,))
    assert among.index.reach.sum() > 2**31
    (found,) = among.nearest(np.array([0, size - 1]))
    assert found.indices.tolist() == [1, 2, 3, 0, 1, 2]


@pytest.mark.parametrize("scale", [0.1, 1 / 3, 7e5, 1e-40])
@pytest.mark.parametrize("kind", ["ones", "stars", "plays"])
def test_lists_do_not_depend_on_the_scale_of_the_ratings(kind, scale):
    train, test = random_split(20, 90, 70, 0.15, "stars" if kind == "ones" else kind)
    train = np.sign(train) if kind == "ones" else train
    kinds = ["cosine", "probabilistic", "jaccard", "pearson", "dot", "asymmetric"]
    settings = [{"model": "rp3beta", "k": 5, "weights": "graded"}] + [
        {"model": model, "k": 5, "similarity": similarity}
        for model in ("user-knn", "item-knn")
        for similarity in kinds
    ]
    plain, scaled = (rank(evaluator_of(train * s, test), *settings) for s in (1, scale))
    for one, a, b in zip(settings, plain, scaled):
        assert np.array_equal(a.items, b.items), one


@pytest.mark.parametrize(("kind", "candidates"), [("stars", "all-items"), ("real", "test-ratings")])
def test_sparse_rows_match_when_they_are_listed_and_when_they_are_scanned(
    monkeypatch, kind, candidates
):
    monkeypatch.setattr("recsys_cli.kernels.cooccurrence.TILE", 128)
    train, test = random_split(21, 280, 300, 0.04, kind)
    evaluator = evaluator_of(train, test, threshold=1, n=3, candidates=candidates)
    grid = [{"k": 2}, {"k": 6}, {"k": 6, "normalized": True}, {"k": 30, "similarity": "pearson"}]
    settings = [{"model": model} | one for model in ("user-knn", "item-knn") for one in grid]
    for one, lists in zip(settings, rank(evaluator, *settings)):
        check(one, lists, evaluator, train, test)


@pytest.mark.parametrize("factor", [0.5, 40, np.pi])
def test_a_new_history_may_have_weights_that_no_training_user_gave(factor):
    train, histories = random_split(22)[0], random_split(23, 10)[0] * factor
    settings = {"model": "user-knn", "k": 5, "shrinkage": 3}
    fitted, work = fit(Feedback(interactions(train), 0), settings)
    query = new_query(histories, 0)
    scores = np.where(histories == 0, dense.scores(train, 0, histories, **settings), -np.inf)
    check_scores(settings, fitted.rank(query, work), query.users, scores, query.n, False)


def test_user_knn_of_the_profile_refuses_new_histories():
    settings, train = {"model": "user-knn", "neighbors_of": "profile"}, random_split(24)[0]
    fitted, work = fit(Feedback(interactions(train), 0), settings)
    with pytest.raises(InputError, match="`user-knn` with `neighbors_of: profile`"):
        model_of(settings).check_new_histories()
    with pytest.raises(InputError, match="Use `neighbors_of: target`"):
        fitted.rank(new_query(train, 0), work)


@pytest.mark.parametrize("similarity", ["cosine", "jaccard"])
def test_fitting_all_item_neighbors_keeps_no_matrix_of_pairs(monkeypatch, similarity):
    monkeypatch.setattr(f"{NEIGHBORS}.knn.PAIRS_AT_ONCE", 50_000)
    items, settings = 1500, {"model": "item-knn", "k": "all", "similarity": similarity}
    train, test = random_split(25, 12, items, 0.9)
    evaluator = evaluator_of(train, test)
    query = evaluator.task.query
    fitted, work = fit(evaluator.task.train, settings)
    assert (
        peak_bytes(lambda: fit(evaluator.task.train, settings)[0].rank(query, work)) < 2 * items**2
    )
    lists = fitted.rank(query, work)
    scores = np.where(train == 0, dense.scores(train, 0, **settings), -np.inf)
    check_scores(settings, lists, query.users, scores, query.n, False)
    parts = fitted.explain(query, query.users[0], lists.items[0]).parts
    assert np.allclose(parts.sum(axis=1), lists.scores[0])


@pytest.mark.parametrize("model", ["user-knn", "item-knn"])
def test_a_long_grid_of_mu_takes_linear_work_and_its_estimated_memory(monkeypatch, model):
    train, test = random_split(26, 300, 300, 0.4)
    evaluator, original, weighed = evaluator_of(train, test, n=1), search.nearest, []
    grid = [{"model": model, "similarity": "probabilistic", "k": 50, "mu": mu} for mu in range(160)]

    def counting(index, weightings, rows, *more):
        weighed.append(len(weightings.k) * len(rows))
        return original(index, weightings, rows, *more)

    monkeypatch.setattr(search, "nearest", counting)
    peak = peak_bytes(lambda: rank(evaluator, *grid))
    assert sum(weighed) <= 2 * len(grid) * 300  # The grid was ranked twice.
    models = list(map(model_of, grid))
    estimate = models[0].family_memory(models, 300, 300, np.count_nonzero(train))
    assert estimate / 20 < peak < estimate


@pytest.mark.parametrize("side", ["user", "item"])
@pytest.mark.parametrize("kind", [{"shrinkage": 2}, {"similarity": "probabilistic", "mu": 9}])
def test_the_public_search_gives_the_neighbors_of_the_formula(side, kind):
    ratings = random_split(27)[0]
    rows = ratings if side == "user" else ratings.T
    with np.errstate(all="ignore"):
        w = dense.neighbors.similarities(rows, rows != 0, **kind)[1]
    found = nearest_neighbors(training(ratings), side, 4, **kind)
    assert np.allclose(found.toarray(), w * dense.neighbors.neighbors(w, 4), rtol=1e-12)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"side": "items"}, "`side` must be"),
        ({"k": 0}, "`k`"),
        ({"similarity": "cos"}, "`similarity`"),
        ({"mu": 5}, "`mu`: has no effect with `similarity: cosine`"),
        ({"normalized": True}, "no parameter `normalized`"),
    ],
)
def test_the_public_search_names_a_bad_argument(arguments, message):
    with pytest.raises(InputError, match=message):
        nearest_neighbors(training(np.eye(3)), **{"side": "item", "k": 2} | arguments)


@pytest.mark.parametrize("form", [np.array, sp.csr_array, sp.coo_matrix])
@pytest.mark.parametrize("lowest", [-3, 0])
def test_item_weights_drop_scores_only_if_they_are_sparse_and_never_negative(form, lowest):
    rng, histories = np.random.default_rng(28), random_split(28, 9)[0]
    weights = rng.integers(lowest, 3, (30, 30)) * (rng.random((30, 30)) < 0.1)
    query, scores = new_query(histories, 0, n=30), histories @ weights * 1.0
    scores[(histories != 0) | ~histories.any(axis=1, keepdims=True)] = -np.inf
    if form is not np.array and lowest == 0:
        scores[scores == 0] = -np.inf
    lists = ItemWeights(form(weights)).rank(query, training(histories).work)
    check_scores({"model": "rp3beta"}, lists, query.users, scores, 30, True)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (np.full((3, 3), np.nan), "NaN"),
        (sp.csr_array(np.diag([1, np.inf, 1])), "infinite"),
        (np.ones((3, 2)), r"shape \(3, 2\)"),
        (sp.eye_array(4), r"needs the shape \(3, 3\)"),
        (np.ones(3), r"shape \(3,\)"),
        (None, "matrix of numbers"),
    ],
)
def test_bad_item_weights_are_refused(weights, message):
    with pytest.raises(InputError, match=message):
        ItemWeights(weights).rank(new_query(np.eye(3), 0), training(np.eye(3)).work)


@pytest.mark.parametrize(
    ("name", "tolerance"),
    [
        ("ncf-ml-1m", 0.0005),
        ("umap22-ml-1m", 0.0015),
        ("umap22-epinions", 0.0015),
        ("gowalla", 0.001),
    ],
)
def test_published_values(real_data, name, tolerance):
    config = ROOT / "configs" / f"{name}.yaml"
    models = yaml.safe_load(config.read_text())["models"]
    labels = [label for label, one in models.items() if one["model"] in dense.neighbors.FORMULAS]
    results = run(config, only=",".join(labels))
    assert set(results.metrics.model) == set(labels) and len(labels) > 1
    for row in results.metrics.itertuples():
        published = results.config["reference"][row.model][row.metric]
        assert row.value == pytest.approx(published, abs=tolerance), row

"""What every model must do."""

import dense
import numpy as np
import pytest
from helpers import judge_of, model_of, random_split, rank
from hypothesis import given
from hypothesis import strategies as st

from recsys_cli.models import ppc
from recsys_cli.models.registry import BUILT_IN
from recsys_cli.models.training import Training

KNN = [
    {"model": side, "normalized": normalized} | kind | size
    for side in ("user-knn", "item-knn")
    for normalized in (False, True)
    for kind in (
        {"similarity": "cosine"},
        {"similarity": "probabilistic", "mu": 0},
        {"similarity": "probabilistic", "mu": 20},
    )
    for size in (
        {"k": 4},
        {"k": "all"},
        {"k": "all", "min_neighbors": 3},
        {"k": 9, "min_neighbors": 2},
    )
] + [
    {"model": side, "k": 5} | kind
    for side in ("user-knn", "item-knn")
    for kind in (
        {"shrinkage": 7},
        {"similarity": "jaccard"},
        {"similarity": "jaccard", "shrinkage": 2, "normalized": True},
        {"similarity": "pearson"},
        {"similarity": "pearson", "shrinkage": 1, "normalized": True, "k": "all"},
        {"neighbors_of": "profile"},
        {"neighbors_of": "profile", "k": 2, "normalized": True, "min_neighbors": 2},
    )
]
RELEVANCE = [
    {"model": model, "smoothing": smoothing, key: amount} | around
    for model in ("rm1", "rm2")
    for smoothing, key, amount in [
        ("jelinek-mercer", "lambda", 0),
        ("jelinek-mercer", "lambda", 0.3),
        ("jelinek-mercer", "lambda", 1),
        ("dirichlet", "mu", 50),
        ("absolute-discounting", "delta", 0.8),
        ("additive", "gamma", 0.1),
    ]
    for around in (
        {"neighborhood": "knn", "k": 6},
        {"neighborhood": "ppc", "clusters": 4, "iterations": 10},
    )
] + [
    {"model": "rm2", "smoothing": "dirichlet", "mu": 5, "neighborhood": "knn"} | around
    for around in (
        {"k": "all"},
        {"k": 3, "similarity": "probabilistic"},
        {"k": 3, "similarity": "jaccard"},
    )
]
OTHERS = [
    {"model": "popularity"},
    {"model": "average", "min_ratings": 3},
    {"model": "average", "min_ratings": 1, "smoothing": 4},
    {"model": "ials", "factors": 3, "alpha": 2, "regularization": 1, "iterations": 4},
    {"model": "ease", "regularization": 10},
    {"model": "rp3beta", "k": "all", "alpha": 0.7, "beta": 0.4},
    {"model": "rp3beta", "k": 6},
]
FORMULAS = KNN + RELEVANCE + OTHERS
EVERY = [*FORMULAS, {"model": "random"}]
PROTOCOLS = ["all-items", "test-items", "training-items", "test-ratings"]


def check(settings, lists, judge, train, test):
    start, training = {}, Training(judge.feedback, 0, None)
    if settings["model"] == "ials":
        start = {"start": model_of(settings).start(training)}
    elif settings.get("neighborhood") == "ppc":
        start = {"start": ppc.start(training, settings["clusters"])}
    scores = dense.scores(train, judge.feedback.threshold, **settings, **start)
    scores[~dense.candidates(train, test, judge.evaluation.candidates)] = -np.inf
    # ALS is solved to a tolerance. For the others, near ties may fall either way.
    tolerance = {"rtol": 0.02, "atol": 0.02} if settings["model"] == "ials" else {"rtol": 1e-9}
    tolerance |= {"atol": 1e-11} if settings["model"] == "ease" else {}
    exact = settings["model"] not in ("ials", "ease", "rm1")
    for user, items, values in zip(judge.users, *lists):
        expected, listed = dense.best(scores[user], judge.depth), items >= 0
        assert listed.sum() == len(expected), (settings, user)
        assert np.allclose(values[listed], scores[user, items[listed]], **tolerance), (
            settings,
            user,
        )
        assert np.allclose(values[listed], scores[user, expected], **tolerance), (settings, user)
        if exact and len(set(train.flat)) < 12:
            assert items[listed].tolist() == expected, (settings, user)


def test_the_suite_covers_every_model():
    assert {one["model"] for one in EVERY} == {kind.name for kind in BUILT_IN} - {"file"}


@pytest.mark.parametrize("settings", FORMULAS, ids=lambda one: "-".join(map(str, one.values())))
def test_each_model_alone_matches_its_formula(settings):
    train, test = random_split(0)
    judge = judge_of(train, test, threshold=2)
    check(settings, *rank(judge, settings), judge, train, test)


@pytest.mark.parametrize("candidates", PROTOCOLS)
@pytest.mark.parametrize(
    ("kind", "threshold"), [("stars", 0), ("halves", 3), ("plays", 0), ("real", 1.1)]
)
def test_all_models_together_match_on_other_data(candidates, kind, threshold):
    train, test = random_split(1, kind=kind)
    judge = judge_of(train, test, threshold, candidates=candidates)
    formulas = [one for one in FORMULAS if kind != "plays" or one["model"] != "ials"]
    for settings, lists in zip(formulas, rank(judge, *formulas)):
        check(settings, lists, judge, train, test)


@pytest.mark.parametrize("pair_cost", [0, 1e9], ids=["pairs", "regrouped"])
@pytest.mark.parametrize("density", [0.08, 0.4])
def test_both_routes_to_all_item_neighbors_match(monkeypatch, pair_cost, density):
    monkeypatch.setattr("recsys_cli.models.all_neighbors.PAIR_COST", pair_cost)
    train, test = random_split(8, 25, 120, density)
    judge = judge_of(train, test, threshold=2, n=120)
    formulas = [one for one in KNN if one["model"] == "item-knn" and one["k"] == "all"]
    for settings, lists in zip(formulas, rank(judge, *formulas)):
        check(settings, lists, judge, train, test)


@pytest.mark.parametrize("candidates", PROTOCOLS)
@pytest.mark.parametrize(("kind", "n"), [("stars", 3), ("plays", 10), ("real", 80)])
def test_large_clusters_match_by_their_own_route(monkeypatch, candidates, kind, n):
    for name, value in {"FROM_MEMBERS": 15, "ITEM_PAIR_COST": 0, "AT_ONCE": 10}.items():
        monkeypatch.setattr(f"recsys_cli.models.circles.POOLED_{name}", value)
    monkeypatch.setattr("recsys_cli.kernels.relevance.pooled.TILE", 3)
    train, test = random_split(9, 60, 80, 0.15, kind=kind)
    judge = judge_of(train, test, threshold=1, n=n, candidates=candidates)
    formulas = [one for one in RELEVANCE if one["neighborhood"] == "ppc"]
    for settings, lists in zip(formulas, rank(judge, *formulas)):
        check(settings, lists, judge, train, test)


@pytest.fixture
def tiny_pieces(monkeypatch):
    """Many blocks, tiles, passes and panels, even on small data."""
    for name, value in {
        "models.training.SMALLEST_BLOCK": 500,
        "models.training.LARGEST_BLOCK": 30_000,
        "models.base.SCORES_AT_ONCE": 100,
        "models.neighborhoods.PAIRS_AT_ONCE": 4000,
        "models.ease.PANEL": 7,
        "kernels.cooccurrence.TILE": 128,
    }.items():
        monkeypatch.setattr(f"recsys_cli.{name}", value)


@pytest.mark.parametrize(
    ("users", "items", "density"), [(300, 40, 0.3), (40, 300, 0.3), (300, 280, 0.02)]
)
def test_tiles_passes_and_sparse_routes_match(tiny_pieces, users, items, density):
    train, test = random_split(2, users, items, density)
    judge, formulas = judge_of(train, test, threshold=1, n=20), FORMULAS[::7] + OTHERS
    for settings, lists in zip(formulas, rank(judge, *formulas, threads=2)):
        check(settings, lists, judge, train, test)


@given(
    st.integers(0, 10**6),
    st.integers(3, 25),
    st.integers(3, 25),
    st.sampled_from(KNN + RELEVANCE + OTHERS[:3]),
    st.sampled_from(PROTOCOLS),
    st.integers(1, 30),
)
def test_any_small_data_matches(seed, users, items, settings, candidates, n):
    train, test = random_split(seed, users, items, density=0.6)
    judge = judge_of(train, test, threshold=seed % 4, n=n, candidates=candidates)
    check(settings, *rank(judge, settings), judge, train, test)


@pytest.mark.parametrize("candidates", PROTOCOLS)
def test_lists_hold_distinct_candidates_and_no_rated_item(candidates):
    train, test = random_split(3)
    judge = judge_of(train, test, threshold=3, n=30, candidates=candidates)
    allowed = dense.candidates(train, test, candidates)
    for settings, lists in zip(EVERY, rank(judge, *EVERY)):
        for user, items, scores in zip(judge.users, *lists):
            listed = items[: np.count_nonzero(items >= 0)]
            assert allowed[user, listed].all() and len(set(listed)) == len(listed), settings
            assert np.isfinite(scores[: len(listed)]).all(), settings
            assert settings["model"] != "random" or len(listed) == allowed[user].sum()


def test_threads_and_block_sizes_change_nothing(request):
    judge = judge_of(*random_split(4, 90, 60), threshold=2)
    whole = rank(judge, *EVERY)
    request.getfixturevalue("tiny_pieces")
    one, three = rank(judge, *EVERY), rank(judge, *EVERY, threads=3)
    for settings, a, b, c in zip(EVERY, whole, one, three):
        assert np.array_equal(b.items, c.items) and np.array_equal(b.scores, c.scores), settings
        assert np.allclose(a.scores, b.scores, atol=1e-3 * (settings["model"] == "ials") + 1e-9)
        assert settings["model"] in ("ials", "ease") or np.array_equal(a.items, b.items), settings


def test_every_point_of_a_family_equals_that_setting_alone():
    judge = judge_of(*random_split(5, 70, 50), threshold=2)
    for settings, together in zip(EVERY, rank(judge, *EVERY)):
        (alone,) = rank(judge, settings)
        assert np.array_equal(together.items, alone.items), settings
        assert np.allclose(together.scores, alone.scores, rtol=1e-11), settings


def test_test_rows_have_no_influence():
    train, test = random_split(6)
    other = np.random.default_rng(0).permuted(test) * (train == 0)
    first, second = (rank(judge_of(train, rows, 2, users="all"), *EVERY) for rows in (test, other))
    for settings, a, b in zip(EVERY, first, second):
        assert np.array_equal(a.items, b.items) and np.array_equal(a.scores, b.scores), settings


def test_training_data_without_any_weight():
    train, test = random_split(7)
    judge = judge_of(np.minimum(train, 2), test, threshold=3)
    for settings, lists in zip(EVERY, rank(judge, *EVERY)):
        assert settings["model"] in ("random", "average") or (lists.items < 0).all(), settings

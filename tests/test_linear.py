"""The linear models, beyond the contract."""

import dense
import numpy as np
import pandas as pd
import pytest
from helpers import evaluator_of, fit, interactions, model_of, random_split, rank, run
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag, cho_factor, cho_solve
from sklearn.linear_model import ElasticNet

from recsys_cli import InputError
from recsys_cli.data.feedback import Feedback
from recsys_cli.engine.checkpoints import SavedWork
from recsys_cli.engine.executor import Executor
from recsys_cli.models.linear import cholesky, ease
from recsys_cli.models.linear.svd import singular_vectors
from recsys_cli.models.training import Training
from recsys_cli.support.cache import Cache


def rows_of(matrix):
    return Feedback(interactions(matrix), 0).user_items


def work_of(enabled=False):
    return SavedWork(Executor(), Cache(enabled=enabled), "key", "model")


def fitted_on(matrix, **settings):
    return fit(Feedback(interactions(matrix), 0), settings)[0]


def huge_counts(users, items):
    """Plays, of which some are in the millions and shared by two users."""
    plays = sum(random_split(0, users, items, kind="plays"))
    plays[2:4, :3], plays[4:6, :3], plays[6, 5] = 0, [[5e6, 0, 0], [3e6, 2e6, 0]], 4e6
    plays[2:4, 2] = 4e6, 1e6
    return plays


def exact_ease(x, regularization):
    """W from an elimination in integers, which rounds only at the end."""
    size, whole = x.shape[1], x.astype(int).astype(object)
    identity = np.eye(size, dtype=int).astype(object)
    table, divisor = np.hstack([whole.T @ whole + regularization * identity, identity]), 1
    for n in range(size):
        row = table[n].copy()
        table = (table * row[n] - np.outer(table[:, n], row)) // divisor
        table[n], divisor = row, row[n]
    return np.eye(size) - (table[:, size:] / table[:, size:].diagonal()).astype(float)


@pytest.mark.parametrize("shape", [(60, 30), (20, 40)])
def test_ease_is_accurate_on_counts_in_the_millions(monkeypatch, shape):
    monkeypatch.setattr(cholesky, "TILE", 7)
    plays = huge_counts(*shape)
    fitted = fitted_on(plays, model="ease", weights="graded", regularization=500)
    expected = np.where(plays == 0, plays @ exact_ease(plays, 500), 0)
    for users in (np.arange(len(plays)), None):
        errors = np.where(plays == 0, fitted.scores(rows_of(plays), users), 0) - expected
        assert (np.abs(errors).max(1) <= 1e-4 * np.abs(expected).max(1)).all()


@given(size=st.integers(1, 40), tile=st.integers(1, 50))
def test_the_tiled_inverse_equals_lapacks(monkeypatch, size, tile):
    monkeypatch.setattr(cholesky, "TILE", tile)
    x = np.random.default_rng(size).random((size, 30))
    matrix = x @ x.T + np.eye(size)
    inverse = cholesky.inverse_root(matrix.copy, size, work_of())
    assert np.allclose(inverse @ inverse.T @ matrix, np.eye(size))
    cholesky.multiply_by_transpose(inverse)
    assert np.allclose(inverse, cho_solve(cho_factor(matrix), np.eye(size)), 1e-10, 1e-13)


@pytest.mark.parametrize("shape", [(60, 30), (20, 40)])
def test_ease_refuses_a_regularization_that_rounding_would_lose(shape):
    plays = huge_counts(*shape)
    plays[:, 7] = plays[:, 0]
    plays[8] = plays[4]
    with pytest.raises(InputError, match="`regularization` of 1e-09 is lost in rounding"):
        fitted_on(plays, model="ease", weights="graded", regularization=1e-9)


def test_ease_runs_on_many_items_if_users_are_few():
    frame = pd.DataFrame({"user": np.arange(300_000) % 7, "item": np.arange(300_000) // 3})
    config = {"models": {"EASE": {"model": "ease"}}, "evaluation": {"metrics": ["P@10"]}}
    assert run(config, data=frame).as_table()["value"].item() > 0.2


def test_ease_refuses_a_matrix_that_cannot_fit():
    frame = pd.DataFrame(
        {"user": np.arange(1_000_000) // 2, "item": np.arange(1_000_000) % 500_000}
    )
    with pytest.raises(InputError, match=r"EASE.* needs about 1,0\d\d\.\d GB"):
        run({"models": {"EASE": {"model": "ease"}}}, data=frame)


@pytest.mark.parametrize(
    ("alpha", "l1_ratio", "weights"),
    [(0.05, 1e-4, "binary"), (0.005, 0.5, "binary"), (0.01, 1, "binary"), (0.1, 0.1, "graded")],
)
def test_slim_equals_scikit_learns_elastic_net(alpha, l1_ratio, weights):
    ratings = sum(random_split(1, 150, 40))
    x = dense.weights(ratings, 0, weights)[ratings.any(1)]
    net = ElasticNet(
        alpha, l1_ratio=l1_ratio, positive=True, fit_intercept=False, tol=1e-10, max_iter=10**5
    )
    expected = np.array([net.fit(x * (np.arange(40) != i), x[:, i]).coef_ for i in range(40)]).T
    fitted = fitted_on(ratings, model="slim", alpha=alpha, l1_ratio=l1_ratio, weights=weights)
    found = np.maximum(fitted.scores(rows_of(np.eye(40)), None), 0)
    assert expected.max() > 0.1 and np.allclose(found, expected, atol=2e-4)


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
def test_slim_reaches_its_minimum_on_large_counts(l1_ratio):
    """At the minimum, a positive weight has no slope, and no other weight has one to follow."""
    plays = sum(random_split(5, 15, 60, kind="plays")) ** 2
    fitted = fitted_on(plays, model="slim", weights="graded", alpha=0.1, l1_ratio=l1_ratio)
    w, penalty = np.maximum(fitted.scores(rows_of(np.eye(60)), None), 0), 0.1 * 15
    slopes = plays.T @ (plays - plays @ w) - penalty * (l1_ratio + (1 - l1_ratio) * w)
    np.fill_diagonal(slopes, 0)
    lengths = np.linalg.norm(plays, axis=0)
    assert (np.where(w > 0, np.abs(slopes), slopes) <= 1e-6 * np.outer(lengths, lengths)).all()


def test_slim_keeps_each_items_largest_weights_and_shares_one_solution():
    train, test = random_split(2, 80, 70)
    every = [{"model": "slim", "alpha": 0.2, "k": k} for k in (3, "all", 10)]
    three, whole, _ = (
        np.maximum(fitted_on(train, **one).scores(rows_of(np.eye(70)), None), 0) for one in every
    )
    ranks = np.argsort(np.argsort(-whole, axis=0, kind="stable"), axis=0)
    assert np.array_equal(three, whole * (ranks < 3))
    evaluator = evaluator_of(train, test)
    for settings, together in zip(every, rank(evaluator, *every)):
        assert np.array_equal(together.scores, rank(evaluator, settings)[0].scores)


@given(
    seed=st.integers(0, 10**6),
    shape=st.tuples(st.integers(3, 120), st.integers(3, 120)),
    distinct=st.integers(1, 120),
    count=st.integers(1, 60),
    largest=st.sampled_from([1, 1e3, 1e5]),
)
def test_singular_vectors_equal_lapacks_at_any_rank(seed, shape, distinct, count, largest):
    x = sum(random_split(seed, *shape, density=0.1, kind="plays"))[np.arange(shape[0]) % distinct]
    x[0, 0] *= largest
    values = np.linalg.svd(x, compute_uv=False)[:count]
    vectors = singular_vectors(rows_of(x), count, work_of()).astype(float)
    found = vectors.shape[1]
    assert np.allclose(vectors.T @ vectors, np.eye(found), atol=1e-4)
    assert np.allclose(np.linalg.norm(x @ vectors, axis=0), values[:found], 1e-4)
    assert (values[found:] < 1e-5 * values[0]).all()


def test_gf_cf_finds_every_component_of_the_graph():
    x = block_diag(np.sign(sum(random_split(3, 150, 120))), *[np.ones((2, 3))] * 12)
    scores = fitted_on(x, model="gf-cf", factors=16, alpha=1).scores(rows_of(x), None)
    assert np.allclose(scores, x @ dense.linear.gf_cf(x, 16, 1), atol=1e-4)


@pytest.mark.parametrize("settings", [{"model": "pure-svd", "factors": 5}, {"model": "ials"}])
def test_scoring_only_the_candidates_gives_the_same_lists(monkeypatch, settings):
    evaluator = evaluator_of(*random_split(4), threshold=4, users="all", candidates="test-ratings")
    (whole,) = rank(evaluator, settings)
    monkeypatch.setattr("recsys_cli.models.factors.FEW_CANDIDATES", 1)
    monkeypatch.setattr("recsys_cli.models.factors.Factors.scores", None)
    (few,) = rank(evaluator, settings)
    assert np.array_equal(few.items < 0, whole.items < 0)
    assert np.allclose(few.scores, whole.scores, atol=1e-6)
    assert (few.items == whole.items)[np.abs(whole.scores) > 1e-5].all()


def test_an_interrupted_inversion_goes_on_from_its_last_step(monkeypatch):
    monkeypatch.setattr(cholesky, "TILE", 4)
    monkeypatch.setattr("recsys_cli.engine.checkpoints._worth_saving", lambda *_: True)
    x = np.random.default_rng(0).random((20, 30))
    matrix, eliminate = x @ x.T, cholesky._eliminate

    def interrupted(matrix, pivot, tiles):
        if pivot.start == 12:
            raise KeyboardInterrupt
        eliminate(matrix, pivot, tiles)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(cholesky, "_eliminate", interrupted)
        cholesky.inverse_root(matrix.copy, 20, work_of(enabled=True))
    resumed = cholesky.inverse_root(pytest.fail, 20, work_of(enabled=True))
    assert np.array_equal(resumed, cholesky.inverse_root(matrix.copy, 20, work_of()))


@pytest.mark.parametrize(
    ("model", "costly"),
    [("slim", "slim.regress"), ("pure-svd", "svd.Gram._improve"), ("gf-cf", "svd.Gram._improve")],
)
def test_a_second_start_takes_the_saved_work(monkeypatch, model, costly):
    monkeypatch.setattr("recsys_cli.engine.checkpoints._worth_saving", lambda *_: True)
    x = np.sign(sum(random_split(6, 90, 70)))
    chosen = model_of({"model": model} | ({} if model == "slim" else {"factors": 4}))

    def scores():
        train = Training(Feedback(interactions(x), 0), 0, work_of(enabled=True))
        return chosen.fit(train).scores(rows_of(x), None)

    first = scores()
    monkeypatch.setattr(f"recsys_cli.models.linear.{costly}", lambda *_: pytest.fail("computed"))
    assert np.array_equal(scores(), first)


@pytest.mark.parametrize("name", ["ml-100k", "lastfm-2k"])
def test_single_precision_gives_the_lists_of_double(real_data, monkeypatch, name):
    config = {
        "dataset": {"name": name},
        "evaluation": {"metrics": ["nDCG@20"]},
        "models": {"EASE": {"model": "ease", "regularization": 100}},
    }

    def lists(limit):
        monkeypatch.setattr(ease, "SINGLE_PRECISION", limit)
        results = run(config, cache=False)
        return pd.read_parquet(results.folder / "recommendations.parquet")

    single, double = lists(ease.SINGLE_PRECISION), lists(0)
    assert not single.score.equals(double.score)
    assert (single.item == double.item).groupby(single.user, observed=True).all().mean() >= 0.99

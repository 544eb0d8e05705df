"""iALS, beyond the contract."""

import dense
import numpy as np
import pytest
from helpers import evaluator_of, fit, interactions, model_of, random_split, rank

from recsys_cli.data.feedback import Feedback
from recsys_cli.engine.blocks import Executor
from recsys_cli.engine.checkpoints import SavedWork
from recsys_cli.kernels.sparse import take_rows
from recsys_cli.models import als, ials
from recsys_cli.models.training import Training
from recsys_cli.support.cache import Cache

SETTINGS = {"model": "ials", "factors": 6, "alpha": 2, "regularization": 0.5, "iterations": 3}


def fitted_scores(ratings, settings, known=True):
    feedback = Feedback(interactions(ratings), 0)
    users = np.arange(len(ratings)) if known else None
    return fit(feedback, settings)[0].scores(feedback.user_items, users)


def test_als_past_convergence():
    settings = SETTINGS | {"factors": 1, "alpha": 9, "regularization": 1, "iterations": 200}
    assert fitted_scores(np.ones((1, 1)), settings)[0, 0] == pytest.approx(0.9, abs=2e-3)


@pytest.mark.parametrize("exponent", [0, 1])
def test_badly_scaled_play_counts_are_solved(exponent):
    plays = 20 * random_split(0, 80, 60, kind="plays")[0]
    settings = SETTINGS | {"alpha": 1, "regularization": 0.1, "iterations": 1}
    settings |= {"regularization_exponent": exponent}
    expected = dense.scores(plays, 0, **settings)
    assert np.allclose(fitted_scores(plays, settings), expected, atol=0.05)


@pytest.mark.parametrize(
    "extreme",
    [
        {"regularization": 1e12, "regularization_exponent": 2, "alpha": 1e6},
        {"regularization": 1e-300, "factors": 50},
        {"alpha": 1e6, "regularization": 1e-5},
        {"alpha": 0},
    ],
)
def test_extreme_parameters_give_finite_scores(extreme):
    ratings = random_split(1)[0]
    scores = fitted_scores(ratings, SETTINGS | {"iterations": 10} | extreme)
    assert np.isfinite(scores[ratings.any(1)]).all()


def test_warm_and_cold_starts_agree(monkeypatch):
    ratings, results = random_split(2)[0], []
    for limit in (0, 1000):
        monkeypatch.setattr(als, "FACTORS_PER_ENTRY", limit)
        results.append(fitted_scores(ratings, SETTINGS))
    assert np.allclose(*results, atol=0.01) and not np.array_equal(*results)


@pytest.mark.parametrize("known", [True, False])
def test_explanations_are_the_papers_terms(known):
    """Item j adds y_i' W y_j c_j to the score of i, with W the inverse of the user's matrix."""
    r, objective = random_split(3)[0], {"alpha": 2, "regularization": 0.5}
    feedback, user = Feedback(interactions(r), 0), 5
    items = model_of(SETTINGS).start(Training(feedback, 0, None))
    for _ in range(SETTINGS["iterations"]):
        users = np.array([*dense.ials.solve(r, earlier := items, **objective)])
        items = np.array([*dense.ials.solve(r.T, users, **objective)])
    y, confidence = earlier if known else items, 1 + 2 * r[user]
    inverse = np.linalg.inv((y.T * confidence) @ y + 0.5 * np.eye(6))
    expected = (items @ inverse @ y.T * confidence)[:, r[user] > 0]
    fitted, history = fit(feedback, SETTINGS)[0], take_rows(feedback.user_items, np.array([user]))
    parts = fitted.terms(history, user if known else None) @ fitted.outputs
    assert np.allclose(parts.T, expected, atol=0.005)


def test_listed_iterations_come_from_one_fit(monkeypatch):
    steps, iterate = [], SavedWork.iterate

    def counting(work, step, state, times, title):
        steps.append(times)
        return iterate(work, step, state, times, title)

    monkeypatch.setattr(SavedWork, "iterate", counting)
    evaluator = evaluator_of(*random_split(4))
    grid = [SETTINGS | {"iterations": count} for count in (5, 1, 3)]
    together = rank(evaluator, *grid)
    assert sum(steps) == 5
    for settings, lists in zip(grid, together):
        assert np.array_equal(lists.scores, rank(evaluator, settings)[0].scores)


def test_a_grid_of_iterations_resumes_to_the_same_lists(monkeypatch):
    monkeypatch.setattr("recsys_cli.engine.checkpoints._worth_saving", lambda *_: True)
    task = evaluator_of(*random_split(5)).task
    models = [model_of(SETTINGS | {"iterations": count}) for count in (2, 5)]
    solved, solve, budget = [], als.solve_block, 7

    def failing(*arguments):
        if len(solved) == budget:
            raise MemoryError
        solved.append(1)
        return solve(*arguments)

    def attempt(cache):
        train = Training(task.train, 0, SavedWork(Executor(), cache, "key", "iALS"))
        return ials.Ials.rank_family(models, train, task.query)

    expected = attempt(Cache(enabled=False))
    monkeypatch.setattr(als, "solve_block", failing)
    with pytest.raises(MemoryError):
        attempt(Cache())
    budget = 7 + 4  # Three whole iterations were saved, so two are left.
    for resumed, whole in zip(attempt(Cache()), expected):
        assert np.array_equal(resumed.scores, whole.scores)

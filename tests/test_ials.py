"""iALS, beyond the contract."""

import dense
import numpy as np
import pytest
from helpers import evaluator_of, interactions, model_of, random_split

from recsys_cli.data.feedback import Feedback
from recsys_cli.engine.checkpoints import SavedWork
from recsys_cli.engine.executor import Executor
from recsys_cli.models.training import Training
from recsys_cli.support.cache import Cache


def test_als_past_convergence():
    model = model_of(
        {"model": "ials", "factors": 1, "alpha": 9, "regularization": 1, "iterations": 200}
    )
    work = SavedWork(Executor(), Cache(enabled=False), "", "")
    fitted = model.fit(Training(Feedback(interactions(np.ones((1, 1))), 0), 0, work))
    assert model.score(fitted, np.arange(1))[0, 0] == pytest.approx(0.9, abs=2e-3)


def test_als_solves_badly_scaled_play_counts():
    train, test = random_split(0, 80, 60, kind="plays")
    evaluator = evaluator_of(train * 20, test)
    settings = {"model": "ials", "factors": 12, "alpha": 1, "regularization": 0.1, "iterations": 1}
    model, work = model_of(settings), SavedWork(Executor(), Cache(enabled=False), "", "")
    training = Training(evaluator.feedback, 0, work)
    expected = dense.scores(train * 20, 0, **settings, start=model.start(training))
    assert np.allclose(model.score(model.fit(training), np.arange(80)), expected, atol=0.05)

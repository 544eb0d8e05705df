"""Holding a model's lists to its dense formula."""

import dense
import numpy as np
from helpers import model_of

from recsys_cli import InputError

PROTOCOLS = ["all-items", "test-items", "training-items", "test-ratings"]


def check_scores(settings, lists, users, scores, n, few_values):
    """`scores` has -inf for every item that is no candidate. Near ties may fall either way."""
    tolerance, exact = dense.family_of(settings).tolerance(settings)
    for user, items, values in zip(users, *lists):
        expected, listed, where = dense.best(scores[user], n), items >= 0, (settings, user)
        assert listed.sum() == len(expected), where
        assert np.allclose(values[listed], scores[user, items[listed]], **tolerance), where
        assert np.allclose(values[listed], scores[user, expected], **tolerance), where
        if exact and few_values:
            assert items[listed].tolist() == expected, where


def check(settings, lists, evaluator, train, test):
    scores = dense.scores(train, evaluator.feedback.threshold, **settings)
    scores[~dense.candidates(train, test, evaluator.evaluation.candidates)] = -np.inf
    query = evaluator.task.query
    check_scores(settings, lists, query.users, scores, query.n, len(set(train.flat)) < 12)


def takes_new_histories(settings):
    try:
        model_of(settings).check_new_histories()
    except InputError:
        return False
    return True

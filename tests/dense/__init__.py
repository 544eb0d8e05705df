"""Each model's formula in plain NumPy, one module to a family.

A module has the `SETTINGS` to test, `FORMULAS` by model name, its `tolerance` and its `PIECES`.
A formula takes a `Case` and the settings, and returns histories x items.
"""

import numpy as np
from helpers import interactions, model_of

from dense import baselines, ials, linear, neighbors, relevance
from dense.common import Case
from dense.common import best as best
from recsys_cli.data.feedback import Feedback
from recsys_cli.models.base import training_for, weights_for
from recsys_cli.models.training import Training

FAMILIES = {
    module.__name__.removeprefix("dense."): module
    for module in (neighbors, relevance, linear, ials, baselines)
}


def family_of(settings):
    return next(module for module in FAMILIES.values() if settings["model"] in module.FORMULAS)


def weights(ratings, threshold, kind):
    r = np.maximum(ratings - threshold, 0.0) * (ratings != 0)
    return {"graded": r, "binary": (r > 0) * 1.0, "log": np.log1p(r)}[kind]


def scores(ratings, threshold, histories=None, **settings):
    model, shown = model_of(settings), ratings if histories is None else histories
    train = training_for(model, Training(Feedback(interactions(ratings), threshold), 0, None))
    r, h = (weights(part, threshold, weights_for(model)) for part in (ratings, shown))
    case = Case(r, ratings != 0, h, shown != 0, histories is None, model, train)
    own = {key: value for key, value in settings.items() if key not in ("weights", "seed")}
    with np.errstate(all="ignore"):
        return family_of(settings).FORMULAS[settings["model"]](case, **own)


def candidates(train, test, protocol):
    allowed = {
        "all-items": True,
        "test-items": test.any(0),
        "training-items": train.any(0),
        "test-ratings": test != 0,
    }
    return allowed[protocol] & (train == 0)

"""What every model must do. `-k FAMILY` runs one module of `dense`."""

import dense
import numpy as np
import pytest
from contract import PROTOCOLS, check, check_scores, takes_new_histories
from helpers import evaluator_of, fit, interactions, model_of, random_split, rank
from hypothesis import given
from hypothesis import strategies as st

from recsys_cli.data.feedback import Feedback
from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.ranking import Candidates
from recsys_cli.models.base import weights_for
from recsys_cli.models.item_weights import ItemWeights
from recsys_cli.models.registry import BUILT_IN

FORMULAS = [one for module in dense.FAMILIES.values() for one in module.SETTINGS]


@pytest.fixture(params=dense.FAMILIES)
def family(request):
    return dense.FAMILIES[request.param]


def cut_small(monkeypatch, family):
    """Many blocks, tiles and passes, even on small data."""
    pieces = {
        "models.work.SMALLEST_BLOCK": 500,
        "models.work.LARGEST_BLOCK": 30_000,
        "models.fitted.SCORES_AT_ONCE": 100,
    }
    for name, value in (pieces | family.PIECES).items():
        monkeypatch.setattr(f"recsys_cli.{name}", value)


def new_query(histories, threshold, n=8):
    data = interactions(histories)
    anything = np.ones(histories.shape[1], bool)
    unrated = Candidates(anything, data.ratings.indptr, data.ratings.indices, False)
    return Query(Feedback(data, threshold), np.arange(len(histories)), unrated, n, known=False)


def assert_alike(settings, a, b):
    tolerance, exact = dense.family_of(settings).tolerance(settings)
    assert np.allclose(a.scores, b.scores, **tolerance), settings
    assert not exact or np.array_equal(a.items, b.items), settings


def test_the_suite_covers_every_model():
    unstated = {kind.name for kind in BUILT_IN} - {one["model"] for one in FORMULAS}
    assert unstated == {"file", "random"}


def test_each_model_alone_matches_its_formula(family):
    train, test = random_split(0)
    evaluator = evaluator_of(train, test, threshold=2)
    for settings in family.SETTINGS:
        check(settings, *rank(evaluator, settings), evaluator, train, test)


@pytest.mark.parametrize("candidates", PROTOCOLS)
@pytest.mark.parametrize(
    ("kind", "threshold"), [("stars", 0), ("halves", 3), ("plays", 0), ("real", 1.1)]
)
def test_all_settings_together_match_on_other_data(family, candidates, kind, threshold):
    train, test = random_split(1, kind=kind)
    evaluator = evaluator_of(train, test, threshold, candidates=candidates)
    formulas = [one for one in family.SETTINGS if kind != "plays" or one["model"] != "ials"]
    for settings, lists in zip(formulas, rank(evaluator, *formulas)):
        check(settings, lists, evaluator, train, test)


@pytest.mark.parametrize(
    ("users", "items", "density"), [(300, 40, 0.3), (40, 300, 0.3), (300, 280, 0.02)]
)
def test_tiles_passes_and_sparse_routes_match(monkeypatch, family, users, items, density):
    cut_small(monkeypatch, family)
    train, test = random_split(2, users, items, density)
    evaluator = evaluator_of(train, test, threshold=1, n=20)
    formulas = family.SETTINGS[::-1][:: 1 + len(family.SETTINGS) // 10]
    for settings, lists in zip(formulas, rank(evaluator, *formulas, threads=2)):
        check(settings, lists, evaluator, train, test)


@pytest.mark.parametrize("name", ["neighbors", "relevance", "baselines"])
@given(
    seed=st.integers(0, 10**6),
    shape=st.tuples(st.integers(3, 25), st.integers(3, 25)),
    candidates=st.sampled_from(PROTOCOLS),
    n=st.integers(1, 30),
)
def test_any_small_data_matches(name, seed, shape, candidates, n):
    every = dense.FAMILIES[name].SETTINGS
    settings, (train, test) = every[seed % len(every)], random_split(seed, *shape, density=0.6)
    evaluator = evaluator_of(train, test, threshold=seed % 4, n=n, candidates=candidates)
    check(settings, *rank(evaluator, settings), evaluator, train, test)


@pytest.mark.parametrize("candidates", PROTOCOLS)
def test_lists_hold_distinct_candidates_and_no_rated_item(family, candidates):
    train, test = random_split(3)
    evaluator = evaluator_of(train, test, threshold=3, n=30, candidates=candidates)
    allowed = dense.candidates(train, test, candidates)
    every = [*family.SETTINGS, {"model": "random"}]
    for settings, lists in zip(every, rank(evaluator, *every)):
        for user, items, scores in zip(evaluator.task.query.users, *lists):
            listed = items[: np.count_nonzero(items >= 0)]
            assert allowed[user, listed].all() and len(set(listed)) == len(listed), settings
            assert np.isfinite(scores[: len(listed)]).all(), settings
            assert settings["model"] != "random" or len(listed) == allowed[user].sum()


def test_threads_and_block_sizes_change_nothing(monkeypatch, family):
    evaluator, every = evaluator_of(*random_split(4, 90, 60), threshold=2), family.SETTINGS
    whole = rank(evaluator, *every)
    cut_small(monkeypatch, family)
    one, three = rank(evaluator, *every), rank(evaluator, *every, threads=3)
    for settings, a, b, c in zip(every, whole, one, three):
        assert np.array_equal(b.items, c.items) and np.array_equal(b.scores, c.scores), settings
        assert_alike(settings, a, b)


def test_the_shared_pass_equals_fitting_and_then_ranking(family):
    task = (evaluator := evaluator_of(*random_split(5, 70, 50), threshold=2)).task
    for settings, together in zip(family.SETTINGS, rank(evaluator, *family.SETTINGS)):
        fitted, work = fit(task.train, settings)
        alone = fitted.rank(task.query.weighted(weights_for(model_of(settings))), work)
        assert_alike(settings, together, alone)


def test_a_pass_that_is_cut_for_memory_gives_the_same_lists(monkeypatch, family):
    evaluator = evaluator_of(*random_split(5, 70, 50), threshold=2)
    whole = rank(evaluator, *family.SETTINGS)
    monkeypatch.setattr("recsys_cli.engine.plan.LIST_BYTES", 10**15)
    for settings, a, b in zip(family.SETTINGS, whole, rank(evaluator, *family.SETTINGS)):
        assert_alike(settings, a, b)


@pytest.mark.parametrize(("kind", "threshold"), [("stars", 2), ("real", 1.1)])
def test_new_histories_match_the_formula(family, kind, threshold):
    train, histories = random_split(10, kind=kind)[0], sum(random_split(11, 12, kind=kind))
    histories[3] = 0
    feedback, query = Feedback(interactions(train), threshold), new_query(histories, threshold)
    for settings in filter(takes_new_histories, family.SETTINGS):
        fitted, work = fit(feedback, settings)
        lists = fitted.rank(query.weighted(weights_for(model_of(settings))), work)
        scores = dense.scores(train, threshold, histories, **settings)
        scores[histories != 0] = -np.inf
        check_scores(settings, lists, query.users, scores, query.n, kind == "stars")


@pytest.mark.parametrize("name", ["neighbors", "linear"])
def test_item_weights_give_a_training_history_the_same_list_when_it_is_new(name):
    train, test = random_split(12)
    task, tested = evaluator_of(train, test, threshold=2, users="all").task, 0
    for settings in dense.FAMILIES[name].SETTINGS:
        fitted, work = fit(task.train, settings)
        if settings["model"] != "user-knn":
            tested += isinstance(fitted, ItemWeights)
            queries = task.query, new_query(train, 2)
            old, new = (
                fitted.rank(q.weighted(weights_for(model_of(settings))), work) for q in queries
            )
            assert_alike(settings, old, type(new)(*(part[task.query.users] for part in new)))
    assert tested


@pytest.mark.parametrize("name", [name for name in dense.FAMILIES if name != "baselines"])
@pytest.mark.parametrize("known", [True, False])
def test_an_explanations_parts_sum_to_the_score(name, known):
    task = evaluator_of(*random_split(13), threshold=2).task
    asked = task.query if known else new_query(sum(random_split(14, 12)), 2)
    for settings in dense.FAMILIES[name].SETTINGS:
        if not known and not takes_new_histories(settings):
            continue
        fitted, work = fit(task.train, settings)
        query, explained = asked.weighted(weights_for(model_of(settings))), 0
        for user, items, scores in list(zip(query.users, *fitted.rank(query, work)))[:8]:
            listed = items >= 0
            if listed.any() and (found := fitted.explain(query, user, items[listed])):
                explained += 1
                assert found.parts.shape == (listed.sum(), len(found.sources)), settings
                assert np.allclose(found.parts.sum(1), scores[listed], 1e-4, 1e-5), settings
        assert explained or settings.get("lambda") == 0, settings  # It may list nothing.


def test_test_rows_have_no_influence(family):
    train, test = random_split(6)
    other = np.random.default_rng(0).permuted(test) * (train == 0)
    first, second = (
        rank(evaluator_of(train, rows, 2, users="all", cold_users="skip"), *family.SETTINGS)
        for rows in (test, other)
    )
    for settings, a, b in zip(family.SETTINGS, first, second):
        assert np.array_equal(a.items, b.items) and np.array_equal(a.scores, b.scores), settings


def test_training_data_without_any_weight(family):
    train, test = random_split(7)
    evaluator = evaluator_of(np.minimum(train, 2), test, threshold=3)
    for settings, lists in zip(family.SETTINGS, rank(evaluator, *family.SETTINGS)):
        assert settings["model"] == "average" or (lists.items < 0).all(), settings

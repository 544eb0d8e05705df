"""Candidates, held-out users, cold users and the fill, against dense statements and as commands."""

from collections import Counter
from itertools import permutations
from pathlib import Path

import dense
import numpy as np
import pandas as pd
import pytest
from contract import check_scores, takes_new_histories
from helpers import (
    MODELS,
    cli,
    evaluator_of,
    interactions,
    random_split,
    rank,
    ratings_frame,
    run,
    search,
    write_config,
)
from hypothesis import given
from hypothesis import strategies as st

from recsys_cli import InputError
from recsys_cli.data.split_settings import Splitting
from recsys_cli.data.splits import Split, validation_split
from recsys_cli.evaluation.captions import NOT_COMPARABLE
from recsys_cli.evaluation.evaluator import Evaluator
from recsys_cli.evaluation.settings import Evaluation
from recsys_cli.kernels.sampling import sample_unrated

TUNED = MODELS | {"IB": {"model": "item-knn", "grid": {"k": [2, 20]}}}


@pytest.fixture(params=dense.FAMILIES)
def formulas(request):
    """A spread of one family's settings."""
    every = dense.FAMILIES[request.param].SETTINGS
    return every[:: 1 + len(every) // 16]


def judge(*matrices, seed=0, number=1, **evaluation):
    """An evaluator of dense train, test and perhaps history and validation parts."""
    split = Split(*(None if part is None else interactions(part) for part in matrices))
    return Evaluator(split, 2, Evaluation(**{"metrics": ["P@8"]} | evaluation), seed, number)


def mask_of(evaluator):
    """Users x items: the candidates."""
    common, indptr, exceptions, added = evaluator.task.query.candidates
    mask = np.tile(common, (len(indptr) - 1, 1))
    mask[np.repeat(np.arange(len(mask)), np.diff(indptr)), exceptions] = added
    return mask


def held_out(seed):
    """Dense train, test and history parts. Every third user is held out."""
    known, hidden = random_split(seed, 60)
    new = (np.arange(60) % 3 == 0)[:, None]
    return (known + hidden) * ~new, hidden * new, known * new


def check_values(evaluator, lists, test):
    """Precision and capped recall follow from the lists."""
    relevant = np.pad(test > 2, [(0, 0), (0, 1)])[evaluator.users]
    hits = np.take_along_axis(relevant, lists.items, axis=1).sum(1)
    precision, recall = evaluator.measure(lists, ["P@8", "CappedR@8"]).values()
    assert precision.per_user == pytest.approx(hits / 8)
    assert recall.per_user == pytest.approx(hits / np.minimum(relevant.sum(1), 8))


def test_lists_on_sampled_candidates_match_the_formulas(formulas):
    train, test = random_split(0)
    evaluator = judge(train, test, candidates={"sampled": 9})
    for settings, lists in zip(formulas, rank(evaluator, *formulas)):
        scores = np.where(mask_of(evaluator), dense.scores(train, 2, **settings), -np.inf)
        check_scores(settings, lists, evaluator.users, scores, 8, few_values=True)
        check_values(evaluator, lists, test)


@pytest.mark.parametrize("candidates", ["all-items", {"sampled": 9}])
def test_lists_of_held_out_users_match_the_formulas(formulas, candidates):
    train, test, history = held_out(1)
    evaluator = judge(train, test, history, candidates=candidates)
    allowed = (history == 0) & (mask_of(evaluator) if isinstance(candidates, dict) else True)
    assert evaluator.users.tolist() == np.flatnonzero((test > 2).any(1) & history.any(1)).tolist()
    formulas = list(filter(takes_new_histories, formulas))
    for settings, lists in zip(formulas, rank(evaluator, *formulas), strict=True):
        scores = np.where(allowed, dense.scores(train, 2, history, **settings), -np.inf)
        check_scores(settings, lists, evaluator.users, scores, 8, few_values=True)
        check_values(evaluator, lists, test)


def test_ratings_of_held_out_users_reach_no_fitted_value(formulas):
    """Whatever the other held-out users rate, one user's scores stay the same."""
    train, test, history = held_out(2)
    others = [np.roll(part, 7, axis=1) for part in (test, history)]
    others[0][0], others[1][0] = test[0], history[0]
    formulas = list(filter(takes_new_histories, formulas))
    ours, theirs = judge(train, test, history), judge(train, *others)
    assert ours.task.train.fingerprint == theirs.task.train.fingerprint
    assert ours.users[0] == theirs.users[0] == 0
    for settings, a, b in zip(formulas, rank(ours, *formulas), rank(theirs, *formulas)):
        tolerance, _ = dense.family_of(settings).tolerance(settings)
        assert np.allclose(a.scores[0], b.scores[0], **tolerance), settings


def test_the_task_does_not_change_with_the_values_of_test_ratings():
    train, test = random_split(3)
    options = {"users": "all", "candidates": {"sampled": 5, "by": "popularity"}}
    ours, theirs = judge(train, test, **options), judge(train, (6 - test) * (test > 0), **options)
    assert ours.task.fingerprint == theirs.task.fingerprint
    assert ours.fingerprint != theirs.fingerprint


@given(st.integers(0, 10**6), st.integers(0, 35), st.sampled_from(["uniform", "popularity"]))
def test_a_sample_adds_unrated_items_to_the_test_items(seed, size, by):
    train, test = random_split(seed)
    evaluator = judge(train, test, seed=seed, candidates={"sampled": size, "by": by})
    users, mask = evaluator.users, mask_of(evaluator)
    free = (train + test == 0) & (train.any(0) if by == "popularity" else True)
    assert np.array_equal((mask & ~free)[users], test[users] != 0)
    assert np.array_equal((mask & free)[users].sum(1), np.minimum(free[users].sum(1), size))
    assert np.array_equal(evaluator.candidates.exceptions, np.nonzero(mask)[1])


def test_a_sample_depends_on_the_seed_the_split_and_the_user_alone(monkeypatch):
    parts, options = random_split(4), {"candidates": {"sampled": 6}}
    users, mask = (first := judge(*parts, **options)).users, mask_of(first)
    monkeypatch.setattr("recsys_cli.evaluation.candidates.SAMPLES_AT_ONCE", 1)
    assert np.array_equal(mask_of(judge(*parts, users="all", **options))[users], mask[users])
    for other in ({"seed": 1}, {"number": 2}):
        assert not np.array_equal(mask_of(judge(*parts, **other, **options)), mask)


@pytest.mark.parametrize("weights", [[1, 1, 1, 1, 1], [500, 1, 2, 5, 0]])
def test_samples_follow_successive_draws_without_replacement(weights):
    rated = np.zeros((6000, 5))
    rated[:, 0] = 1
    rows = interactions(rated).ratings
    samples = sample_unrated(np.arange(6000), rows, rows, np.array(weights), 2, 0)
    counts, total = Counter(map(tuple, samples.tolist())), sum(weights[1:])
    for a, b in permutations(range(1, 5), 2):
        expected = 6000 * weights[a] / total * weights[b] / (total - weights[a])
        assert abs(counts[a, b] - expected) <= 4 * expected**0.5


@pytest.mark.parametrize("line", ["{user} {items}", "({user},0)\t{items}"])
def test_candidates_from_a_file_are_a_set_without_training_items(line):
    train, test = random_split(5)
    lines = [line.format(user=user, items="3 4 5 6 7 7 29") for user in range(40)]
    Path("negatives-2.txt").write_text("\n".join(lines).replace(" ", "\t"))
    options = {"candidates": {"file": "negatives-{split}.txt"}, "number": 2}
    evaluator = judge(train, test, **options)
    expected = (np.isin(np.arange(30), [3, 4, 5, 6, 7, 29]) | (test != 0)) & (train == 0)
    assert np.array_equal(mask_of(evaluator)[evaluator.users], expected[evaluator.users])
    assert len(evaluator.candidates.exceptions) == expected[evaluator.users].sum()
    Path("negatives-2.txt").write_text("\n".join(lines[1:]).replace(" ", "\t"))
    with pytest.raises(InputError, match="for 1 tested user, such as `0`"):
        judge(train, test, **options).check()
    Path("negatives-2.txt").write_text("\n".join([lines[0] + " 77", *lines[1:]]).replace(" ", "\t"))
    with pytest.raises(InputError, match=r"1 candidate that the data lacks.*`77` for user `0`"):
        judge(train, test, **options).check()


@pytest.mark.parametrize("candidates", [{"sampled": 4}, {"file": "negatives.txt"}])
def test_validation_gets_its_own_sample_of_the_same_size(candidates):
    Path("negatives.txt").write_text("".join(f"{user} 3 4 5 6\n" for user in range(40)))
    inner = validation_split(judge(*random_split(6)).split, Splitting(), 0.3, 0)
    evaluator = Evaluator(inner, 2, Evaluation(candidates=candidates))
    added = mask_of(evaluator) & (inner.test.ratings.to_scipy().toarray() == 0)
    assert set(added[evaluator.users].sum(1)) == {4} and added.any(0).sum() > 15


@pytest.mark.parametrize("candidates", ["all-items", {"sampled": 30}])
def test_items_of_a_given_validation_part_are_no_candidates_when_testing(candidates):
    known, test = random_split(7)
    validation = known * (np.arange(30) % 4 == 3)
    evaluator = judge(known - validation, test, None, validation, candidates=candidates)
    assert np.array_equal(mask_of(evaluator)[evaluator.users], known[evaluator.users] == 0)
    assert len(evaluator.task.query.histories.data) == np.count_nonzero(known - validation)


def test_cold_users_are_skipped_or_get_the_popularity_list():
    train, test = random_split(8)
    cold = test.any(1) & ~train.any(1)
    skipping, including = judge(train, test), judge(train, test, cold_users="include")
    assert set(including.users) - set(skipping.users) == {1} and cold[1]
    unseen = np.count_nonzero(test.any(0) & ~train.any(0))
    assert skipping.facts()["cold_users"] == including.facts()["cold_users"] == cold.sum()
    assert skipping.facts()["unseen_items"] == unseen > 0
    every = [{"model": name} for name in ("popularity", "item-knn", "ease", "random")]
    lists = [including.complete(own).items[1].tolist() for own in rank(including, *every)]
    assert lists[0] == lists[1] == lists[2] != lists[3] and min(lists[0]) >= 0


@pytest.mark.parametrize("fill", ["none", "random", "popularity"])
@pytest.mark.parametrize("candidates", ["all-items", "test-items", "test-ratings"])
def test_the_fill_appends_the_remaining_candidates(fill, candidates):
    train, test = random_split(9)
    evaluator = judge(train, test, fill=fill, candidates=candidates)
    (own,) = rank(evaluator, {"model": "user-knn", "k": 1})
    before, lists = own.items.copy(), evaluator.complete(own)
    allowed, short = dense.candidates(train, test, candidates), 0
    for user, start, items in zip(evaluator.users, before, lists.items):
        start, items = start[start >= 0].tolist(), items[items >= 0].tolist()
        by_popularity = np.argsort(-np.maximum(train - 2, 0).sum(0), kind="stable")
        rest = [item for item in by_popularity if allowed[user, item] and item not in start]
        short += len(start) < 8 and len(rest) > 0
        expected = start if fill == "none" else (start + rest)[:8]
        assert items[: len(start)] == start and len(set(items)) == len(expected)
        assert set(items) <= {*start, *rest} if fill == "random" else items == expected
    assert evaluator.short_lists(own) == short > 0 and np.array_equal(own.items, before)


def test_only_candidates_of_a_users_own_are_filled_by_default():
    forms = ["all-items", "test-items", "test-ratings", "given", {"sampled": 3}]
    fills = [Evaluation(candidates=form).resolved()["fill"] for form in forms]
    assert fills == ["none", "none", "random", "random", "random"]


@pytest.mark.parametrize("candidates", ["test-ratings", {"sampled": 0}])
def test_ranking_only_the_clicked_items_is_refused(candidates):
    train, test = (part > 0 for part in random_split(0))
    with pytest.raises(InputError, match=r"every order of them scores the same.*sampled: 100"):
        evaluator_of(train, test, candidates=candidates).check()


@pytest.mark.parametrize(
    ("evaluation", "message"),
    [
        ({"candidates": "test-item"}, "Did you mean `test-items`"),
        ({"candidates": {"sample": 5}}, "Did you mean `sampled`"),
        ({"candidates": {"sampled": -1}}, "`evaluation.candidates.sampled` is `-1`"),
        ({"candidates": {"sampled": 5, "file": "x"}}, "either `sampled` or `file`"),
        ({"candidates": {"file": "missing.txt"}}, "missing.txt"),
        ({"candidates": "given"}, "needs a `dataset.name`"),
        ({"metrics": ["SNIPS-R@5"]}, "needs `propensities`"),
        ({"groups": {"users": {"quantile": 4}}}, "Did you mean `quantiles`"),
        ({"groups": {"items": {"head": 20}}}, "`evaluation.groups.items.head` is `20`"),
    ],
)
def test_mistakes_in_the_protocol_are_explained(evaluation, message):
    assert message in cli("run", write_config(evaluation=evaluation), status=2).stderr


@pytest.mark.parametrize("method", ["user-holdout", "held-out-users", "leave-last-out"])
def test_an_export_holds_exactly_the_task(method):
    """The exported parts, candidates and lists, given as files, give the same values again."""
    evaluation = {"candidates": {"sampled": 7, "by": "popularity"}, "metrics": ["nDCG@9"]}
    config = write_config(split={"method": method}, evaluation=evaluation, models=TUNED)
    results = search(config)
    assert NOT_COMPARABLE in (results.folder / "metrics.md").read_text()
    cli("export", results.folder, "--format", "tsv", "--out", "x")
    parts = ["train", "test"] + ["history"] * (method == "held-out-users")
    config = write_config(
        dataset={"threshold": 2},
        split={"method": "given"} | {part: f"x/split-1/{part}.tsv" for part in parts},
        evaluation=evaluation | {"candidates": {"file": "x/split-{split}/candidates.tsv"}},
        models=MODELS | {"IB": {"model": "file", "path": "x/split-1/runs/IB.tsv"}},
    )
    again = run(config)
    assert again.per_user.equals(results.per_user)
    Path("x/split-1/candidates.tsv").write_text("".join(f"{user} 3 4\n" for user in range(60)))
    assert "candidates have changed" in cli("export", again.folder, "--out", "y", status=2).stderr


@pytest.mark.parametrize(
    "method", ["holdout", "user-holdout", "held-out-users", "temporal", "leave-last-out"]
)
def test_the_values_of_test_ratings_change_no_selection(method):
    sections = {"split": {"method": method}, "evaluation": {"candidates": {"sampled": 9}}}
    config = write_config(models={"IB": TUNED["IB"]}, **sections)
    before, frame = search(config, out="before"), ratings_frame()
    cli("export", "before", "--out", "x")
    tested = pd.read_table("x/split-1/test.tsv").set_index(["user", "item"]).index
    frame.loc[frame.set_index(["user", "item"]).index.isin(tested), "rating"] = 4
    frame.to_csv("ratings.csv", index=False)
    after = search(config, out="after", cache=False)
    assert after.grid.equals(before.grid) and not after.metrics.equals(before.metrics)


@pytest.mark.parametrize("refit", [False, True])
def test_a_given_validation_part_is_exported_as_it_was_used(refit):
    frame = ratings_frame()
    for number, part in enumerate(["train", "validation", "test"]):
        frame[np.maximum(frame.index % 5 - 2, 0) == number].to_csv(f"{part}.csv", index=False)
    files = {part: f"{part}.csv" for part in ("train", "validation", "test")}
    sections = {"dataset": {"threshold": 2}, "split": {"method": "given"} | files, "models": TUNED}
    results = search(write_config(tuning={"refit": refit}, **sections))
    validation = pd.read_csv("validation.csv", dtype=str)
    assert results.recommendations.merge(validation, on=["user", "item"]).empty
    cli("export", results.folder, "--out", "x")
    assert Path("x/split-1/validation.tsv").exists() != refit
    trained = len(pd.read_csv("train.csv")) + (len(validation) if refit else 0)
    assert len(pd.read_table("x/split-1/train.tsv")) == trained


@pytest.mark.parametrize("method", ["temporal", "kfold"])
def test_a_dataframe_with_repeats_and_test_only_rows_is_cut_again_for_an_export(method):
    frame = ratings_frame().drop(columns="rating")
    frame = pd.concat([frame, frame[::3].assign(timestamp=frame.timestamp[::3] - 10**6)])
    frame["source"] = np.where(np.arange(len(frame)) % 7, "log", "survey")
    split = {"method": method, "test_only": {"source": ["survey"]}}
    results = run({"split": split, "models": MODELS}, data=frame, out="ours")
    cli("export", "ours", "--out", "x")
    assert len(pd.read_table("x/split-1/test.tsv")) == results.record.splits[0].test
    assert pd.read_table("x/split-1/train.tsv").rating.max() == 2


def test_the_published_negatives_give_the_published_popularity_row(real_data):
    config = {
        "dataset": {"name": "ncf-ml-1m"},
        "split": {"method": "given"},
        "evaluation": {"candidates": "given", "metrics": ["Hit@10", "nDCG@10"], "gain": "binary"},
        "models": {"POP": {"model": "popularity", "weights": "binary"}},
    }
    assert run(config).metrics.value.tolist() == pytest.approx([0.4533, 0.2542], abs=5e-4)


def test_skipping_cold_users_lets_personal_models_be_compared(real_data):
    config = {
        "dataset": {"name": "ml-100k", "threshold": 3},
        "split": {"method": "temporal"},
        "evaluation": {"metrics": ["P@10"]},
        "models": {"POP": {"model": "popularity"}, "EASE": {"model": "ease"}},
    }
    for policy in ("skip", "include"):
        results = run(config, overrides=[f"evaluation.cold_users={policy}"])
        popularity, ease = results.metrics.value
        assert ease > popularity and "192 cold users" in (results.folder / "metrics.md").read_text()

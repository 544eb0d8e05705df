import numpy as np
import pytest
import pytrec_eval
from helpers import evaluator_of, random_split, rank
from hypothesis import given
from hypothesis import strategies as st

from recsys_cli import InputError
from recsys_cli.evaluation.audit import Audit
from recsys_cli.kernels.ranking import Lists

TREC = {"P": "P", "R": "recall", "nDCG": "ndcg_cut", "MAP": "map_cut", "Hit": "success"}


def lists_of(*rows):
    width = max(map(len, rows))
    items = np.array([[*row, *[-1] * (width - len(row))] for row in rows], np.int32)
    return Lists(items, np.zeros(items.shape))


def measure(test, rows, metric, train=None, **options):
    test = np.array(test)
    train = np.zeros_like(test) if train is None else np.array(train)
    options.setdefault("cold_users", "include")
    evaluator = evaluator_of(train, test, metrics=[metric], **options)
    return evaluator.measure(lists_of(*rows))[metric].value


@given(
    st.integers(0, 10**6), st.integers(1, 35), st.sampled_from(["linear", "exponential", "binary"])
)
def test_accuracy_matches_trec_eval(seed, n, gain):
    train, test = random_split(seed)
    metrics = [f"{name}@{n}" for name in (*TREC, "MRR")]
    evaluator = evaluator_of(train, test, threshold=2, metrics=metrics, gain=gain)
    (lists,) = rank(evaluator, {"model": "user-knn", "k": 3})
    weights = np.maximum(test - 2, 0)
    gains = {"linear": weights, "exponential": 2**weights - 1, "binary": weights > 0}[gain]
    qrels = {
        str(u): {str(i): int(gains[u, i]) for i in np.flatnonzero(test[u])} for u in evaluator.users
    }
    runs = {
        str(u): {str(i): -float(place) for place, i in enumerate(items) if i >= 0} or {"none": 0.0}
        for u, items in zip(evaluator.users, lists.items)
    }
    names = {f"{name}.{n}" for name in TREC.values()} | {"recip_rank"}
    theirs = pytrec_eval.RelevanceEvaluator(qrels, names).evaluate(runs)
    for metric, ours in evaluator.measure(lists).items():
        key = "recip_rank" if "MRR" in metric else f"{TREC[metric.split('@')[0]]}_{n}"
        assert ours.per_user == pytest.approx(
            [theirs[str(u)][key] for u in evaluator.users], abs=1e-12
        )


def test_precision_divides_by_n():
    test = [[1, 1, 0, 0, 0, 0]]
    assert measure(test, [[0, 2, 3, 4, 5]], "P@5") == measure(test, [[0]], "P@5") == 0.2
    assert measure(test, [[0, 2, 3, 4, 5]], "R@5") == 0.5


def test_ndcg_cuts_the_ideal_list():
    assert measure([[0, 1, 1, 1]], [[0, 1, 2, 3]], "nDCG@2") == pytest.approx(0.38685, abs=1e-5)


def test_a_user_with_nothing_relevant():
    test, options = [[5, 0, 0], [0, 2, 0]], {"threshold": 3, "train": [[0, 0, 4]] * 2}
    assert measure(test, [[0]], "nDCG@1", **options) == 1
    assert measure(test, [[0], [0]], "nDCG@1", users="all", **options) == 0.5


def test_exponential_gain_of_play_counts_is_finite():
    value = measure([[5000, 5001]], [[0]], "nDCG@1", gain="exponential")
    assert value == pytest.approx(0.5)


def test_a_threshold_above_every_rating_is_refused():
    with pytest.raises(InputError, match=r"dataset\.threshold"):
        measure([[3]], [[0]], "P@1", threshold=3)


TRAIN = [[5, 4, 0, 0, 0], [4, 0, 2, 0, 0], [5, 2, 0, 1, 0]]  # s(i) = 11, 4, 1, 0, 0 above 1
TEST = [[0, 0, 5, 0, 0], [0, 5, 0, 0, 0], [0, 0, 0, 0, 5]]
LISTS = [[0, 1], [0], []]


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        ("Popularity@2", (11 + 4 + 11) / 3),
        ("Popularity@1", 11),
        ("MeanRating@2", (14 / 3 + 3 + 14 / 3) / 3),
        ("Novelty@2", np.log2(3 / 2) / 3),
        ("LongTail@2", 1 / 3),
        ("FullList@2", 1 / 3),
        ("Coverage@2", 2 / 5),
        ("Gini@2", np.abs(np.subtract.outer(*[[2, 1, 0, 0, 0]] * 2)).sum() / (2 * 5 * 3)),
        ("PopularityCorrelation@2", np.corrcoef([11, 4, 1, 0, 0], [2, 1, 0, 0, 0])[0, 1]),
        ("RatingCorrelation@2", np.corrcoef([14 / 3, 3, 2, 1], [2, 1, 0, 0])[0, 1]),
    ],
)
def test_bias_metrics(metric, expected):
    assert measure(TEST, LISTS, metric, TRAIN, threshold=1) == pytest.approx(expected)


def test_the_audit_counts_shared_recommendations():
    evaluator = evaluator_of(np.array(TRAIN), np.array(TEST), threshold=1, n=2)
    audit = Audit(evaluator, lists_of([1, 2], [3, 4], [4, 3]), lists_of([0, 1], [0, 1], [0, 1]))
    expected = {
        "metric": "P@2",
        "value": 0,
        "pop_value": 1 / 3,
        "pop_overlap": 1 / 3,
        "avg_overlap": 1,
    }
    assert audit.of(lists_of(*LISTS)) == expected

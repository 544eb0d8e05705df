from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import pytrec_eval
from helpers import ROOT, cli, evaluator_of, random_split, rank, run, search, write_config
from hypothesis import given
from hypothesis import strategies as st

from recsys_cli import InputError, Metric
from recsys_cli.evaluation.accuracy import ACCURACY
from recsys_cli.evaluation.audit import Audit
from recsys_cli.evaluation.bias import BIAS
from recsys_cli.kernels.ranking import Lists

TREC = {"P": "P", "R": "recall", "nDCG": "ndcg_cut", "MAP": "map_cut", "Hit": "success"}


def lists_of(*rows):
    width = max(map(len, rows))
    items = np.array([[*row, *[-1] * (width - len(row))] for row in rows], np.int32)
    return Lists(items, np.zeros(items.shape))


def measure(test, rows, metric, train=None, **options):
    test = np.array(test)
    train = np.zeros_like(test) if train is None else np.array(train)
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


def test_pooled_metrics_are_the_mean_of_their_values_for_users():
    evaluator = evaluator_of(np.array(TRAIN), np.array(TEST), 1, metrics=["Popularity@2"])
    short = evaluator.measure(lists_of(*LISTS))["Popularity@2"]
    assert short.per_user == pytest.approx(26 / 3 + np.array([15 - 52 / 3, 11 - 26 / 3, 0]))
    assert short.per_user.mean() == pytest.approx(short.value)
    full = evaluator.measure(lists_of([0, 1], [1, 2], [2, 3]))["Popularity@2"]
    assert full.per_user == pytest.approx([7.5, 2.5, 0.5])


def test_blocks_of_lists_change_no_value(monkeypatch):
    metrics, found = [f"{name}@7" for name in BIAS], []
    for cells in (10**6, 20):
        monkeypatch.setattr("recsys_cli.evaluation.bias.CELLS_AT_ONCE", cells)
        evaluator = evaluator_of(*random_split(0), 2, metrics=metrics, fill="random")
        lists = evaluator.complete(*rank(evaluator, {"model": "user-knn", "k": 1}))
        audit = Audit(evaluator, evaluator.feedback.popularity, np.arange(30.0)).of(lists)
        found.append(([one.value for one in evaluator.measure(lists).values()], audit))
    assert found[0] == found[1]


def test_the_audit_counts_shared_recommendations():
    evaluator = evaluator_of(np.array(TRAIN), np.array(TEST), threshold=1, n=2)
    # These give the lists [2, 3], [1, 3] and [2, 4], and then [4, 3], [4, 3] and [4, 2].
    audit = Audit(evaluator, np.array([5.0, 4, 3, 2, 1]), np.array([1.0, 2, 3, 4, 5]))
    found = audit.of(lists_of([2, 4], [1], []))
    assert found.pop("metric") == "P@2"
    expected = {"value": 1 / 3, "pop_value": 1 / 2, "pop_overlap": 2 / 3, "avg_overlap": 1 / 3}
    assert found == pytest.approx(expected)


def test_capped_recall_divides_by_the_hits_that_are_possible():
    assert measure([[1, 1, 1, 1, 0]], [[0, 4]], "CappedR@2") == 0.5
    assert measure([[1, 0, 0, 0, 0]], [[4, 0]], "CappedR@2") == 1


def hits_of(evaluator, lists, relevant):
    """Users x items: whether a relevant item is listed."""
    listed = np.zeros((len(lists.items), relevant.shape[1] + 1), bool)
    np.put_along_axis(listed, lists.items, True, axis=1)
    return listed[:, :-1] & relevant[evaluator.users]


@pytest.mark.parametrize("source", ["gamma", "matrix", "items", "pairs"])
def test_snips_matches_its_formula(source):
    train, test = random_split(1)
    chances = np.random.default_rng(0).uniform(0.01, 1, train.shape)
    if source == "gamma":
        chances[:] = np.where(train.any(0), (train != 0).sum(0) ** 1.5, np.inf)
    elif source == "items":
        chances[:] = chances[0]
        Path("p.txt").write_text("".join(f"{i},{p}\n" for i, p in enumerate(chances[0])))
    elif source == "pairs":
        Path("p.txt").write_text("".join(f"{u},{i},{p}\n" for (u, i), p in np.ndenumerate(chances)))
    else:
        np.savetxt("p.txt", chances)
    propensities = {"gamma": 2} if source == "gamma" else {"file": "p.txt"}
    evaluator = evaluator_of(train, test, 2, metrics=["SNIPS-R@6"], propensities=propensities)
    (lists,) = rank(evaluator, {"model": "popularity"})
    weights = ((test > 2) / chances)[evaluator.users]
    expected = (hits_of(evaluator, lists, test > 2) * weights).sum(1) / (weights.sum(1) + 1e-300)
    assert evaluator.measure(lists)["SNIPS-R@6"].per_user == pytest.approx(expected)
    assert expected.any()


def test_snips_is_recall_under_equal_propensities_and_needs_them_all():
    np.savetxt("p.txt", np.full((40, 30), 0.3))
    options = {"metrics": ["SNIPS-R@6", "R@6"], "propensities": {"file": "p.txt"}}
    evaluator = evaluator_of(*random_split(2), **options)
    snips, recall = evaluator.measure(*rank(evaluator, {"model": "popularity"})).values()
    assert snips.per_user == pytest.approx(recall.per_user) and recall.value > 0
    np.savetxt("p.txt", np.full((39, 30), 0.3))
    with pytest.raises(InputError, match="no propensity above 0 for user `39`"):
        evaluator_of(*random_split(2), **options).check()


@given(st.integers(0, 10**6), st.integers(2, 9), st.floats(0.05, 0.9))
def test_groups_recombine_to_the_overall_values(seed, quantiles, head):
    train, test = random_split(seed)
    evaluator = evaluator_of(
        train,
        test,
        2,
        metrics=[f"{name}@6" for name in ACCURACY],
        propensities={"gamma": 1},
        groups={"users": {"quantiles": quantiles}, "items": {"head": head}},
    )
    (lists,) = rank(evaluator, {"model": "user-knn", "k": 5})
    sums = defaultdict(lambda: np.zeros(len(train)))
    for group in evaluator.measure_groups(lists):
        sums[group.metric, group.side][group.users] += group.values
    for metric, overall in evaluator.measure(lists).items():
        for side in ("users", "items"):
            assert sums[metric, side][evaluator.users] == pytest.approx(overall.per_user)


def test_groups_are_cut_on_training_data():
    train, test = random_split(3, 80)
    groups = {"users": {"quantiles": 3}, "items": {"head": 0.2}}
    evaluator = evaluator_of(train, test, 2, metrics=["P@6"], groups=groups)
    (lists,) = rank(evaluator, {"model": "user-knn", "k": 5})
    found = {group.group: group for group in evaluator.measure_groups(lists)}
    assert list(found) == ["cold", "Q1", "Q2", "Q3", "head", "tail"]
    sizes = pd.Series((train != 0).sum(1))
    labels = pd.qcut(sizes[sizes > 0], 3, ["Q1", "Q2", "Q3"]).astype(str)
    labels = labels.reindex(evaluator.users, fill_value="cold")
    for label, members in labels.groupby(labels):
        assert found[label].users.tolist() == members.index.tolist()
    head = np.argsort(-np.maximum(train - 2, 0).sum(0), kind="stable")[:6]
    hits = hits_of(evaluator, lists, test > 2)
    assert found["head"].values == pytest.approx(hits[:, head].sum(1) / 6)


def test_groups_from_files():
    Path("users.csv").write_text("2,young\n0,old\n77,absent\n")
    Path("items.csv").write_text("4,jazz\n1,rock\n2,rock\n")
    groups = {side: {"file": f"{side}.csv"} for side in ("users", "items")}
    evaluator = evaluator_of(np.array(TRAIN), np.array(TEST), n=1, groups=groups)
    found = evaluator.measure_groups(lists_of([2], [3], [4]))
    assert [(g.group, g.users.tolist(), g.values.tolist()) for g in found] == [
        ("young", [2], [1]),
        ("old", [0], [1]),
        ("(not listed)", [1], [0]),
        ("jazz", [0, 1, 2], [0, 0, 1]),
        ("rock", [0, 1, 2], [1, 0, 0]),
        ("(not listed)", [0, 1, 2], [0, 0, 0]),
    ]
    Path("users.csv").write_text("u2,young\nu0,old\n")
    with pytest.raises(InputError, match=r"names no user of the data.*`u0`"):
        evaluator_of(np.array(TRAIN), np.array(TEST), groups=groups).check()


class Misses(Metric):
    name, direction = "Misses", -1

    def per_user(self, lists):
        return lists.n - (lists.gains > 0).sum(axis=1)


def test_a_plugin_metric_is_reported_tested_grouped_and_tuned():
    models = {"POP": {"model": "popularity"}, "K": {"model": "user-knn", "grid": {"k": [1, 30]}}}
    evaluation = {"metrics": ["P@5", "misses@5"], "groups": {"users": {"quantiles": 2}}}
    found = []
    for metric in ("P@5", "Misses@5"):
        config = write_config(models=models, evaluation=evaluation, tuning={"metric": metric})
        found.append(results := search(config, plugins=[Misses]))
    assert found[0].metrics.equals(results.metrics)
    values = results.per_user.pivot(index=["model", "user"], columns="metric", values="value")
    assert values["Misses@5"].tolist() == pytest.approx((5 - 5 * values["P@5"]).tolist())
    tests = results.significance.query("test == 't'").set_index("metric").p_value
    assert tests["Misses@5"] == pytest.approx(tests["P@5"])
    assert "Misses@5" in set(results.groups.metric)
    cli("export", results.folder, "--out", "exported")


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ("return lists.items", 2, "one for each list"),
        ("return lists.relevant * float('nan')", 2, "NaN or infinity"),
        ("lists.items[:] = 0", 1, "mine.py, line 5: ValueError"),
    ],
)
def test_a_faulty_plugin_metric_is_named(body, status, message):
    head = "from recsys_cli import Metric\nclass M(Metric):\n name = 'M'\n def per_user(_, lists):"
    Path("mine.py").write_text(f"{head}\n  {body}\n")
    config = write_config(evaluation={"metrics": ["M@3"]})
    assert message in cli("run", config, "--plugin", "mine.py", status=status).stderr


def test_the_example_metric_is_in_the_manual_and_counts_unpopular_hits():
    example = ROOT / "examples/serendipity.py"
    assert example.read_text() in (ROOT / "docs/evaluation.md").read_text()
    config = write_config(evaluation={"metrics": ["P@5", "Serendipity@5"]})
    values = run(config, plugins=[example]).metrics.set_index(["model", "metric"]).value
    assert 0 < values["UB", "Serendipity@5"] < values["UB", "P@5"]

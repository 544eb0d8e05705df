import io

import numpy as np
import pandas as pd
import pytest
from helpers import MODELS, cli, ratings_frame, run, write_config
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from recsys_cli import InputError, compare
from recsys_cli.results.significance import TESTS, adjust, paired_tests


def outcome(a, b, **options):
    return paired_tests({"m": {"a": a, "b": b}}, **options).set_index("test")


@given(st.integers(0, 10**6), st.integers(15, 400), st.booleans())
def test_t_and_wilcoxon_agree_with_scipy(seed, users, tied):
    rng = np.random.default_rng(seed)
    a, b = rng.integers(11, size=(2, users)) / 10 if tied else rng.random((2, users))
    ours, t = outcome(a, b), stats.ttest_rel(a, b)
    assert ours.p_value["t"] == pytest.approx(t.pvalue)
    assert (ours.ci_low["t"], ours.ci_high["t"]) == pytest.approx(t.confidence_interval())
    assert ours.p_value["wilcoxon"] == pytest.approx(
        stats.wilcoxon((a - b).round(12), method="approx").pvalue
    )


def test_randomization_agrees_with_the_exact_test_and_is_seeded():
    a, b = np.random.default_rng(0).integers(11, size=(2, 12)) / 10
    exact = stats.permutation_test((a - b,), np.mean, permutation_type="samples").pvalue
    p = [outcome(a, b, tests=["randomization"], seed=seed).p_value.item() for seed in (0, 0, 1)]
    assert p[0] == p[1] != p[2] and p[0] == pytest.approx(exact, abs=0.02)


def test_identical_runs_give_one():
    a = np.random.default_rng(0).random(50)
    assert outcome(a, a + 1e-17, tests=TESTS).p_value.tolist() == [1, 1, 1]


def test_five_percent_fall_below_five_percent_under_the_null():
    rng = np.random.default_rng(0)
    ease = rng.random(200)
    values = {"base": np.zeros(200)} | {
        str(n): (rng.binomial(10, ease) - rng.binomial(10, ease)) / 10 for n in range(1500)
    }
    table = paired_tests({"m": values}, baseline="base", tests=TESTS)
    assert (table.p_value < 0.05).groupby(table.test).mean().between(0.03, 0.07).all()


def test_corrections():
    p = np.array([0.04, 0.01, 0.03, 0.6])
    assert adjust(np.array([0.01, 0.04]), "holm").tolist() == [0.02, 0.04]
    assert adjust(p, "holm") == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert adjust(p, "bonferroni") == pytest.approx([0.16, 0.04, 0.12, 1])
    assert adjust(p, "fdr") == pytest.approx(stats.false_discovery_control(p))
    assert adjust(p, "none").tolist() == p.tolist()


def test_one_user_is_one_observation_however_many_folds():
    results = run(write_config(split={"method": "kfold", "repeats": 2}))
    users = results.per_user.query("metric == 'P@10'").pivot_table("value", "user", "model")
    row = results.significance.iloc[0]
    assert (row.model_a, row.model_b, row.users) == ("POP", "UB", len(users))
    assert row.p_value == pytest.approx(stats.ttest_rel(users.POP, users.UB).pvalue)
    by_split = results.per_user.groupby(["model", "metric", "split"]).value.mean()
    for row in results.metrics.itertuples():
        assert row.value == pytest.approx(by_split[row.model, row.metric].mean())
        assert row.ci_low < row.value < row.ci_high


def test_across_folders():
    run(write_config(), out="a")
    run(write_config(models={"UB": MODELS["UB"]}), out="b")
    output = cli(
        "compare", "a", "b", "--baseline", "b:UB", "--metric", "p@10", "--format", "csv"
    ).stdout
    table = pd.read_csv(io.StringIO(output))
    assert table.model_a.tolist() == ["POP", "a:UB", "IB"] * 2
    assert table.query("model_a == 'a:UB'").p_value.tolist() == [1, 1]
    assert compare("a").equals(compare(write_config(), report=False))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"overrides": ["seed=1"]}, "split differs"),
        ({"overrides": ["dataset.threshold=3"]}, "threshold differs"),
        ({"overrides": ["evaluation.candidates=test-items"]}, "candidates differs"),
        ({"overrides": ["evaluation.users=all"]}, "users differs"),
        ({"data": ratings_frame(1)}, "data differs"),
    ],
)
def test_unlike_folders_are_refused(change, named):
    with pytest.raises(InputError, match=named):
        compare(run(write_config(), out="a"), run(write_config(), out="b", **change))

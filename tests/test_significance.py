import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import MODELS, cli, ratings_frame, run, search, write_config
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from recsys_cli import InputError, compare
from recsys_cli.results.observations import SplitValues, estimate, paired
from recsys_cli.results.significance import TESTS, adjust, paired_tests


def table_of(observations, **options):
    return pd.DataFrame(paired_tests("m", observations, **options))


def outcome(a, b, **options):
    return table_of({"a": a, "b": b}, **options).set_index("test")


@given(st.integers(0, 10**6), st.integers(40, 400), st.booleans())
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
        str(n): (rng.binomial(10, ease) - rng.binomial(10, ease)) / 10 for n in range(600)
    }
    table = table_of(values, baseline="base", tests=TESTS)
    assert (table.p_value < 0.05).groupby(table.test).mean().between(0.025, 0.075).all()


def test_corrections():
    p = np.array([0.04, 0.01, 0.03, 0.6])
    assert adjust(np.array([0.01, 0.04]), "holm").tolist() == [0.02, 0.04]
    assert adjust(p, "holm") == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert adjust(p, "bonferroni") == pytest.approx([0.16, 0.04, 0.12, 1])
    assert adjust(p, "fdr") == pytest.approx(stats.false_discovery_control(p))
    assert adjust(p, "none").tolist() == p.tolist()


@pytest.mark.parametrize(("users", "p"), [(1, 1), (2, 0.5), (4, 0.125)])
def test_equal_differences_are_only_as_unlikely_as_equal_signs(users, p):
    found = outcome(np.full(users, 0.3), np.full(users, 0.1))
    assert found.p_value.tolist() == pytest.approx([p, p]) and found.ci_low.isna().all()


def uneven_folds(rng, values):
    """A folds x users matrix of values, with each fold's users a random and unequal share."""
    shares = np.linspace(0.1, 0.9, len(values))[:, None]
    tested = rng.random(values.shape) < shares
    tested[:, 0] = True
    return tested, splits_of(tested, values)


def splits_of(tested, values):
    return [SplitValues(s, np.flatnonzero(t), values[s, t]) for s, t in enumerate(tested)]


@given(st.integers(0, 10**6))
def test_observations_match_their_formula(seed):
    rng = np.random.default_rng(seed)
    tested, splits = uneven_folds(rng, values := rng.random((4, 30)))
    tested, values = (matrix[:, tested.any(axis=0)] for matrix in (tested, values))
    weights = tested / tested.sum(axis=1, keepdims=True) * tested.shape[1] / len(tested)
    assert paired({"a": splits})["a"] == pytest.approx((weights * values).sum(axis=0))
    means = (tested * values).sum(axis=1, keepdims=True) / tested.sum(axis=1, keepdims=True)
    centred = means.mean() + (weights * (values - means)).sum(axis=0)
    interval = stats.ttest_1samp(centred, 0).confidence_interval()
    assert estimate(splits) == pytest.approx((means.mean(), *interval, tested.shape[1]))


def test_the_mean_is_kept_where_only_some_users_have_a_value():
    rng = np.random.default_rng(0)
    models = {name: uneven_folds(rng, rng.random((3, 50)))[1] for name in "ab"}
    for name, observations in paired(models).items():
        assert observations.mean() == pytest.approx(estimate(models[name]).value)


def test_five_percent_fall_below_five_percent_with_uneven_folds():
    rng, p = np.random.default_rng(0), []
    for _ in range(500):
        ease, luck = rng.random(150), rng.normal(0, 0.1, (2, 1, 150))
        a, b = ease + luck + rng.normal(0, 0.2, (2, 5, 150))
        tested, splits = uneven_folds(rng, a)
        p.append(
            [
                row["p_value"]
                for row in paired_tests("m", paired({"a": splits, "b": splits_of(tested, b)}))
            ]
        )
    assert np.mean(np.less(p, 0.05), axis=0) == pytest.approx([0.05, 0.05], abs=0.025)


@pytest.mark.parametrize(
    "split",
    [
        {"method": "holdout", "repeats": 3},
        {"method": "kfold", "folds": 10},
        {"method": "user-holdout", "repeats": 2},
        {"method": "held-out-users", "repeats": 3, "test_fraction": 0.4},
        {"method": "temporal"},
        {"method": "leave-last-out"},
        {"method": "given", "train": ["0.csv", "1.csv"], "test": ["1.csv", "0.csv"]},
    ],
    ids=lambda split: split["method"],
)
def test_the_tested_differences_are_those_of_the_table(split):
    sections = {"split": split, "evaluation": {"metrics": ["nDCG@5", "Popularity@30"]}}
    if split["method"] == "given":
        frame = ratings_frame()
        for part, rows in frame.groupby(frame.index % 4 == 0):
            rows.to_csv(f"{part:d}.csv", index=False)
        sections["dataset"] = {"threshold": 2}
    results = run(write_config(**sections))
    values = results.metrics.set_index(["metric", "model"]).value
    assert len(results.significance) == 2 * 2 * 3
    for row in results.significance.itertuples():
        shown = values[row.metric, row.model_a] - values[row.metric, row.model_b]
        assert row.difference == pytest.approx(shown, abs=1e-9)
        assert row.ci_low <= shown <= row.ci_high
    by_split = results.per_user.groupby(["metric", "model", "split"]).value.mean()
    assert by_split.groupby(["metric", "model"]).mean().to_dict() == pytest.approx(values.to_dict())
    assert compare(results).equals(results.significance)


def test_points_that_splits_do_not_share_are_compared_split_by_split():
    models = {"UB": {"model": "user-knn", "grid": {"shrinkage": {"from": 0, "to": 50}}}}
    tuning = {"method": "tpe", "trials": 20}
    results = search(write_config(models=models, tuning=tuning, split={"repeats": 2}))
    grid = results.grid.query("metric == 'P@10'")
    assert (grid.groupby("point").size() == 1).any()
    tests = compare(results, within="UB", test="t")
    for split, tried in grid.groupby("split"):
        values = {f"shrinkage={row.shrinkage:.12g}": row.value for row in tried.itertuples()}
        rows = tests[tests.split == split]
        assert len(rows) == len(values) * (len(values) - 1) / 2
        expected = rows.model_a.map(values) - rows.model_b.map(values)
        assert rows.difference.tolist() == pytest.approx(expected.tolist(), abs=1e-9)
    assert (
        "each split is tested on its own" in cli("compare", results.folder, "--within", "UB").stdout
    )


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
        ({"overrides": ["evaluation.fill=random"]}, "fill differs"),
        ({"data": ratings_frame(1)}, "data differs"),
    ],
)
def test_unlike_folders_are_refused(change, named):
    with pytest.raises(InputError, match=named):
        compare(run(write_config(), out="a"), run(write_config(), out="b", **change))


def test_settings_matter_only_where_they_change_the_task():
    def pair(change, **options):
        return run(config, out="a", **options), run(config, out="b", overrides=[change], **options)

    config, frame = write_config(), ratings_frame()
    assert len(compare(*pair("evaluation.cold_users=include")))
    newcomers = pd.DataFrame({"user": range(100, 130), "item": 0, "rating": 5})
    with pytest.raises(InputError, match="cold users differs"):
        compare(*pair("evaluation.cold_users=include", data=pd.concat([frame, newcomers])))
    config = write_config(split={"method": "temporal"})
    assert len(compare(*pair("seed=1")))
    config = write_config(split={"method": "temporal"}, evaluation={"candidates": {"sampled": 5}})
    with pytest.raises(InputError, match="candidates differs"):
        compare(*pair("seed=1"))


def test_a_changed_file_of_propensities_is_noticed():
    evaluation = {"metrics": ["SNIPS-R@5"], "propensities": {"file": "chances.csv"}}
    for out, power in (("a", 1), ("b", 2)):
        rows = [f"{item},{(item + 1) ** -power}\n" for item in range(40)]
        Path("chances.csv").write_text("".join(rows))
        run(write_config(evaluation=evaluation), out=out)
    with pytest.raises(InputError, match="propensities differs"):
        compare("a", "b")


def test_uneven_folds_of_movielens_keep_the_tables_differences(real_data):
    config = {
        "dataset": {"name": "ml-100k", "threshold": 4},
        "split": {"method": "kfold", "folds": 10},
        "evaluation": {"metrics": ["P@10", "R@10", "Novelty@10"]},
        "models": MODELS,
    }
    results = run(config)
    values, tests = results.metrics.set_index(["metric", "model"]).value, results.significance
    shown = [values[r.metric, r.model_a] - values[r.metric, r.model_b] for r in tests.itertuples()]
    assert len(shown) == 18 and tests.difference.tolist() == pytest.approx(shown, abs=1e-9)

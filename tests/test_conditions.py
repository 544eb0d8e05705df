"""The same models under several data sets, seeds or protocols."""

from pathlib import Path

import pytest
from helpers import MODELS, cli, ratings_frame, run, search, write_config

import recsys_cli
from recsys_cli import InputError, Model
from recsys_cli.config.loader import load_conditions
from recsys_cli.models.registry import registry

CONDITIONS = {
    "Plain": {},
    "Seed 1": {"seed": 1},
    "../Folds <b>": {"split": {"method": "kfold", "folds": 2}, "evaluation": {"gain": "binary"}},
}


def test_each_condition_equals_its_own_run():
    overview = run(write_config(conditions=CONDITIONS), out="all")
    assert list(overview.conditions) == list(CONDITIONS)
    for label, changes in CONDITIONS.items():
        alone, found = run(write_config(**changes), cache=False), overview.conditions[label]
        assert found.metrics.equals(alone.metrics) and found.folder.resolve().parent.name == "all"
        assert overview.metrics.query("condition == @label").value.tolist() == pytest.approx(
            alone.metrics.value.tolist()
        )
    assert len(overview.agreement) == 3 * 2


def test_a_condition_replaces_what_it_contradicts():
    write_config()
    base = {
        "dataset": {"path": "ratings.csv", "separator": ",", "threshold": 2},
        "split": {"test_fraction": 0.3},
        "evaluation": {"candidates": {"sampled": 5, "by": "popularity"}},
        "models": MODELS,
    }
    changes = {
        "dataset": {"name": "demo"},
        "split.method": "kfold",
        "evaluation": {"candidates": "test-items"},
        "models": {"POP": None, "UB": {"k": 3}, "IB": {"model": "ease"}},
    }
    configs = load_conditions(base | {"conditions": {"A": None, "B": changes}}, registry())
    a, b = (config.resolved() for config in configs.values())
    assert a == load_conditions(base, registry())[""].resolved()
    assert (b["dataset"]["name"], b["dataset"]["threshold"]) == ("demo", 2)
    assert b["split"]["method"] == "kfold" and b["evaluation"]["candidates"] == "test-items"
    assert [(m["model"], m.get("k")) for m in b["models"].values()] == [
        ("user-knn", 3),
        ("ease", None),
    ]


def test_all_conditions_are_checked_before_any_work():
    Path("c.yaml").write_text(
        "dataset: {name: demo}\nmodels: {POP: {model: popularity}}\n"
        "conditions:\n  A: {}\n  B:\n    split: {methd: kfold}\n"
    )
    message = cli("run", "c.yaml", status=2).stderr
    assert "line 6" in message and "`method`" in message and "`B`" in message
    assert not Path("results").exists()


def test_a_dry_run_covers_every_condition():
    output = cli("run", write_config(conditions=CONDITIONS), "--dry-run").stdout
    assert output.count("Estimated peak memory") == 3 and not Path("results").exists()


def test_a_failure_keeps_the_other_conditions():
    conditions = {"Bad": {"dataset": {"threshold": 9}}, "Good": {}}
    result = cli("run", write_config(conditions=conditions), "--no-report", status=2)
    assert "`Bad` failed" in result.stderr and "Good" in result.stdout
    assert list(recsys_cli.load_results("results/study/run").conditions) == ["Good"]


@pytest.mark.parametrize("command", [run, search])
def test_conditions_that_only_judge_differently_fit_once(command):
    fits = []

    class Counting(Model):
        name = "counting"
        power: float = 1

        def fit(self, train):
            fits.append((self.power, train.weights.nnz))
            return train.weights

        def score(self, fitted, users):
            return (fitted[users] @ fitted.T).power(self.power) @ fitted

    conditions = {
        "All": {},
        "Other seed": {"seed": 1},
        "Sampled": {"evaluation": {"candidates": {"sampled": 5}}},
        "Deeper": {"evaluation": {"metrics": ["R@20"], "gain": "binary", "users": "all"}},
    }
    models = {"C": {"model": "counting", "grid": {"power": [1, 2]}}, "IB": MODELS["IB"]}
    overview = command(write_config(models=models, conditions=conditions), plugins=[Counting])
    assert len(fits) == len(set(fits))
    alone = command(
        write_config(models=models, **conditions["Sampled"]), plugins=[Counting], out="x"
    )
    assert overview.conditions["Sampled"].metrics.equals(alone.metrics)


def test_a_frame_serves_every_condition_but_replaces_no_other_data():
    config = {"models": MODELS, "conditions": {"A": {}, "B": {"seed": 1}}}
    table = recsys_cli.run(config, ratings_frame(), report=False)
    assert list(table)[:3] == ["condition", "model", "metric"]
    config["conditions"]["B"] = {"dataset": {"name": "demo"}}
    with pytest.raises(InputError, match="its own data"):
        recsys_cli.run(config, ratings_frame())


def test_only_keeps_the_other_models_of_every_condition():
    config = write_config(conditions=CONDITIONS)
    whole = run(config).metrics
    assert run(config, only="UB").metrics.equals(whole)


def test_the_robustness_template_runs():
    ratings_frame(0, 120, 150).to_csv("ratings.csv", index=False)
    cli("init", "robustness")
    cli("run", "robustness.yaml", "--no-report")
    assert len(recsys_cli.load_results("results/robustness/run").conditions) == 5

from pathlib import Path

import numpy as np
import pytest
from helpers import cli, ratings_frame, run, search, write_config

from recsys_cli import compare
from recsys_cli.models.neighbors import search as neighbor_search
from recsys_cli.models.relevance import models as relevance

MODELS = {
    "POP": {"model": "popularity"},
    "HUB": {"model": "user-knn", "grid": {"k": [1, 3, 10, "all"], "normalized": [False, True]}},
    "PUB": {
        "model": "user-knn",
        "similarity": "probabilistic",
        "grid": {"k": [2, 20], "mu": [0, 50]},
    },
    "RM": {
        "model": "rm2",
        "clusters": 3,
        "smoothing": "additive",
        "grid": {"gamma": [0.01, 1, 100]},
    },
    "MF": {"model": "ials", "factors": 3, "grid": {"regularization": [0.1, 10]}},
}
ON_TEST = {"select_on": "test"}


def test_every_point_equals_that_setting_run_alone():
    results = search(write_config(models=MODELS, tuning=ON_TEST))
    values = results.grid.set_index(["model", "point", "metric"]).value
    for label, grid in results.manifest["grids"].items():
        for n, point in enumerate(grid["points"], 1):
            alone = run(write_config(models={"X": MODELS[label] | point}), cache=False)
            for row in alone.metrics.itertuples():
                assert values[label, n, row.metric] == pytest.approx(row.value, abs=1e-12)


def test_test_rows_change_no_selection():
    frame = ratings_frame()
    tested = np.random.default_rng(0).random(len(frame)) < 0.2
    frame[~tested].to_csv("train.csv", index=False)
    split = {"method": "given", "train": "train.csv", "test": "test.csv"}
    outcomes = []
    for test in (
        frame[tested],
        frame[tested].assign(user=lambda f: f.user - 5, item=lambda f: f.item + 9),
    ):
        test.to_csv("test.csv", index=False)
        outcomes.append(search(write_config(dataset={}, split=split, models=MODELS)))
        assert set(outcomes[-1].grid.part) == {"validation"} and len(outcomes[-1].metrics)
    assert outcomes[0].grid.equals(outcomes[1].grid)
    assert not outcomes[0].metrics.equals(outcomes[1].metrics)


def test_each_split_tests_its_own_winner():
    split = {"method": "kfold", "folds": 3}
    results = search(write_config(models=MODELS, split=split))
    table = results.grid.query("model == 'HUB' and metric == 'P@10'").pivot(
        index="split", columns="point", values="value"
    )
    grid = results.manifest["grids"]["HUB"]
    assert grid["winners"] == table.round(12).idxmax(axis=1).tolist()
    for number, winner in enumerate(grid["winners"], 1):
        alone = run(
            write_config(models={"HUB": MODELS["HUB"] | grid["points"][winner - 1]}, split=split)
        )
        ours, theirs = (
            r.per_split.query(f"model == 'HUB' and split == {number}") for r in (results, alone)
        )
        assert ours.value.tolist() == theirs.value.tolist()


def test_best_yaml_runs_as_it_is_from_anywhere(monkeypatch):
    results = search(write_config(models=MODELS | {"1e3": {"model": "random"}}))
    expected = results.metrics
    monkeypatch.chdir("results")
    assert run(results.folder / "best.yaml").metrics.equals(expected)


def test_the_last_of_twelve_points_wins_and_is_called_an_edge():
    grid = {"min_neighbors": list(range(24, 0, -2))}
    config = write_config(models={"A": {"model": "user-knn", "k": 4, "grid": grid}}, tuning=ON_TEST)
    output = cli("grid-search", config, "--no-report", "--set", "evaluation.metrics=[P@10]").stdout
    assert "min_neighbors=2 " in output and "edge of the grid for min_neighbors" in output
    assert len(Path("results/study/grid-search/grid.csv").read_text().splitlines()) == 13


def test_every_table_says_that_selection_used_test_data():
    output = cli(
        "grid-search", write_config(models={"A": MODELS["HUB"], "B": MODELS["POP"]}, tuning=ON_TEST)
    ).stdout
    folder = Path("results/study/grid-search")
    texts = [(folder / name).read_text() for name in ("metrics.md", "metrics.tex", "report.html")]
    for text in (output, *texts, cli("compare", folder).stdout):
        assert "selected on the test data" in text
    for name in ("metrics.csv", "significance.csv"):
        assert (folder / name).read_text().splitlines()[1].endswith(",test")


def test_labels_share_one_pass_and_one_clustering(monkeypatch):
    calls = []

    def counting(module, name):
        original = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *a: calls.append(name) or original(*a))

    counting(neighbor_search, "nearest")
    counting(relevance, "cluster_users")
    search(write_config(models=MODELS | {"RM1": MODELS["RM"] | {"model": "rm1"}}))
    assert sorted(calls) == ["cluster_users"] * 2 + ["nearest"] * 2  # To select, and to test.


def test_dry_run_shows_the_plan_and_writes_nothing():
    output = cli("grid-search", write_config(models=MODELS), "--dry-run").stdout
    assert all(
        text in output for text in ("HUB: 8 points", "k=20, mu=50", "HUB, PUB", "passes: 5", "MB")
    )
    assert not Path("results").exists()


def test_points_of_one_grid_can_be_compared():
    results = search(write_config(models=MODELS, tuning=ON_TEST))
    tests = compare(results, within="RM", test="t", baseline="gamma=1")
    means = results.grid.query("model == 'RM' and metric == 'P@10'").value.to_numpy()
    assert tests.model_a.tolist() == ["gamma=0.01", "gamma=100"]
    assert tests.difference.tolist() == pytest.approx(means[[0, 2]] - means[1], abs=1e-9)


def test_only_keeps_the_other_grids():
    whole = search(config := write_config(models=MODELS))
    expected = whole.grid, whole.metrics, (whole.folder / "best.yaml").read_text()
    for label in ("PUB", "POP"):
        part = search(config, only=[label])
        assert part.grid[expected[0].columns].equals(expected[0]) and part.metrics.equals(
            expected[1]
        )
        assert (part.folder / "best.yaml").read_text() == expected[2]

"""Ranges, automatic spaces and searches by trials."""

from pathlib import Path

import pytest
from helpers import ROOT, cli, run, search, write_config
from hypothesis import given
from hypothesis import strategies as st

from recsys_cli import InputError
from recsys_cli.config.loader import load_config
from recsys_cli.config.ranges import Range
from recsys_cli.models.linear.ease import Ease
from recsys_cli.models.registry import BUILT_IN, registry
from recsys_cli.support import memory

KNN = {"model": "item-knn", "grid": {"k": [2, 5, 20], "shrinkage": {"from": 0.1, "to": 100}}}
EASE = {"model": "ease", "grid": {"regularization": {"from": 0.1, "to": 1000, "log": True}}}


def entry(tuning=None, **settings):
    config = {"dataset": {"name": "demo"}, "models": {"A": settings}, "tuning": tuning}
    return load_config(config, registry()).models["A"]


def tpe(trials=14, models=None, method="tpe", **more):
    tuning = {"method": method, "trials": trials} | more.pop("tuning", {})
    return write_config(models=models or {"KNN": KNN, "EASE": EASE}, tuning=tuning, **more)


@pytest.mark.parametrize(
    ("key", "span", "values"),
    [
        ("shrinkage", {"from": 1, "to": 1000, "points": 4, "log": True}, [1, 10, 100, 1000]),
        ("shrinkage", {"from": 0, "to": 1, "points": 5}, [0, 0.25, 0.5, 0.75, 1]),
        ("k", {"from": 1, "to": 4, "points": 7, "log": True}, [1, 2, 3, 4]),
        ("k", {"from": 3, "to": 6}, [3, 4, 5, 6]),
    ],
)
def test_ranges_list_their_values(key, span, values):
    grid = entry(model="item-knn", grid={key: span}).grid
    assert [point.values[key] for point in grid.points] == values


@given(st.floats(1e-6, 1e3), st.floats(1.5, 1e4), st.integers(2, 30), st.booleans())
def test_a_range_runs_from_end_to_end(start, ratio, points, log):
    span = {"from": start, "to": start * ratio, "points": points, "log": log}
    values = Range(**span).values(whole=False)
    assert len(values) == points and values == sorted(set(values))
    assert [values[0], values[-1]] == pytest.approx([start, start * ratio])


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"shrinkage": {"from": 0, "to": 9, "log": True}}, "starts at 0"),
        ({"shrinkage": {"from": 1, "to": 9, "step": 1, "points": 3}}, "Remove `step`"),
        ({"shrinkage": [0, {"from": 1, "to": 9}]}, "Give it `step` or `points`"),
        ({"shrinkage": {"from": -1, "to": 9}}, "greater than or equal to 0"),
        ("automatic", "should be `auto`"),
    ],
)
def test_unsound_spaces_are_refused(grid, message):
    with pytest.raises(InputError, match=message):
        entry(model="item-knn", grid=grid)


def test_a_small_grid_is_tried_whole_and_a_continuous_one_is_sampled():
    assert entry({"method": "tpe"}, model="ease", grid={"regularization": [1, 2]}).method == "grid"
    assert entry(**EASE).method == "tpe" and entry({"method": "random"}, **EASE).method == "random"


def test_auto_leaves_stated_parameters_alone():
    grid = entry(model="user-knn", similarity="probabilistic", k=7, grid="auto").grid
    assert "mu" in grid.axes and not {"similarity", "k", "shrinkage"} & set(grid.axes)


@pytest.mark.parametrize("kind", [k for k in BUILT_IN if k.search_space], ids=lambda k: k.name)
def test_every_automatic_space_can_be_searched(kind):
    results = search(tpe(2, {"A": {"model": kind.name, "grid": "auto"}}))
    assert len(results.manifest["grids"]["A"]["points"]) > 1
    assert run(results.folder / "best.yaml").metrics.equals(results.metrics)


def test_the_first_trial_takes_the_stated_parameters():
    space = {"weights": ["graded", "log", "binary"]} | EASE["grid"]
    results = search(tpe(3, {"A": {"model": "ease", "regularization": 7, "grid": space}}))
    assert results.manifest["grids"]["A"]["points"][0] == {"weights": "binary", "regularization": 7}


def test_each_trial_takes_the_free_parameters_along():
    grid = search(tpe()).manifest["grids"]["KNN"]
    (trials,) = grid["trials"]
    assert len(trials) == 14 and grid["method"] == "tpe" and grid["seconds"] > 0
    for numbers in trials:
        points = [grid["points"][n - 1] for n in numbers]
        assert [point["k"] for point in points] == [2, 5, 20]
        assert len({point["shrinkage"] for point in points}) == 1


@pytest.mark.parametrize("method", ["random", "tpe"])
def test_a_search_is_seeded_and_more_trials_continue_it(method):
    short = search(tpe(13, method=method), threads=1, cache=False).grid
    assert search(tpe(13, method=method), threads=3).grid.equals(short)
    entries = set(Path("cache").rglob("*.recsys-entry"))
    longer = search(tpe(19, method=method), only="EASE", out="longer").grid
    first = short.query("model == 'EASE'")
    assert longer.regularization[: len(first)].tolist() == first.regularization.tolist()
    assert len(set(Path("cache").rglob("*.recsys-entry")) - entries) <= 6 + 1  # And the refit.
    other = search(tpe(13, method=method, seed=1)).grid.query("model == 'EASE'")
    assert other.regularization.tolist() != first.regularization.tolist()


@pytest.mark.parametrize("part", ["validation", "test"])
def test_each_split_tests_the_best_point_that_it_tried(part):
    config = tpe(split={"method": "kfold", "folds": 3}, tuning={"select_on": part})
    results = search(config)
    grid, rows = results.manifest["grids"]["EASE"], results.grid.query("metric == 'P@10'")
    values = rows.query("model == 'EASE'").pivot(index="split", columns="point", values="value")
    if part == "test":
        values.loc[:] = values.mean().to_numpy()
    for split, winner in enumerate(grid["winners"], 1):
        assert values.loc[split, winner] == pytest.approx(values.loc[split].max())
    assert grid["best"] in grid["winners"]


def test_a_search_passes_over_points_that_cannot_serve_held_out_users():
    models = {"A": {"model": "user-knn", "grid": "auto"}}
    for method, forms in {"holdout": 2, "held-out-users": 1}.items():
        assert search(tpe(8, models, split={"method": method})).grid.neighbors_of.nunique() == forms


def test_only_an_edge_that_can_be_moved_is_named():
    grid = entry(model="item-knn", grid={"k": [2, 5, "all"], "shrinkage": [0, 5, 9]}).grid
    edges = {tuple(point.values.values()): grid.edges(point) for point in grid.points}
    assert edges["all", 0] == [] and edges[5, 9] == ["shrinkage"] and edges[2, 5] == ["k"]


def test_a_search_with_nothing_to_choose_by_says_so():
    models = {"A": {"model": "item-knn", "k": 90, "grid": {"k": [80, 90, 100]}}}
    config = write_config(models=models)
    output = cli("grid-search", config, "--no-report").stdout
    assert "k=90" in output and "edge" not in output
    for text in (output, Path("results/study/grid-search/metrics.tex").read_text()):
        assert "the same" in " ".join(text.split())


def test_best_yaml_remembers_that_it_saw_test_data():
    on_test = search(tpe(tuning={"select_on": "test"}))
    assert set(run(on_test.folder / "best.yaml").metrics.selected_on) == {"test"}
    folds = search(tpe(split={"method": "kfold", "folds": 3}))
    assert "selected_on" not in folds.metrics
    assert set(run(folds.folder / "best.yaml").metrics.selected_on) == {"test"}


def test_a_run_says_that_it_searched_no_grid():
    assert "untuned" in cli("run", tpe(), "--no-report").stdout.lower()


def test_a_plugin_declares_its_own_space():
    plugin = ROOT / "examples/cooccurrence.py"
    results = search(tpe(5, {"A": {"model": "cooccurrence", "grid": "auto"}}), plugins=plugin)
    assert results.grid.damping.nunique() == 5


def test_a_models_own_seed_leaves_the_split_alone():
    models = {f"S{seed}": {"model": "random", "seed": seed} for seed in (0, 1)}
    lists = run(write_config(models=models | {"R": {"model": "random"}})).recommendations
    items = {label: rows.item.tolist() for label, rows in lists.groupby("model")}
    assert items["S0"] == items["R"] != items["S1"]


def test_a_model_that_cannot_fit_is_refused_or_skipped(monkeypatch):
    monkeypatch.setattr("recsys_cli.models.ials.Ials.working_memory", lambda *_: 1e15)
    config = write_config(models={"POP": {"model": "popularity"}, "MF": {"model": "ials"}})
    assert "--skip-too-large" in cli("run", config, status=2).stderr
    results = run(config, skip_too_large=True)
    assert results.labels == ["POP"] and "memory" in results.manifest["skipped"]["MF"]


@pytest.mark.parametrize("select_on", ["validation", "test"])
def test_a_trial_that_fitting_finds_too_large_is_lost_and_a_listed_point_refused(
    monkeypatch, select_on
):
    fit = Ease.fit

    def greedy(model, train):
        memory.require(1e18 * (model.regularization < 50), "EASE", "Raise its `regularization`.")
        return fit(model, train)

    def config(grid):
        tuning = {"trials": 12, "select_on": select_on}
        return write_config(models={"E": {"model": "ease", "grid": grid}}, tuning=tuning)

    monkeypatch.setattr(Ease, "fit", greedy)
    results = search(config("auto"), report=True)
    tried = [point["regularization"] for point in results.record.grids["E"].points]
    assert min(tried) < 50 <= results.record.grids["E"].settings["regularization"]
    assert set(results.grid.regularization) == {value for value in tried if value >= 50}
    with pytest.raises(InputError, match="Raise its `regularization`"):
        search(config({"regularization": [1, 100]}), cache=False)
    with pytest.raises(InputError, match="No trial of E fits"):
        search(config({"regularization": {"from": 1, "to": 9, "log": True}}), cache=False)

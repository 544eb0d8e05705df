"""What the figures show, where their text stands, and what `recsys plot` writes."""

import shutil
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, cli, ratings_frame, run, search, write_config
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.font_manager import FontProperties
from scipy import stats

from recsys_cli.results.figures import drawing, processes
from recsys_cli.results.figures.catalogue import charts_of
from recsys_cli.results.figures.chart import WIDTHS, Chart, Label, Panel, Series
from recsys_cli.results.figures.files import rows_of
from recsys_cli.results.figures.layout import compose
from recsys_cli.results.figures.text import markup

LONG = "Item kNN with a long and descriptive label (tuned), $5 or $6"
SMOOTHED = {"model": "rm2", "neighborhood": "knn", "k": 3}
MODELS = {
    "POP": {"model": "popularity"},
    LONG: {"model": "item-knn", "grid": {"k": [1, 3, 30, "all"], "normalized": [True, False]}},
    "RP3": {"model": "rp3beta", "grid": {"alpha": [0.5, 1, 2]}},
    "_MF": {"model": "ials", "factors": 2, "iterations": 2, "grid": {"alpha": [1, 10, 100]}},
    "JM": SMOOTHED | {"smoothing": "jelinek-mercer", "grid": {"lambda": [0, 0.1, 0.5, 0.9]}},
    "DP": SMOOTHED | {"smoothing": "dirichlet", "grid": {"mu": [10, 100, 1000]}},
}


@pytest.fixture(scope="module")
def overview(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("figures"))
        ratings_frame(1, 90, 50).to_csv("other.csv", index=False)
        groups = {"users": {"quantiles": 3}, "items": {"head": 0.2}}
        sampled = {"RP3": {"grid": {"alpha": {"from": 0.1, "to": 2}, "beta": {"from": 0, "to": 1}}}}
        conditions = {
            "plain": {},
            "other $data$": {"dataset": {"path": "other.csv"}, "tuning": {"select_on": "test"}},
            "sampled": {"tuning": {"method": "random", "trials": 5}, "models": sampled},
        }
        config = write_config(
            models=MODELS,
            split={"method": "kfold", "folds": 2},
            evaluation={"metrics": ["nDCG@5"], "groups": groups},
            display={"RP3": r"RP$^3_\beta$"},
            reference={"Quoted": {"nDCG@5": 0.25}, "POP": {"nDCG@5": 0.125}},
            conditions=conditions,
        )
        return search(config, cache=False)


def charts(results, *models):
    runs = getattr(results, "sources", None) or {"": [results]}
    return {chart.name: chart for chart in charts_of(runs, models)}


def data(chart):
    return pd.DataFrame(rows_of(chart))


def test_bars_show_the_table_with_a_panel_for_each_condition(overview):
    shown = data(charts(overview)["metric-nDCG-at-5"])
    bars = shown[shown.series != "Published"].set_index(["condition", "x"])
    table = overview.metrics.set_index(["condition", "model"]).loc[bars.index]
    assert len(bars) == 3 * len(MODELS) and "Other" not in set(bars.series)
    np.testing.assert_allclose(
        bars[["y", "ci_low", "ci_high"]], table[["value", "ci_low", "ci_high"]]
    )
    published = shown[(shown.series == "Published") & (shown.condition == "plain")]
    assert dict(zip(published.x, published.y)) == {"POP": 0.125, "Quoted": 0.25}


@pytest.mark.parametrize("models", [[], ["POP"]])
def test_group_bars_show_the_groups_table(overview, models):
    results = overview.conditions["plain"]
    for side, table in results.groups.groupby("side"):
        shown = data(charts(results, *models)[f"groups-{side}-nDCG-at-5"])
        labels, groups = (shown.series, shown.x) if models else (shown.x, shown.series)
        values = table.set_index(["model", "group"]).value
        assert len(shown) == table.group.nunique() * len(models or MODELS)
        np.testing.assert_allclose(shown.y, values[list(zip(labels, groups.str.split().str[0]))])


def test_profile_bins_state_their_counts_and_hold_their_users_means():
    results = run(write_config())
    shown = data(charts(results)["profile-size"])
    users = results.per_user.query("metric == 'P@10'").merge(results.users, on="user")
    for row in shown.itertuples():
        name, *_, count = row.x.split()
        low, high = int(name.split("–")[0]), int(name.split("–")[-1])
        values = users[(users.model == row.series) & users.ratings.between(low, high)].value
        assert len(values) == row.users == int(count) and values.mean() == pytest.approx(row.y)
        assert row.ci_high - row.y == pytest.approx(
            stats.t.ppf(0.975, row.users - 1) * values.sem()
        )
    assert shown[shown.series == "POP"].users.sum() == results.record.users


def test_a_sweep_takes_the_best_of_the_other_parameters_and_has_a_baseline(overview):
    results = overview.conditions["plain"]
    shown = data(charts(results)["grid-k"])
    means = results.grid[results.grid.model == LONG].groupby(["k", "normalized"]).value.mean()
    curve = shown[shown.series == LONG]
    assert list(curve.x) == [1, 3, 30, "all"] and (curve.ci_high > curve.y).all()
    np.testing.assert_allclose(curve.y, means.groupby("k").max()[curve.x.astype(str)])
    others = [grid.value for label, grid in results.record.grids.items() if label != LONG]
    assert list(shown[shown.series != LONG].y) == [max(others)]
    alone = data(charts(results, LONG)["grid-k"]).set_index("series")
    assert alone.y["Popularity"] == results.record.baseline


def test_only_amounts_of_smoothing_share_a_figure_and_unrelated_parameters_no_axis(overview):
    made = charts(overview.conditions["plain"])
    curves = [[s.name for s in p.series if s.mark == "line"] for p in made["grid-alpha"].panels]
    assert curves == [["RP3"], ["_MF"]]
    assert [panel.x_name for panel in made["grid-smoothing"].panels] == ["λ", "μ"]
    assert [panel.title for panel in made["profile-size-smoothing"].panels] == ["JM", "DP"]
    assert len(charts(overview)["grid-smoothing"].panels) == 2 * 3


def test_a_value_far_below_the_rest_at_0_is_stated_and_does_not_set_the_scale():
    ratings_frame(0, 400, 40).to_csv("ratings.csv", index=False)
    models = {"JM": MODELS["JM"] | {"k": 1}}
    (panel,) = charts(search(write_config(models=models)))["grid-smoothing"].panels
    at_zero, *rest = panel.series[0].y
    assert at_zero < panel.y_range[0] < min(rest) and panel.note == f"At 0: {at_zero:.3f}"


def test_sampled_points_are_dots_and_best_so_far_ends_at_the_search_value(overview):
    results = overview.conditions["sampled"]
    made, record = charts(results), results.record.grids["RP3"]
    dots, selected, _ = made["grid-beta"].panels[0].series
    assert dots.mark == "dots" and sorted(dots.x) == sorted(p["beta"] for p in record.points)
    assert selected.x == [record.settings["beta"]]
    values = results.grid[results.grid.model == "RP3"].set_index(["split", "point"]).value
    by_trial = [[values[s][t].max() for t in ts] for s, ts in enumerate(record.trials, 1)]
    curve = data(made["best-so-far"]).query("series == 'RP3'").y
    np.testing.assert_allclose(curve, np.maximum.accumulate(by_trial, axis=1).mean(axis=0))
    assert curve.iloc[-1] == pytest.approx(record.value)


def test_agreement_figures_show_the_orders_and_their_tau(overview):
    made = charts(overview)
    places = data(made["agreement-nDCG-at-5"]).set_index(["x", "series"]).y
    values = overview.metrics.set_index(["condition", "model"]).value
    expected = values.round(12).groupby("condition").rank(method="min", ascending=False)
    assert places.to_dict() == expected.to_dict()
    taus = data(made["agreement-tau"]).set_index(["x", "series"]).y
    expected = overview.agreement.set_index(["condition_a", "condition_b"]).kendall_tau
    assert taus.to_dict() == expected.to_dict()
    assert [p.condition for p in made["rating-distribution"].panels] == ["plain", "other $data$"]
    assert "optimistic" in made["metric-nDCG-at-5"].caption


def test_exposure_counts_the_lists(overview):
    results = overview.conditions["plain"]
    shown = data(charts(results)["recommended-vs-popularity"]).query("y > 0")
    counts = results.recommendations.query("split == 1").groupby(["model", "item"]).size()
    assert shown.set_index(["series", "item"]).y.to_dict() == counts.to_dict()


def test_figures_that_could_show_nothing_are_left_out():
    clicks = pd.DataFrame([(user, (user + n * n) % 20) for user in range(30) for n in range(4)])
    clicks.to_csv("ratings.csv", header=["user", "item"], index=False)
    split = {"method": "user-holdout", "test_fraction": 0.25}
    made = charts(run(write_config(dataset={"path": "ratings.csv"}, split=split)))
    names = [name for name in made if not name.startswith("metric")]
    assert names == ["recommended-vs-popularity", "rating-distribution"]


@pytest.mark.parametrize("width", WIDTHS.values())
def test_no_text_leaves_its_figure_or_covers_other_text(overview, width):
    made = charts(overview.conditions["plain"]) | charts(overview)
    with mpl.style.context(["default", drawing.STYLE]):
        for name, chart in made.items():
            figure = compose(chart, width, 100)
            renderer = FigureCanvasAgg(figure).get_renderer()
            ticks = [t for a in figure.axes for t in (*a.get_xticklabels(), *a.get_yticklabels())]
            texts = [*figure.texts, *figure.legends, *ticks]
            boxes = [(text, text.get_window_extent(renderer).padded(-1.5)) for text in texts]
            for text, box in boxes:
                assert figure.bbox.count_contains(box.corners()) == 4, (name, text)
            level = [(t, box) for t, box in boxes if t not in ticks or not t.get_rotation()]
            for (a, one), (b, other) in combinations(level, 2):
                assert not one.overlaps(other), (name, a, b)


def test_only_a_display_name_holds_maths():
    label = Label("a $x$")
    assert markup(label) == r"a \$x\$"
    label.display = r"RP$^3$ at 5$"
    assert markup(label) == r"RP$^{3}$ at 5\$"
    label.display = r"a\$x$"
    assert markup(label) == r"a\ $x$"
    label.display = r"$\input{x}$"
    assert markup(label) == r"\$\input{x}\$"


def test_other_processes_and_a_users_settings_change_no_byte(monkeypatch):
    series = Series("a", "line", np.arange(3), np.array([1.0, 3, 2]))
    chart = Chart("c", "", [Panel([series], "x", "y")])
    with mpl.rc_context({"lines.linewidth": 9, "text.usetex": True}):
        ((_, here),) = processes.draw_all([chart], 3, 50)
        assert mpl.rcParams["lines.linewidth"] == 9 and FontProperties().get_size() == 10
    with processes.drawing_processes(2):
        with monkeypatch.context() as patch:
            patch.setattr(drawing, "draw", None)
            assert [picture for _, picture in processes.draw_all([chart] * 3, 3, 50)] == [here] * 3
        for process in processes._idle.get().queue:
            process.kill()
        assert processes.draw_all([chart], 3, 50)[0][1] == here


def test_a_script_without_a_main_guard_runs_once():
    code = (
        f"import recsys_cli\nprint('once')\nrecsys_cli.run({write_config()!r}, out='r', threads=2)"
    )
    Path("script.py").write_text(code)
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert done.stdout == "once\n" and Path("r/figures/profile-size.pdf").exists(), done.stderr


def contents(folder):
    return {p: p.read_bytes() for p in Path(folder).rglob("*") if p.is_file() and p.name[0] != "."}


@pytest.fixture
def plot(monkeypatch):
    """The command, without the time that other processes take to start."""
    monkeypatch.setattr(processes, "cores", lambda: 1)
    return lambda *arguments, **status: cli("plot", *arguments, **status)


def test_plot_reads_format_1_and_leaves_it_as_it_was(plot):
    shutil.copytree(ROOT / "tests/format-1", "old")
    before = contents("old")
    plot("old", "--width", "column", "--figure", "metric,grid-k", "--models", "=UB")
    names = "metric-P-at-3", "metric-Coverage-at-3", "grid-k"
    assert {p.name for p in contents("plots")} == {
        f"{n}.{e}" for n in names for e in ("pdf", "png", "csv")
    }
    assert b"/MediaBox [ 0 0 239.76 " in Path("plots/grid-k.pdf").read_bytes()
    assert list(pd.read_csv("plots/metric-P-at-3.csv").x) == ["'=UB"]
    assert contents("old") == before


def test_plot_joins_several_folders(plot, overview):
    folders = [results.folder for results in overview.conditions.values()]
    plot(*folders[:2], "--figure", "rating-distribution")
    assert set(pd.read_csv("plots/rating-distribution.csv").condition) == {
        "ratings.csv",
        "other.csv",
    }
    mine = run(write_config(models={"Mine": {"model": "random"}}), out="mine")
    plot(run(write_config()).folder, mine.folder, "--figure", "metric-P-at-10")
    assert set(pd.read_csv("plots/metric-P-at-10.csv").x) == {"POP", "UB", "IB", "Mine"}


def test_plot_replaces_only_its_own_unchanged_files(plot):
    folder = run(write_config()).folder
    command = folder, "--figure", "rating-distribution"
    plot(*command)
    first = contents("plots")
    plot(*command, "--width", "column")
    assert contents("plots") != first
    Path("plots/rating-distribution.png").write_text("edited")
    before = contents("plots")
    assert "has been edited" in plot(*command, status=2).stderr
    assert contents("plots") == before and len([*Path("plots").iterdir()]) == 4
    assert "own figures" in plot(*command, "--out", folder / "figures", status=2).stderr
    assert "Cannot write" in plot(*command, "--out", "ratings.csv", status=2).stderr


def test_plot_explains_unknown_names(plot):
    folder = run(write_config()).folder
    assert "`profile-size`" in plot(folder, "--figure", "profil-size", status=2).stderr
    assert "`POP`" in plot(folder, "--models", "PQP", status=2).stderr
    assert "not a result folder" in plot(".", status=2).stderr
    assert not Path("plots").exists()


def test_plot_writes_a_sweep_of_words_beside_its_baseline(plot, overview):
    plot(overview.conditions["plain"].folder, "--figure", "grid-normalized")
    shown = pd.read_csv("plots/grid-normalized.csv", dtype={"x": str})
    assert set(shown.x[shown.series == LONG]) == {"true", "false"} and shown.x.isna().sum() == 1

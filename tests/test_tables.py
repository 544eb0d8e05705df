"""Tables for papers: their marks, their LaTeX, groups and conditions."""

import io
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import MODELS, cli, run, search, write_config
from scipy import stats

import recsys_cli
from recsys_cli import load_results
from recsys_cli.results import escape, maths
from recsys_cli.results.agreement import agreement
from recsys_cli.results.layout import Cell, Table
from recsys_cli.results.overview import write_overview
from recsys_cli.results.tables.notes import ON_TEST
from recsys_cli.results.tables.scores import metrics_table
from recsys_cli.results.tables.tuning import winners_table

FOUR = MODELS | {"RND": {"model": "random"}}
GROUPS = {"users": {"quantiles": 3}, "items": {"head": 0.2}}


def printed(*arguments, status=0):
    result = cli(*arguments, status=status)
    return " ".join((result.stderr if status else result.stdout).split())


def csv_of(*arguments):
    return pd.read_csv(io.StringIO(cli("table", *arguments, "--format", "csv").stdout))


def compiled(*fragments):
    """The log of pdflatex on a two-column ACM paper."""
    if not shutil.which("pdflatex") or not subprocess.getoutput("kpsewhich acmart.cls"):
        pytest.skip("needs pdflatex with acmart")
    start = r"\documentclass[sigconf]{acmart}\title{T}\begin{document}\twocolumn Text."
    Path("paper.tex").write_text("\n".join([start, *fragments, r"\end{document}"]))
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert not done.returncode, done.stdout[-1500:]
    return done.stdout


def test_the_best_is_bold_the_runner_up_underlined_and_a_quoted_row_neither():
    reference = {"Quoted": {"P@10": 0.99}, "UB": {"P@10": 0.5}}
    results = run(write_config(models=FOUR, reference=reference))
    order = results.metrics.query("metric == 'P@10'").sort_values("value").model.tolist()
    cells = {row[0].text: row[1:3] for row in metrics_table(results).rows}
    assert [label for label, row in cells.items() if row[0].best] == order[-1:]
    assert [label for label, row in cells.items() if row[0].second] == order[-2:-1]
    assert cells["Quoted"] == [Cell("(0.9900)"), Cell("-")] and cells["UB"][1] == Cell("0.5000")
    tests = results.significance.query("metric == 'P@10' and test == 't' and p_adjusted < 0.05")
    pairs = [{row.model_a, row.model_b} for row in tests.itertuples()]
    worse = {label for label in order if {label, order[-1]} in pairs}
    assert worse and {label for label, row in cells.items() if row[0].mark} == worse
    assert "Quoted" not in set(results.significance.model_b)


def test_ours_gains_over_the_best_baseline_and_spread_is_over_splits():
    evaluation = {"metrics": ["P@10", "Gini@10"]}
    results = run(write_config(models=FOUR, split={"method": "kfold"}, evaluation=evaluation))
    values = results.metrics.set_index(["metric", "model"]).value
    rows = csv_of(results.folder, "--ours", "UB", "--spread").set_index(["metric", "model"])
    precision, gini = values["P@10"].drop("UB"), values["Gini@10"].drop("UB")
    assert rows.baseline.dropna().tolist() == [precision.idxmax(), gini.idxmin()]
    gains = [values["P@10", "UB"] / precision.max() - 1, 1 - values["Gini@10", "UB"] / gini.min()]
    assert rows.gain.dropna().tolist() == pytest.approx(gains)
    deviations = results.per_split.groupby(["metric", "model"]).value.std()
    assert rows.spread.to_dict() == pytest.approx(deviations.to_dict())
    chosen = results.folder, "--models", "RND,POP", "--metrics", "precision@10", "--ours"
    assert re.search(r"Gain \+[\d.]+%\* ", printed("table", *chosen, "POP"))
    assert re.search(r"Gain -[\d.]+%† ", printed("table", *chosen, "RND"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--ours UBB", "Did you mean `UB`"),
        ("--metrics MAP@10", "Choose from: P@10, nDCG@10"),
        ("--spread", "needs several splits"),
        ("--kind groups", "Set `evaluation.groups`"),
        ("--kind agreement", "needs two conditions"),
        ("--kind datasets --ours UB", "has no effect"),
        ("--models UB --ours UB", "needs another model"),
    ],
)
def test_a_table_that_cannot_be_made_says_why(options, message):
    assert message in printed("table", run(write_config()).folder, *options.split(), status=2)


class Misses(recsys_cli.Metric):
    name = "Misses"
    direction = -1

    def per_user(self, lists):
        return (lists.gains == 0).sum(axis=1)


def test_a_plugin_metric_is_ranked_by_its_direction_without_its_class():
    results = run(write_config(models=FOUR, evaluation={"metrics": ["Misses@5"]}), plugins=[Misses])
    least = results.metrics.set_index("model").value.drop("RND").idxmin()
    row = csv_of(results.folder, "--metrics", "misses@5", "--ours", "RND").iloc[-1]
    assert row.baseline == least and row.gain < 0
    assert "Misses@5" in printed("compare", results.folder, "--metric", "misses@5")


def test_folders_of_one_task_share_columns_and_tests():
    run(write_config(models=FOUR), out="all")
    run(write_config(), out="baselines")
    run(write_config(models={label: FOUR[label] for label in ("POP", "RND")}), out="mine")
    run(write_config(seed=1), out="other")
    together = csv_of("baselines", "mine", "--ours", "RND")
    pd.testing.assert_frame_equal(together, csv_of("all", "--ours", "RND"))
    assert csv_of("mine", "other").condition.unique().tolist() == ["mine", "other"]
    data = load_results("all").record.data
    assert csv_of("all", "other", "--kind", "datasets").Ratings.tolist() == [data.ratings]


def test_captions_say_what_was_not_tuned():
    models = MODELS | {"UB": MODELS["UB"] | {"grid": {"k": [500, 600]}}}
    config = write_config(models=models, tuning={"select_on": "test"})
    assert "Untuned: UB." in printed("run", config, "--no-report")
    searched = printed("grid-search", config, "--no-report", "--out", "grid")
    assert "Not tuned: UB. Every point scores the same" in searched and "edge" not in searched
    assert "Not tuned: UB" in Path("grid/metrics.tex").read_text()
    best = run("grid/best.yaml")
    assert set(best.metrics.selected_on) == {"test"}
    assert ON_TEST in (best.folder / "metrics.tex").read_text()


def test_winners_are_the_points_that_splits_used():
    models = {"UB": {"model": "user-knn", "grid": {"k": {"from": 1, "to": 20, "step": 1}}}}
    results = search(write_config(models=models, split={"method": "kfold"}))
    grid = results.grid.query("metric == 'P@10'").round(12)
    used = grid.loc[grid.groupby("split").value.idxmax()].k.value_counts()
    shown = {row[1].text: row[2].text for row in winners_table(results).rows}
    assert len(used) > 1 and shown == {f"k={k}": f"{n} of 5" for k, n in used.items()}
    assert (
        "k: 1 to 20" in (text := (results.folder / "tuning.tex").read_text())
        and "20 points" in text
    )


def test_groups_have_counts_intervals_and_tests_and_recombine():
    results = run(write_config(evaluation={"groups": GROUPS}))
    overall = results.metrics.set_index(["model", "metric"]).value
    for key, rows in results.groups.groupby(["model", "metric"]):
        users, items = (rows[rows.side == side] for side in ("users", "items"))
        assert users.group.tolist() == ["Q1", "Q2", "Q3"]
        assert users.users.sum() == results.record.users
        assert np.average(users.value, weights=users.users) == pytest.approx(overall[key])
        assert items.value.sum() == pytest.approx(overall[key])
    query = "metric == 'nDCG@10' and group == 'Q2'"
    values = results.group_per_user.query(query).pivot_table("value", "user", "model")
    test, row = (t.query(query).iloc[0] for t in (results.group_significance, results.groups))
    assert test.p_value == pytest.approx(stats.ttest_rel(values.POP, values.UB).pvalue)
    interval = stats.ttest_1samp(values.POP, 0).confidence_interval()
    assert (row.ci_low, row.ci_high) == pytest.approx(interval)
    shown = printed("table", results.folder, "--kind", "groups", "--metrics", "nDCG@10")
    assert "nDCG@10 by users" in shown and f"{row.value:.4f}" in shown


def test_agreement_finds_the_pairs_that_reverse():
    def under(models, out):
        return [run(write_config(models=dict(zip("ABC", models)), split={"repeats": 3}), out=out)]

    pop, knn, random = FOUR["POP"], FOUR["UB"], FOUR["RND"]
    sources = {"a": under([pop, knn, random], "a"), "b": under([random, knn, pop], "b")}
    row = agreement(sources)[0]
    values = [runs[0].metrics.query("metric == 'P@10'").value for runs in sources.values()]
    assert row["kendall_tau"] == pytest.approx(stats.kendalltau(*values).statistic)
    assert "A > C" in row["reversals"] and row["reversed_pairs"] == row["reversals"].count(">")
    same = agreement({"a": sources["a"], "again": sources["a"]})[0]
    assert (same["kendall_tau"], same["reversed_pairs"]) == (1, 0)


def test_an_overview_keeps_labels_lists_failures_and_never_mixes_runs():
    labels = ["=a/..", "metrics.csv", "007"]
    conditions = {label: {"seed": n} for n, label in enumerate(labels)}
    table = recsys_cli.run(write_config(conditions=conditions), out="all", report=False)
    overview = load_results("all")
    assert table.equals(overview.metrics) and table.condition.unique().tolist() == labels
    assert len(overview.agreement) == 2 * 3
    assert "holds several conditions" in printed("compare", "all", status=2)
    Path("all/notes.txt").write_text("mine")
    write_overview(Path("all"), overview.conditions, {"big": "Out of memory."}, report=False)
    assert "big] No results: Out of memory." in Path("all/metrics.tex").read_text()
    assert Path("all/notes.txt").exists()
    run(write_config(seed=9), out=overview.conditions["007"].folder)
    assert list(load_results("all").failures) == ["big", "007"]
    assert "a later run replaced" in printed("table", "all")
    assert list(load_results(table).conditions) == labels


def test_folder_names_are_safe_and_distinct():
    labels = ["ML-1M sampled", "a", "A", "..", "a/b", "figures", "report.html", "NUL.x", "x" * 300]
    names = escape.folder_names(labels)
    assert names[labels[0]] == labels[0] and len({n.lower() for n in names.values()}) == len(labels)
    assert all(re.fullmatch(r"\w[\w-]{0,70}", names[label]) for label in labels[1:])
    assert names["figures"] != "figures"


@pytest.mark.parametrize(
    "formula",
    [r"\input{x}", r"^^5cinput", r"a^b^c", "{a", "a}", "a%", "a&b", r"\\", r"\hat", "{" * 999, " "],
)
def test_a_formula_that_is_not_plain_maths_stays_text(formula):
    assert [part.tex for part in maths.parts(f"${formula}$")] == [None] * 3
    assert maths.plain(f"${formula}$") == f"${formula}$"


def test_display_names_show_their_maths():
    results = run(write_config(display={"UB": r"RP$^3_\beta$ <i>"}))
    table = metrics_table(results)
    assert r"RP$^{3}_{\beta }$ \textless{}i" in table.latex() and "RP^3_β <i>" in table.plain()
    assert "RP<sup>3</sup><sub>β</sub> &lt;i&gt;" in table.html()


def test_any_label_compiles_and_every_table_fits_the_page():
    metrics = [f"{name}@{n}" for name in ("P", "R", "nDCG") for n in (5, 10)]
    models = MODELS | {
        "σ Δ ≥ 中": {"model": "item-knn", "grid": {"k": {"from": 1, "to": 500, "log": True}}}
    }
    conditions = {name: {"seed": n} for n, name in enumerate(["[ä]", "50% & b", "c_d"])}
    sections = {"evaluation": {"metrics": metrics, "groups": GROUPS}, "split": {"repeats": 2}}
    config = write_config(
        models=models, conditions=conditions, tuning={"method": "random", "trials": 2}, **sections
    )
    search(config, out="all")
    kinds = (
        "groups --metrics P@5",
        "tuning",
        "agreement",
        "datasets",
        "metrics --ours UB --spread",
    )
    fragments = [
        cli("table", "all", "--format", "latex", "--kind", *k.split()).stdout for k in kinds
    ]
    fragments += [path.read_text() for path in Path("all/c_d").glob("*.tex")]
    codes = [*range(32, 0x500), *range(0x1E00, 0x2300), *range(0xFB00, 0xFB07), 0x1F600]
    text = " ".join(filter(str.isprintable, map(chr, codes)))
    fragments.append(Table(["x"], [], [text], caption="$1 " * 99).latex())
    rng, tokens = np.random.default_rng(0), [*"^_{}ax'σ<", r"\hat", r"\mathcal", r"\log", r"\,"]
    names = [f"${' '.join(rng.choice(tokens, 4))}$" for _ in range(1500)]
    formulas = [name for name in names if any(part.tex for part in maths.parts(name))]
    names = [f"$\\{command}$" for command in maths.SYMBOLS] + formulas
    rows = [[Cell(name, best=True, maths=True) for name in row] for row in zip(*[iter(names)] * 12)]
    fragments.append(Table(["x"] * 12, rows).latex())
    assert len(formulas) > 100 and all(fragment.isascii() for fragment in fragments)
    assert not re.search(r"Overfull \\hbox|Missing character", compiled(*fragments))


def test_printing_a_table_loads_neither_pandas_nor_scipy_stats():
    folder = run(write_config(evaluation={"groups": GROUPS})).folder
    script = (
        "import sys; from recsys_cli.cli import main;"
        f"main(['table', {str(folder)!r}], standalone_mode=False);"
        "sys.exit(bool({'pandas', 'scipy.stats'} & set(sys.modules)))"
    )
    assert not subprocess.run([sys.executable, "-c", script], capture_output=True).returncode

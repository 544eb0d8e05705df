"""What the tables for people say."""

from collections import Counter
from typing import Any

import pandas as pd

from recsys_cli.config.grid import describe
from recsys_cli.evaluation.settings import direction
from recsys_cli.results.folder import Results
from recsys_cli.results.layout import Cell, Table
from recsys_cli.support.console import counted

ON_TEST = "Parameters were selected on the test data, so these values are optimistic."
_CANDIDATES = {
    "all-items": "all items",
    "test-items": "anyone's test items",
    "training-items": "items with a training rating",
    "test-ratings": "the user's own test items",
}
_USERS = {"all": "with training ratings", "with-relevant": "with a relevant test rating"}
_CORRECTIONS = {
    "holm": "Holm's",
    "bonferroni": "Bonferroni's",
    "fdr": "Benjamini-Hochberg",
    "none": "no",
}


def number(value: float) -> str:
    return "-" if pd.isna(value) else f"{value:.1f}" if abs(value) >= 100 else f"{value:.4f}"


def describe_split(split: dict[str, Any], count: int) -> str:
    fraction = f"{100 * split.get('test_fraction', 0):g}%"
    text = {
        "holdout": f"random holdout of {fraction}",
        "kfold": f"{split.get('folds')}-fold cross-validation",
        "temporal": f"temporal, the latest {fraction} tested",
        "leave-last-out": f"leave-last-out, n = {split.get('n')}",
        "given": f"given, {counted(count, 'pair')} of files",
    }[split["method"]]
    return text + (f", repeated {split['repeats']} times" if split.get("repeats", 1) > 1 else "")


def protocol(results: Results) -> list[str]:
    config, manifest = results.config, results.manifest
    split = describe_split(config["split"], len(manifest["splits"]))
    evaluation, shuffled = config["evaluation"], ", users shuffled" * config["dataset"]["shuffle"]
    lines = [
        f"Data: {manifest['data']['title']} ({manifest['data']['size']}){shuffled}; "
        f"ratings above {config['dataset']['threshold']:g} are relevant.",
        f"Split: {split}; seed {config['seed']}.",
        f"Candidates: {evaluation['candidates']} ({_CANDIDATES[evaluation['candidates']]}, less "
        f"those rated in training). Users: {evaluation['users']} ({manifest['users']:,} "
        f"{_USERS[evaluation['users']]}). Gain: {evaluation['gain']}.",
    ]
    if results.selected_on_test:
        lines.append(ON_TEST)
    elif manifest.get("selected_on"):
        lines.append("Parameters were selected on validation data, carved from each training part.")
    return lines


def metrics_table(results: Results, published: bool = True) -> Table:
    values = results.metrics.set_index(["metric", "model"])["value"]
    tests = results.significance.query("test == 't' and p_adjusted < 0.05")
    apart = {(row.metric, frozenset((row.model_a, row.model_b))) for row in tests.itertuples()}
    reference = results.config["reference"] if published else {}
    header, rows = ["Model"], [[Cell(label)] for label in results.labels]
    for metric in results.config["evaluation"]["metrics"]:
        ranked = (values[metric] * direction(metric)).dropna()
        leader = ranked.idxmax() if direction(metric) and len(ranked) else None
        header.append(metric)
        for row, label in zip(rows, results.labels):
            best = leader is not None and values[metric, label] == values[metric, leader]
            mark = "†" if (metric, frozenset((label, leader))) in apart else ""
            row.append(Cell(number(values[metric, label]), best, mark))
        if any(metric in known for known in reference.values()):
            header.append("published")
            for row, label in zip(rows, results.labels):
                row.append(Cell(number(reference.get(label, {}).get(metric))))
    notes = protocol(results)
    if any(cell.mark for row in rows for cell in row):
        notes.append(
            "† Worse than the best (paired t-test, Holm-corrected over all pairs, p < 0.05)."
        )
    return Table(header, rows, notes)


def winners_table(results: Results) -> Table:
    part, metric = results.manifest["selected_on"], results.config["tuning"]["metric"]
    rows, notes = [], []
    for label, grid in results.manifest["grids"].items():
        best, chosen = grid["points"][grid["best"] - 1], Counter(grid["winners"])
        splits = f"{chosen[grid['best']]} of {len(grid['winners'])}"
        cells = label, describe(best), str(len(grid["points"])), number(grid["value"]), splits
        rows.append([Cell(text) for text in cells])
        if grid["edges"]:
            notes.append(
                f"{label}: the winner lies on the edge of the grid for {', '.join(grid['edges'])}."
            )
    header = ["Model", "Best point", "Points", f"{metric} on {part}", "Splits using it"]
    return Table(header, rows, notes + [ON_TEST] * results.selected_on_test, text_columns=2)


def audit_table(results: Results) -> Table:
    audit = results.audit
    means = audit.drop(columns="metric").groupby("model").mean()
    rows = []
    for label in results.labels:
        row = means.loc[label]
        gain = f"{row.value / row.pop_value - 1:+.0%}" if row.pop_value else "-"
        overlaps = ["-" if pd.isna(v) else f"{v:.0%}" for v in (row.pop_overlap, row.avg_overlap)]
        rows.append([Cell(text) for text in (label, number(row.value), gain, *overlaps)])
    note = (
        f"POP ranks by popularity and reaches {number(means.pop_value.iloc[0])}; AVG ranks by mean "
        "weight. An overlap is the share of a model's recommendations that the baseline also makes "
        "to the same user."
    )
    header = ["Model", audit.metric[0], "Gain over POP", "Overlap with POP", "Overlap with AVG"]
    return Table(header, rows, [note] + [ON_TEST] * results.selected_on_test)


def significance_table(tests: pd.DataFrame, correction: str = "holm", alpha: float = 0.05) -> Table:
    """One row for each metric and pair, with a column for each test."""
    names = list(dict.fromkeys(tests["test"]))
    rows: dict[tuple[str, ...], list[Cell]] = {}
    for row in tests.itertuples():
        interval = f"{number(row.ci_low)} to {number(row.ci_high)}"
        pair = row.metric, row.model_a, row.model_b
        cells = [*pair, f"{row.users:,}", number(row.difference), interval]
        p = "<0.0001" if row.p_adjusted < 1e-4 else f"{row.p_adjusted:.4f}"
        mark = "†" if row.p_adjusted < alpha else ""
        rows.setdefault(pair, [Cell(text) for text in cells]).append(Cell(p, mark=mark))
    header = ["Metric", "A", "B", "Users", "A - B", f"{100 * (1 - alpha):g}% interval"]
    notes = [
        f"† p < {alpha:g}. Paired two-tailed tests, with {_CORRECTIONS[correction]} correction "
        "over the pairs of each metric. The intervals are not corrected."
    ]
    notes += [ON_TEST] * ("selected_on" in tests) + ["Values are on validation data."] * (
        "part" in tests
    )
    return Table(header + [f"p ({name})" for name in names], list(rows.values()), notes, 3)

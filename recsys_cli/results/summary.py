"""The tables that follow from the per-user and per-split values."""

import numpy as np
import pandas as pd

from recsys_cli.results import observations
from recsys_cli.results.folder import Results
from recsys_cli.results.significance import margin, paired_tests
from recsys_cli.results.storage import write_csv
from recsys_cli.results.tables import metrics_table


def summarise(results: Results) -> None:
    """Write metrics.csv, significance.csv, metrics.md and metrics.tex."""
    metrics, folder = results.config["evaluation"]["metrics"], results.folder
    values = observations.of_models(results, metrics).values
    means = results.per_split.groupby(["model", "metric"])["value"].mean()
    everyone = results.manifest["users"]
    rows = []
    for label in results.labels:
        for metric in metrics:
            value, per_user = means[label, metric], values.get((metric, label))
            known = np.empty(0) if per_user is None else per_user[~np.isnan(per_user)]
            half = margin(known)
            rows.append((label, metric, value, value - half, value + half, len(known) or everyone))
    by_metric = {
        metric: {
            label: values[metric, label] for label in results.labels if (metric, label) in values
        }
        for metric in metrics
    }
    tables = {
        "metrics.csv": pd.DataFrame(
            rows, columns=["model", "metric", "value", "ci_low", "ci_high", "users"]
        ),
        "significance.csv": paired_tests(by_metric),
    }
    for name, table in tables.items():
        write_csv(
            table.assign(selected_on="test") if results.selected_on_test else table, folder / name
        )
    table = metrics_table(results, published=False)
    (folder / "metrics.tex").write_text(table.latex(), encoding="utf-8")
    (folder / "metrics.md").write_text(metrics_table(results).markdown(), encoding="utf-8")

"""Writing an experiment's tables into a draft, as the work comes in."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_cli.evaluation.bias import MetricValue
from recsys_cli.evaluation.evaluator import Evaluator
from recsys_cli.kernels.ranking import NO_ITEM, Lists
from recsys_cli.kernels.sparse import totals
from recsys_cli.results.folder import Results
from recsys_cli.results.storage import ParquetLog, first, ids, pieces, read_csv, write_csv

_BY_MODEL = ("per_user.parquet", "recommendations.parquet", "grid_per_user.parquet")
_SMALL = ("per_split.csv", "audit.csv", "grid.csv")
_ROWS_AT_ONCE = 5_000_000


class Recorder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._logs = {
            name: ParquetLog(folder / name)
            for name in (*_BY_MODEL, "users.parquet", "items.parquet")
        }
        self._rows: dict[str, list[dict[str, Any]]] = defaultdict(list)

    def add_split(self, split: int, evaluator: Evaluator) -> None:
        """What the figures need to know about the training part."""
        feedback, data = evaluator.feedback, evaluator.split.train
        self._logs["users.parquet"].add(
            split=split,
            user=ids(evaluator.users, data.user_ids),
            ratings=data.ratings.lengths[evaluator.users],
        )
        self._logs["items.parquet"].add(
            split=split,
            item=ids(np.arange(len(data.item_ids)), data.item_ids),
            ratings=feedback.raters,
            positive_ratings=totals(feedback.user_items.indices, feedback.user_items.width),
            popularity=feedback.popularity,
            mean_rating=feedback.mean_rating,
        )

    def add_lists(self, label: str, split: int, evaluator: Evaluator, lists: Lists) -> None:
        data, step = evaluator.split.train, max(1, _ROWS_AT_ONCE // evaluator.depth)
        for start in range(0, len(evaluator.users), step):
            users, items, scores = (
                part[start : start + step] for part in (evaluator.users, *lists)
            )
            listed = items != NO_ITEM
            ranks = np.broadcast_to(np.arange(1, evaluator.depth + 1, dtype=np.int32), items.shape)
            self._logs["recommendations.parquet"].add(
                model=label,
                split=split,
                user=ids(np.repeat(users.astype(np.int32), listed.sum(axis=1)), data.user_ids),
                rank=ranks[listed],
                item=ids(items[listed], data.item_ids),
                score=scores[listed],
            )

    def add_metrics(
        self, label: str, split: int, evaluator: Evaluator, measured: dict[str, MetricValue]
    ) -> None:
        for metric, (value, per_user) in measured.items():
            keys = {"model": label, "split": split}
            self._rows["per_split.csv"].append(keys | {"metric": metric, "value": value})
            per_user = np.full(len(evaluator.users), np.nan) if per_user is None else per_user
            known = ~np.isnan(per_user)
            users = ids(evaluator.users[known], evaluator.split.train.user_ids)
            self._logs["per_user.parquet"].add(
                **keys, user=users, metric=metric, value=per_user[known]
            )

    def add_audit(self, label: str, split: int, audit: dict[str, object]) -> None:
        self._rows["audit.csv"].append({"model": label, "split": split, **audit})

    def add_point(
        self,
        keys: dict[str, Any],
        parameters: dict[str, Any],
        means: dict[str, float],
        users: pa.Array,
        per_user: np.ndarray,
    ) -> None:
        """`keys` are the model, split, part and point."""
        front = {key: keys[key] for key in ("model", "split", "part")}
        for metric, value in means.items():
            row = front | {"metric": metric, "value": value, "point": keys["point"]}
            columns = {f"{k}_" if k in row else k: v for k, v in parameters.items()}
            self._rows["grid.csv"].append(row | columns)
        self._logs["grid_per_user.parquet"].add(**keys, user=users, value=per_user)

    def carry_over(self, earlier: Results, labels: Iterable[str]) -> None:
        """Copy these models' rows from an earlier folder."""
        labels, files = set(labels), earlier.manifest["files"]

        def copy(path: Path) -> None:
            for piece in pieces(path):
                if first(piece, "model") in labels:
                    self._logs[path.name].add_table(piece)

        for name in filter(files.__contains__, _BY_MODEL):
            earlier.read(name, copy)
        for name in filter(files.__contains__, _SMALL):
            rows = earlier.read(name, read_csv).to_dict("records")
            self._rows[name] += [row for row in rows if row["model"] in labels]

    def close(self) -> None:
        for log in self._logs.values():
            log.close()

    def finish(self, labels: list[str]) -> None:
        self.close()
        for name, rows in self._rows.items():
            if rows:
                rows.sort(key=lambda row: (labels.index(row["model"]), row["split"]))
                table = pd.DataFrame(rows, dtype=object if name == "grid.csv" else None)
                write_csv(table, self._folder / name)

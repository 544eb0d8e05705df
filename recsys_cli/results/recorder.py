"""Writing an experiment's tables into a draft, as the work comes in."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recsys_cli.evaluation.evaluator import Evaluator
from recsys_cli.evaluation.groups import GroupValues
from recsys_cli.evaluation.metric import MetricValue
from recsys_cli.kernels.ranking import NO_ITEM, Lists
from recsys_cli.kernels.sparse import totals
from recsys_cli.results.folder import Results
from recsys_cli.results.storage import ROW_GROUP, ParquetLog, Row, first, write_rows
from recsys_cli.support.arrow import ids, strings_to_arrow
from recsys_cli.support.digest import digest, file_digest

_BY_MODEL = ("per_user", "recommendations", "grid_per_user", "group_per_user")


class Recorder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.rows: dict[str, list[Row]] = defaultdict(list)
        """The rows of per_split.csv, audit.csv and grid.csv, by the file's stem."""
        self.hashes: dict[int, dict[str, str]] = {}
        """By split, the hashes that its record keeps of the evaluation."""
        self._logs = {
            name: ParquetLog(folder / f"{name}.parquet") for name in (*_BY_MODEL, "users", "items")
        }

    def add_split(self, split: int, evaluator: Evaluator) -> None:
        """What the figures need to know about the users' histories and the training items."""
        feedback, histories = evaluator.feedback, evaluator.task.query.histories.data
        group_files = [
            file_digest(one.file) for _, one in evaluator.evaluation.groups if one and one.file
        ]
        self.hashes[split] = {"evaluator": digest(evaluator.fingerprint, *group_files)}
        if evaluator.evaluation.per_user_candidates:
            self.hashes[split]["candidates"] = digest(*evaluator.candidates)
        if evaluator.evaluation.propensities:
            self.hashes[split]["propensities"] = digest(evaluator.judgements.inverse_propensities)
        self._logs["users"].add(
            split=split,
            user=ids(evaluator.users, histories.user_ids),
            ratings=histories.ratings.lengths[evaluator.users],
        )
        self._logs["items"].add(
            split=split,
            item=ids(np.arange(len(histories.item_ids)), histories.item_ids),
            ratings=feedback.raters,
            positive_ratings=totals(feedback.user_items.indices, feedback.user_items.width),
            popularity=feedback.popularity,
            mean_rating=feedback.mean_rating,
        )

    def add_lists(self, label: str, split: int, evaluator: Evaluator, lists: Lists) -> None:
        data, depth = evaluator.feedback.data, lists.items.shape[1]
        step = -(-ROW_GROUP // depth)
        for start in range(0, len(evaluator.users), step):
            block = slice(start, start + step)
            users, items = evaluator.users[block].astype(np.int32), lists.items[block]
            listed = items != NO_ITEM
            ranks = np.broadcast_to(np.arange(1, depth + 1, dtype=np.int32), items.shape)
            self._logs["recommendations"].add(
                model=label,
                split=split,
                user=ids(np.repeat(users, listed.sum(axis=1)), data.user_ids),
                rank=ranks[listed],
                item=ids(items[listed], data.item_ids),
                score=lists.scores[block][listed],
            )

    def add_metrics(
        self, label: str, split: int, evaluator: Evaluator, measured: dict[str, MetricValue]
    ) -> None:
        keys = {"model": label, "split": split}
        for metric, found in measured.items():
            self.rows["per_split"].append(keys | {"metric": metric, "value": found.value})
            if found.per_user is not None:
                users = ids(evaluator.users, evaluator.feedback.data.user_ids)
                self._logs["per_user"].add(**keys, user=users, metric=metric, value=found.per_user)

    def add_groups(
        self, label: str, split: int, evaluator: Evaluator, groups: Iterable[GroupValues]
    ) -> None:
        for one in groups:
            self._logs["group_per_user"].add(
                model=label,
                split=split,
                metric=one.metric,
                side=one.side,
                group=one.group,
                user=ids(one.users, evaluator.feedback.data.user_ids),
                value=one.values,
            )

    def add_audit(self, label: str, split: int, audit: dict[str, object]) -> None:
        self.rows["audit"].append({"model": label, "split": split, **audit})

    def add_point(
        self,
        keys: dict[str, Any],
        parameters: dict[str, Any],
        means: dict[str, float],
        users: pa.Array,
        per_user: NDArray[np.float64],
    ) -> None:
        """`keys` are the model, split, part and point."""
        front = {key: keys[key] for key in ("model", "split", "part")}
        for metric, value in means.items():
            row = front | {"metric": metric, "value": value, "point": keys["point"]}
            columns = {f"{k}_" if k in row else k: v for k, v in parameters.items()}
            self.rows["grid"].append(row | columns)
        self._logs["grid_per_user"].add(**keys, user=users, value=per_user)

    def carry_over(self, earlier: Results, labels: Collection[str]) -> None:
        """Copy these models' rows from an earlier run."""
        for name in _BY_MODEL:
            if f"{name}.parquet" in earlier.record.files:
                for piece in earlier.pieces(f"{name}.parquet"):
                    if first(piece, "model") in labels:
                        self._logs[name].add_piece(piece)
        for name in ("per_split", "audit", "grid"):
            if f"{name}.csv" in earlier.record.files:
                rows = earlier.rows(f"{name}.csv")
                self.rows[name] += [row for row in rows if row["model"] in labels]

    def finish(self, labels: list[str]) -> None:
        """Complete the files. The CSV rows are put in the order of `labels`."""
        # per_user.parquet stands even if no metric has per-user values.
        nobody = ids(np.empty(0, np.int32), strings_to_arrow([]))
        self._logs["per_user"].add(model="", split=0, user=nobody, metric="", value=np.empty(0))
        for log in self._logs.values():
            log.flush()
        self.close()
        places = {label: place for place, label in enumerate(labels)}
        for name, rows in self.rows.items():
            rows.sort(key=lambda row: (places[row["model"]], row["split"], row.get("point", 0)))
            if rows:
                write_rows(self.folder / f"{name}.csv", rows)

    def close(self) -> None:
        for log in self._logs.values():
            log.close()

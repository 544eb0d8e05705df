"""Another tool's run, scored under this experiment's protocol."""

from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_cli.data.assemble import assemble
from recsys_cli.data.interactions import Interactions, places_of
from recsys_cli.data.read.events import read_events
from recsys_cli.data.read.files import open_table
from recsys_cli.data.read.names import plain
from recsys_cli.data.read.source import Source, reporting_damage
from recsys_cli.data.read.table import Table, outside_dataset
from recsys_cli.data.read.values import is_number
from recsys_cli.data.settings import Columns, ConfigPaths, Dataset
from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.ranking import Lists, rank_sparse
from recsys_cli.kernels.sparse import Csr, select, take_rows
from recsys_cli.models.base import Model
from recsys_cli.models.fitted import Fitted
from recsys_cli.models.training import Training
from recsys_cli.models.work import Work
from recsys_cli.support.console import counted, log
from recsys_cli.support.digest import file_digest
from recsys_cli.support.errors import InputError

_SCORE_NAMES = ("rank", "score", "prediction")
_REMEDY = "Mend the file: use TREC's format, or the header user,item,score (or rank)."


class File(Model):
    """The scores in a TREC run, or in a table of user, item and score (or rank)."""

    name = "file"
    path: ConfigPaths
    """One file for each split: a path, a list of paths, or a path that holds `{split}`."""

    def file_for(self, split: int) -> Path:
        return Path(str(self.path[(split - 1) % len(self.path)]).replace("{split}", str(split)))

    def check_splits(self, count: int) -> None:
        if len(self.path) != count and [("{split}" in str(path)) for path in self.path] != [True]:
            raise InputError(
                f"`model: file` names {counted(len(self.path), 'file')} for "
                f"{counted(count, 'split')}. Give one for each, or put `{{split}}` in the path."
            )
        for split in range(count):
            with reporting_damage(self.file_for(split + 1)):
                self.file_for(split + 1).open("rb").close()

    def inputs(self, split: int) -> object:
        return file_digest(self.file_for(split))

    def fit(self, train: Training) -> "ImportedRun":
        return ImportedRun(self)


class ImportedRun(Fitted):
    """Looks users up by id, so it serves held-out users as it does those of the training data."""

    def __init__(self, model: File) -> None:
        self._model = model
        self._scores: dict[int, tuple[pa.Array, Csr]] = {}
        """By split, the user ids that were last asked about, and a row of scores for each."""

    def rank(self, query: Query, work: Work) -> Lists:
        data = query.histories.data
        if query.split not in self._scores or self._scores[query.split][0] is not data.user_ids:
            scores = _scores_for(data, self._model.file_for(query.split))
            self._scores[query.split] = data.user_ids, scores
        return rank_sparse(query.users, self._scores[query.split][1], query.candidates, query.n)


def _scores_for(data: Interactions, path: Path) -> Csr:
    """The run's scores, over the users and items of `data`."""
    run, is_trec = _read(path)
    users = places_of(data.user_ids, _decoded(run.user_ids, data.user_ids, is_trec))
    items = places_of(_decoded(run.item_ids, data.item_ids, is_trec), data.item_ids)
    columns = items[run.ratings.indices]
    known = select(run.ratings._replace(indices=columns.astype(np.uint32)), columns >= 0)
    padded = known._replace(indptr=np.append(known.indptr, known.indptr[-1]))
    scores = take_rows(padded, np.where(users >= 0, users, known.height))
    if not len(scores.indices):
        raise InputError(
            f"{path} has no user and item of the data. Its ids look like {_sample(run)}; the "
            f"data's look like {_sample(data)}. Write them alike, and check the columns."
        )
    if unknown := len(run) - len(scores.indices):
        log.warning(f"{path}: left out {counted(unknown, 'row')} with ids not in the data.")
    return Csr(scores.indptr, scores.indices, scores.data.astype(float), data.shape[1])


def _read(path: Path) -> tuple[Interactions, bool]:
    """The run, with scores for ratings, and whether it is in TREC's format."""
    with outside_dataset(_REMEDY):
        with open_table(Source((path,)), Dataset()) as table:
            is_trec = _is_trec(table)
            names = [plain(name) for name in table.header or []]
            scores = next((name for name in _SCORE_NAMES if name in names), None)
            stated = {"rating": names.index(scores) + 1} if scores else {}
            if is_trec:
                stated = {"user": 1, "item": 3, "rating": 5}
            dataset = Dataset(columns=Columns(**stated, timestamp=None), duplicates="error")
            events = read_events(table, dataset)
        if "rating" not in events.roles:
            raise InputError(f"{path} has no scores.")
        if scores == "rank":
            events.ratings.values[:] *= -1
        return assemble([events], dataset)[0], is_trec


def _is_trec(table: Table) -> bool:
    if table.header or table.width != 6:
        return False
    literal, ranks = table.sample[1][0], table.sample[3][0]
    return literal.upper() in ("Q0", "0") and is_number(ranks)


def _decoded(written: pa.Array, ids: pa.Array, is_trec: bool) -> pa.Array:
    """A TREC file cannot hold blanks, so `recsys export` writes them as %20."""
    if not is_trec or not pc.any(pc.match_substring(written, "%")).as_py():
        return written
    known = set(ids.to_pylist())
    return pa.array([unquote(i) if unquote(i) in known else i for i in written.to_pylist()])


def _sample(data: Interactions) -> str:
    return f"user `{data.user_ids[0]}` and item `{data.item_ids[0]}`"

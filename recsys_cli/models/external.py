"""Another tool's run, scored under this experiment's protocol."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_cli.data.assemble import assemble
from recsys_cli.data.interactions import Interactions
from recsys_cli.data.read.chunks import chunks_of
from recsys_cli.data.read.source import Source, reporting_damage
from recsys_cli.data.read.table import read_table
from recsys_cli.data.settings import Columns, ConfigPaths, Reading
from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.ranking import Lists, rank_sparse
from recsys_cli.kernels.sparse import Csr, select, take_rows
from recsys_cli.models.base import Model
from recsys_cli.models.training import Training
from recsys_cli.support.console import counted, log
from recsys_cli.support.digest import file_digest
from recsys_cli.support.errors import InputError

_TREC_LINE = re.compile(r"\S+([ \t])\s*(Q?0)\s+\S+\s+\d+\s+\S+\s+\S+", re.IGNORECASE)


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

    @classmethod
    def rank_family(cls, models: Sequence[Self], train: Training, query: Query) -> list[Lists]:
        path, data = models[0].file_for(query.split), train.feedback.data
        with reporting_damage(path):
            run, trec = _read(Source((path,)))
        users = _places(data.user_ids, _decoded(run.user_ids, data.user_ids, trec))
        items = _places(_decoded(run.item_ids, data.item_ids, trec), data.item_ids)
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
        scores = Csr(scores.indptr, scores.indices, scores.data.astype(float), data.shape[1])
        return [rank_sparse(query.users, scores, query.candidates, query.n)]


def _read(source: Source) -> tuple[Interactions, bool]:
    """The run, with scores for ratings, and whether it is in TREC's format."""
    trec = _TREC_LINE.fullmatch(_first_line(source))
    reading = Reading()
    if trec:
        columns = Columns(user=1, item=3, rating=5, timestamp=None)
        reading = Reading(columns=columns, separator=trec[1], header=False, quotes=False)
    events = read_table(source, reading, with_times=False)
    if "rank" in [name.lower() for name in events.header or []]:
        events = read_table(source, Reading(columns=Columns(rating="rank")), with_times=False)
        events.ratings = [-ranks for ranks in events.ratings]
    if not events.ratings:
        raise InputError(f"{source} has no scores. Give it a column `score` or `rank`.")
    try:
        return assemble([events], "error")[0], bool(trec)
    except InputError as error:
        raise InputError(f"{str(error).partition('. Remove one')[0]}. Remove one.") from None


def _first_line(source: Source) -> str:
    """Empty where the file is not text, which `read_table` reads or explains."""
    with suppress(InputError):
        for chunk in chunks_of(source, encoding=None):
            return chunk.text().lstrip().partition("\n")[0].strip()
    return ""


def _decoded(written: pa.Array, ids: pa.Array, trec: bool) -> pa.Array:
    """A TREC file cannot hold blanks, so `recsys export` writes them as %20."""
    if not trec or not pc.any(pc.match_substring(written, "%")).as_py():
        return written
    known = set(ids.to_pylist())
    return pa.array([unquote(i) if unquote(i) in known else i for i in written.to_pylist()])


def _sample(data: Interactions) -> str:
    return f"user `{data.user_ids[0]}` and item `{data.item_ids[0]}`"


def _places(ids: pa.Array, among: pa.Array) -> np.ndarray:
    return np.asarray(pc.index_in(ids, among).fill_null(-1), np.int64)

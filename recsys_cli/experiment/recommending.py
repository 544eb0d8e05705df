"""A model fitted on all the data, which gives lists and says why."""

import unicodedata
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from recsys_cli.config.experiment import Config
from recsys_cli.data.feedback import Feedback
from recsys_cli.data.interactions import Interactions, narrowed
from recsys_cli.data.loading import load
from recsys_cli.data.prepared import everything
from recsys_cli.engine.blocks import Executor
from recsys_cli.engine.checkpoints import SavedWork
from recsys_cli.engine.executor import executing
from recsys_cli.engine.plan import Size, peak_memory
from recsys_cli.engine.runner import running
from recsys_cli.evaluation.task import Query
from recsys_cli.experiment.study import REMEDY, wants_times
from recsys_cli.kernels.ranking import NO_ITEM, Candidates, Lists
from recsys_cli.kernels.sparse import Csr
from recsys_cli.models.base import training_for
from recsys_cli.models.external import File
from recsys_cli.models.fitted import Explanation, Fitted
from recsys_cli.models.training import Training
from recsys_cli.support import memory
from recsys_cli.support.arrow import ids
from recsys_cli.support.cache import Cache
from recsys_cli.support.console import counted, log, progress, quietly
from recsys_cli.support.errors import InputError, require_labels, suggest

if TYPE_CHECKING:
    import pandas as pd

NEW_USER = "new"
REASONS = 3
NEGLIGIBLE = 0.01
"""A part below this share of the largest is not named."""
THREADED_FROM_USERS = 32

History = Iterable[Any] | Mapping[Any, float]


class Recommender:
    """What `recsys_cli.fit` returns."""

    def __init__(
        self,
        config: Config,
        label: str | None,
        frame: pa.Table | None = None,
        threads: int | None = None,
        cache: bool = True,
        quiet: bool = False,
    ) -> None:
        if label is None and len(config.models) == 1:
            (label,) = config.models
        if label is None:
            raise InputError(f"Name one model. {suggest('', config.models)}")
        require_labels([label], config.models)
        self.label, self.model = label, config.models[label].model
        self._threads, self._quiet = threads, quiet
        self._work = SavedWork(Executor(), Cache(enabled=False), "", label)
        if isinstance(self.model, File):
            raise InputError(f"{label} is an imported run, which cannot be fitted. Name another.")
        with quietly(quiet), executing(threads, None):
            if config.models[label].grid:
                log.info(f"{label} has its stated parameters. A search's winners are in best.yaml.")
            times = wants_times([self.model])
            loaded = load(config.dataset, config.split, Cache(cache), frame, times)
            data = everything(loaded, config.dataset, config.seed)
            del loaded
            self._size = Size(*data.shape, len(data), 1)
            memory.require(peak_memory([self.model], self._size), label, REMEDY)
            graded = Feedback(data, config.dataset.threshold)
            if not len(graded.user_items.indices):
                raise InputError("No rating is above `dataset.threshold`. Lower it.")
            train = training_for(self.model, Training(graded, config.seed, self._work))
            with running(self.model):
                self._fitted = self.model.fitted_on(train)
        self._train, self._data = train.feedback, data

    def __repr__(self) -> str:
        return f"Recommender({self.label!r})"

    def recommend(
        self, users: Any = None, history: History | None = None, n: int = 10, explain: bool = False
    ) -> "pd.DataFrame":
        """The best `n` unrated items, with the columns user, rank, item and score.

        `users` is one id or several, and by default all. `history` stands for someone new: item
        ids, which count as typical relevant ratings, or a mapping from ids to ratings. `explain`
        adds `because`, the history items or neighbours that add most to each score.
        """
        table = self.table(users, history, n, explain)
        texts = {name: table[name].cast(pa.string()) for name in ("user", "item")}
        return pa.table(dict(zip(table.column_names, table.columns)) | texts).to_pandas()

    def table(self, users: Any, history: History | None, n: int, explain: bool) -> pa.Table:
        """The same as an Arrow table, whose ids are dictionaries."""
        if users is not None and history is not None:
            raise InputError("Give either users or a history, not both.")
        if not isinstance(n, int | np.integer) or n < 1:
            raise InputError(f"n is `{n}`, but must be a whole number of 1 or more.")
        if explain and type(self._fitted).explain is Fitted.explain:
            raise InputError(
                f"{self.label} (`{self.model.name}`) cannot explain: its scores are not made of "
                "parts from history items or neighbours. Ask without the explanation."
            )
        histories = self._train if history is None else self._new_history(history)
        rows = np.arange(histories.data.shape[0]) if users is None else self._rows(users, "user")
        rated, n = histories.data.ratings, min(int(n), self._size.items)
        unrated = Candidates(np.ones(rated.width, bool), rated.indptr, rated.indices, False)
        query = Query(histories, np.unique(rows), unrated, n, known=history is None)
        with quietly(self._quiet), running(self.model):
            lists = self._rank(query)
            if users is not None:  # Back to the order in which they were asked for.
                lists = lists.take(np.searchsorted(query.users, rows))
            listed = lists.items != NO_ITEM
            if empty := int(np.count_nonzero(~listed[:, 0])):
                log.warning(f"{self.label} has no item to recommend to {counted(empty, 'user')}.")
            columns = {
                "user": ids(np.repeat(rows, listed.sum(axis=1)), histories.data.user_ids),
                "rank": np.broadcast_to(np.arange(1, n + 1, dtype=np.int32), listed.shape)[listed],
                "item": ids(lists.items[listed], self._data.item_ids),
                "score": lists.scores[listed],
            }
            if explain:
                columns["because"] = pa.array(self._reasons(query, rows, lists), pa.string())
        return pa.table(columns)

    def _rank(self, query: Query) -> Lists:
        if len(query.users) < THREADED_FROM_USERS:
            return self._fitted.rank(query, self._work)
        size = self._size._replace(users=len(query.users), depth=query.n)
        memory.require(3 * size.list_bytes, f"n = {query.n:,}", "Ask for fewer items or users.")
        with executing(self._threads, None):
            return self._fitted.rank(query, self._work)

    @cached_property
    def _names(self) -> dict[str, list[str]]:
        return {"user": self._data.user_ids.to_pylist(), "item": self._data.item_ids.to_pylist()}

    @cached_property
    def _places(self) -> dict[str, dict[str, int]]:
        return {side: {name: n for n, name in enumerate(all)} for side, all in self._names.items()}

    def _rows(self, given: Any, side: str) -> np.ndarray:
        """The distinct users or items that `given` names, in its order."""
        given = [given] if isinstance(given, str) or not isinstance(given, Iterable) else given
        names, places = list(dict.fromkeys(map(_as_id, given))), self._places[side]
        if not names:
            raise InputError(f"No {side} is given. Name at least one.")
        if unknown := [name for name in names if name not in places]:
            shown, known = (
                ", ".join(f"`{i}`" for i in some[:3]) for some in (unknown, self._names[side])
            )
            remedy = "For someone new, give a history." if side == "user" else "Leave those out."
            raise InputError(
                f"The data lacks {counted(len(unknown), side)}: {shown}. "
                f"Its ids look like {known}. {remedy}"
            )
        return np.array([places[name] for name in names], np.int64)

    @cached_property
    def _typical_rating(self) -> float:
        ratings = self._data.ratings.data
        return float(np.median(ratings[ratings > self._train.threshold]))

    def _new_history(self, history: History) -> Feedback:
        self.model.check_new_histories()
        if isinstance(history, Mapping):
            history = {_as_id(item): rating for item, rating in history.items()}
        items = self._rows(history, "item")
        ratings = np.full(len(items), self._typical_rating)
        if isinstance(history, dict):
            try:
                ratings = np.asarray_chkfinite(list(history.values()), float)
            except (TypeError, ValueError):
                raise InputError("A history's ratings must be finite numbers.") from None
        order = np.argsort(items)
        items, ratings = items[order].astype(np.uint32), narrowed(ratings[order])
        row = Csr(np.array([0, len(items)]), items, ratings, self._size.items)
        data = Interactions(pa.array([NEW_USER]), self._data.item_ids, row)
        return Feedback(data, self._train.threshold, self._train.weights)

    def _reasons(self, query: Query, rows: np.ndarray, lists: Lists) -> list[str]:
        reasons = []
        for user, items in progress(zip(rows.tolist(), lists.items), "Explaining", len(rows)):
            if len(items := items[items != NO_ITEM]):
                found = self._fitted.explain(query, user, items)
                reasons += self._largest_parts(found) if found else ["popularity"] * len(items)
        return reasons

    def _largest_parts(self, found: Explanation) -> list[str]:
        """For each item, text such as `item 12 (40%); item 7 (22%)`."""
        names, totals = self._names[found.side], found.parts.sum(axis=1, keepdims=True)
        parts = found.parts
        if (parts <= 0).all():  # The parts of a logarithm are all negative.
            parts = -parts
        best = np.argsort(-parts, axis=1, kind="stable")[:, :REASONS]
        shares = np.take_along_axis(parts, best, 1) / np.where(totals == 0, np.inf, np.abs(totals))
        reasons = []
        for sources, row in zip(found.sources[best].tolist(), shares.tolist()):
            shown = [(s, share) for s, share in zip(sources, row) if share > NEGLIGIBLE * row[0]]
            reasons.append("; ".join(f"{found.side} {names[s]} ({_percent(v)})" for s, v in shown))
        return reasons


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else f"{100 * share:.1g}%"


def _as_id(value: Any) -> str:
    """Ids are text, and the whole number in a float is the same id."""
    whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return unicodedata.normalize("NFC", str(int(value) if whole else value).strip())

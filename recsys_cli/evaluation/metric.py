"""What a metric is given, what it gives, and the base class of a user's own."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from recsys_cli.data.feedback import Feedback
from recsys_cli.evaluation.judgements import Hits, Judgements
from recsys_cli.support.errors import InputError, RecsysError, failure_in


class MetricValue(NamedTuple):
    value: float
    per_user: NDArray[np.float64] | None = None
    """One value for each evaluated user. Their mean is `value`."""


@dataclass(frozen=True)
class TopN:
    """The evaluated users' lists, cut at n. Users and items are row and column numbers."""

    items: NDArray[np.int32]
    """Users x ranks. A short list ends in -1."""
    n: int
    hits: Hits
    judgements: Judgements
    feedback: Feedback
    """The training part."""

    @property
    def users(self) -> NDArray[np.int64]:
        """The user of each list."""
        return self.judgements.users

    @property
    def relevant(self) -> NDArray[np.int64]:
        """The number of each user's relevant test ratings."""
        return self.judgements.relevant

    @property
    def popularity(self) -> NDArray[np.float64]:
        """s(i), the sum of each item's training weights."""
        return self.feedback.popularity

    @cached_property
    def gains(self) -> NDArray[np.float64]:
        """Users x ranks: the gain of each listed item, which is 0 unless it is relevant."""
        gains = np.zeros(self.items.shape)
        gains[self.hits.row, self.hits.rank - 1] = self.hits.gain
        return gains

    @cached_property
    def user_ids(self) -> list[str]:
        """The id of each user number."""
        return list(self.feedback.data.user_ids.to_pylist())

    @cached_property
    def item_ids(self) -> list[str]:
        return list(self.feedback.data.item_ids.to_pylist())


class Metric:
    """Subclass this, give it a `name`, and write `per_user`. A config then lists `name@n`."""

    name: ClassVar[str]
    direction: ClassVar[int] = 1
    """1 if more is better, -1 if less is, and 0 if the metric only describes."""

    def per_user(self, lists: TopN) -> ArrayLike:
        """One finite number for each row of `lists.items`. Tables show their mean."""
        raise InputError(f"Metric `{self.name}` lacks a method `per_user(self, lists)`.")


def plugin_values(kind: type[Metric], lists: TopN) -> NDArray[np.float64]:
    """What a user's metric gives, checked."""
    try:
        values = np.asarray(kind().per_user(lists))
    except (RecsysError, MemoryError):
        raise
    except Exception as error:
        raise RecsysError(failure_in(kind.per_user.__code__.co_filename, error)) from error
    source, shape = f"Metric `{kind.name}`: `per_user`", (len(lists.items),)
    if values.shape != shape or values.dtype.kind not in "fiub":
        raise InputError(
            f"{source} returned {values.dtype} of shape {values.shape}. "
            f"It must return numbers of shape {shape}: one for each list."
        )
    if not np.isfinite(values).all():
        raise InputError(
            f"{source} returned NaN or infinity. Look for a division by zero, for a user with an "
            "empty list or without a relevant item, and give that user a value such as 0."
        )
    return values.astype(np.float64)

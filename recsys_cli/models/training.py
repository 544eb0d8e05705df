"""What a model is fitted on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from recsys_cli.data.feedback import Feedback
from recsys_cli.models.work import Work
from recsys_cli.support.errors import InputError


@dataclass(frozen=True)
class Training:
    """The training part of a split. Users and items are row and column numbers."""

    feedback: Feedback
    seed: int
    work: Work

    @cached_property
    def weights(self) -> Any:
        """A SciPy CSR array, users x items, of the weights above 0."""
        return self.feedback.user_items.to_scipy()

    @cached_property
    def ratings(self) -> Any:
        """A SciPy CSR array, users x items, of the ratings as given."""
        return self.feedback.data.ratings.to_scipy()

    @cached_property
    def times(self) -> Any:
        """A SciPy CSR array with the entries of `ratings`, holding their times in seconds."""
        data = self.feedback.data
        if data.times is None:
            raise InputError(
                "A model asks for `train.times`, but the data has no times that can be read. "
                "Set `dataset.columns.timestamp`, or `dataset.ordered: true`."
            )
        return data.ratings.with_data(data.times).to_scipy()

    @cached_property
    def user_ids(self) -> list[str]:
        return list(self.feedback.data.user_ids.to_pylist())

    @cached_property
    def item_ids(self) -> list[str]:
        return list(self.feedback.data.item_ids.to_pylist())

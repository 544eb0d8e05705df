"""The `split` section of a config."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from recsys_cli.data.settings import ConfigPaths, Selection
from recsys_cli.support.settings import BadKey, Settings

Method = Literal[
    "holdout", "kfold", "user-holdout", "held-out-users", "temporal", "leave-last-out", "given"
]
PARTS = ("train", "test", "validation", "history")
"""The keys that name the files of a given split."""
_KEYS_OF_METHOD = {
    "holdout": {"test_fraction", "repeats", "test_only"},
    "kfold": {"folds", "repeats", "test_only"},
    "user-holdout": {"test_fraction", "repeats", "test_only"},
    "held-out-users": {"test_fraction", "history_fraction", "repeats", "test_only"},
    "temporal": {"test_fraction", "test_only"},
    "leave-last-out": {"n", "test_only"},
    "given": set(PARTS),
}


class Splitting(Settings):
    method: Method = "holdout"
    test_fraction: float = Field(0.2, gt=0, lt=1)
    """The share to test on: of all ratings, of each user's (user-holdout), or of the users."""
    history_fraction: float = Field(0.8, gt=0, lt=1)
    """The share of a held-out user's ratings that the model is shown (held-out-users)."""
    folds: int = Field(5, ge=2, le=100)
    """The number of parts, each tested once (kfold)."""
    repeats: int = Field(1, ge=1, le=1000)
    """How many times a random method splits afresh."""
    n: int = Field(1, ge=1, le=10**9)
    """How many of each user's latest items to test on (leave-last-out)."""
    train: ConfigPaths = []
    """One or more training files (given). Default: the catalogued set's own split."""
    test: ConfigPaths = []
    """As many test files (given)."""
    validation: ConfigPaths = []
    """As many files on which a grid search selects (given). Default: a cut of each `train`."""
    history: ConfigPaths = []
    """As many files with the input of users who are not in `train` (given)."""
    test_only: Selection = {}
    """By column, the values of rows that join every test part and are never trained on."""

    def unused(self) -> dict[str, str]:
        others = set().union(*_KEYS_OF_METHOD.values()) - _KEYS_OF_METHOD.get(self.method, set())
        return dict.fromkeys(sorted(others), f"`method: {self.method}`")

    def resolved(self) -> dict[str, Any]:
        optional = "validation", "history", "test_only"
        return {k: value for k, value in super().resolved().items() if value or k not in optional}

    @property
    def by_time(self) -> bool:
        return self.method in ("temporal", "leave-last-out")

    @property
    def at_random(self) -> bool:
        return not self.by_time and self.method != "given"

    @property
    def count(self) -> int:
        """The number of splits, unless they are given."""
        return self.repeats * (self.folds if self.method == "kfold" else 1)

    @property
    def holds_out_users(self) -> bool:
        return self.method == "held-out-users" or bool(self.history)

    @model_validator(mode="after")
    def _paired(self) -> Self:
        for key in PARTS[1:]:
            files = getattr(self, key)
            if len(files) != len(self.train) and (files or key == "test"):
                counts = f"{len(self.train)} train and {len(files)} {key} files"
                raise BadKey(f"names {counts}. Give one {key} file for each train file")
        return self

"""The `split` section of a config."""

from typing import Literal, Self

from pydantic import Field, model_validator

from recsys_cli.data.settings import ConfigPaths
from recsys_cli.support.settings import BadKey, Settings

_KEYS_OF_METHOD = {
    "holdout": {"test_fraction", "repeats"},
    "kfold": {"folds", "repeats"},
    "temporal": {"test_fraction"},
    "leave-last-out": {"n"},
    "given": {"train", "test"},
}


class Splitting(Settings):
    method: Literal["holdout", "kfold", "temporal", "leave-last-out", "given"] = "holdout"
    test_fraction: float = Field(0.2, gt=0, lt=1)
    """The share of ratings to test on (holdout, temporal)."""
    folds: int = Field(5, ge=2, le=100)
    """The number of parts, each tested once (kfold)."""
    repeats: int = Field(1, ge=1, le=1000)
    """How many times to split afresh (holdout, kfold)."""
    n: int = Field(1, ge=1)
    """How many of each user's latest ratings to test on (leave-last-out)."""
    train: ConfigPaths = []
    """One or more training files (given). Default: the catalogued set's own split."""
    test: ConfigPaths = []
    """As many test files (given)."""

    def unused(self) -> dict[str, str]:
        others = set().union(*_KEYS_OF_METHOD.values()) - _KEYS_OF_METHOD.get(self.method, set())
        return dict.fromkeys(sorted(others), f"`method: {self.method}`")

    @property
    def by_time(self) -> bool:
        return self.method in ("temporal", "leave-last-out")

    @model_validator(mode="after")
    def _paired(self) -> Self:
        if len(self.train) != len(self.test):
            counts = f"{len(self.train)} train and {len(self.test)} test files"
            raise BadKey(f"names {counts}. Give one test file for each train file")
        return self

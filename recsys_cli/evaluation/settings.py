"""The `evaluation` section of a config, and the names of metrics."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, field_validator

from recsys_cli.evaluation.accuracy import ACCURACY
from recsys_cli.evaluation.bias import BIAS
from recsys_cli.support.errors import suggest
from recsys_cli.support.settings import Settings

_NAMES = {name.lower(): name for name in [*ACCURACY, *BIAS]}
_NAMES |= {"precision": "P", "recall": "R", "hr": "Hit", "hitrate": "Hit"}


def standard_metric(text: str) -> str:
    """`ndcg@10` becomes `nDCG@10`."""
    name, _, cutoff = (part.strip() for part in text.partition("@"))
    if name.lower() not in _NAMES:
        raise ValueError(f"has the unknown metric `{text}`. {suggest(name, [*ACCURACY, *BIAS])}")
    if not re.fullmatch(r"0*[1-9][0-9]{0,8}", cutoff):
        raise ValueError(f"needs a cutoff of 1 or more, as in `{_NAMES[name.lower()]}@10`")
    return f"{_NAMES[name.lower()]}@{int(cutoff)}"


def name_and_cutoff(metric: str) -> tuple[str, int]:
    name, cutoff = metric.split("@")
    return name, int(cutoff)


def is_accuracy(metric: str) -> bool:
    return name_and_cutoff(metric)[0] in ACCURACY


def direction(metric: str) -> int:
    """1 if more is better, -1 if less is, and 0 for a metric that only describes."""
    name = name_and_cutoff(metric)[0]
    better = name in (*ACCURACY, "Coverage", "Novelty", "LongTail", "FullList")
    return -1 if name == "Gini" else int(better)


def leading_metric(metrics: list[str]) -> str:
    """The one that stands for all: the first accuracy metric."""
    return next(filter(is_accuracy, metrics), f"P@{name_and_cutoff(metrics[0])[1]}")


Metric = Annotated[str, AfterValidator(standard_metric)]


class Evaluation(Settings):
    metrics: list[Metric] = Field(["P@10", "nDCG@10"], min_length=1, max_length=200)
    """Each a name and a cutoff, such as nDCG@10."""
    candidates: Literal["all-items", "test-items", "training-items", "test-ratings"] = "all-items"
    """The items that are ranked for a user, always less those rated in training."""
    users: Literal["with-relevant", "all"] = "with-relevant"
    """Those with a relevant test rating, or all who have training ratings."""
    gain: Literal["linear", "exponential", "binary"] = "linear"
    """nDCG's gain for the weight r: r, 2^r - 1 or 1."""

    @field_validator("metrics", mode="before", json_schema_input_type=str | list[str])
    @classmethod
    def _listed(cls, metrics: object) -> object:
        return metrics.split(",") if isinstance(metrics, str) else metrics

    @field_validator("metrics")
    @classmethod
    def _distinct(cls, metrics: list[str]) -> list[str]:
        return list(dict.fromkeys(metrics))

    @property
    def depth(self) -> int:
        return max(name_and_cutoff(metric)[1] for metric in self.metrics)

"""The `evaluation` section of a config, and the names of metrics."""

import re
from collections.abc import Collection
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    Field,
    PrivateAttr,
    ValidationInfo,
    field_validator,
    model_validator,
)

from recsys_cli.data.settings import ConfigPath
from recsys_cli.evaluation.accuracy import ACCURACY
from recsys_cli.evaluation.bias import BIAS
from recsys_cli.evaluation.judgements import Gain
from recsys_cli.evaluation.metric import Metric
from recsys_cli.support.errors import InputError, suggest
from recsys_cli.support.settings import BadKey, Settings

MAX_GROUPS = 200
_ALIASES = {"precision": "P", "recall": "R", "hr": "Hit", "hitrate": "Hit"}


def standard_metric(text: str, others: Collection[str] = ()) -> str:
    """`ndcg@10` becomes `nDCG@10`. `others` are the names of plug-in metrics."""
    written, _, cutoff = (part.strip() for part in text.partition("@"))
    names = [*others, *ACCURACY, *BIAS]
    name = ({name.lower(): name for name in names} | _ALIASES).get(written.lower())
    if name is None:
        raise ValueError(f"has the unknown metric `{text}`. {suggest(written, names)}")
    if not re.fullmatch(r"0*[1-9][0-9]{0,8}", cutoff):
        raise ValueError(f"needs a cutoff of 1 or more, as in `{name}@10`")
    return f"{name}@{int(cutoff)}"


def check_plugin(kind: type[Metric], origin: object) -> None:
    """Refuse a plug-in metric whose name or direction cannot be used."""
    name = getattr(kind, "name", None)
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w-]{0,49}", name):
        raise InputError(f'{origin}: a metric needs a `name = "..."` of letters, digits, - or _.')
    if name.lower() in map(str.lower, (*ACCURACY, *BIAS, *_ALIASES)):
        raise InputError(f"{origin}: there is a metric `{name}` already. Rename yours.")
    if kind.direction not in (1, 0, -1):
        raise InputError(f"{origin}: the `direction` of `{name}` must be 1, 0 or -1.")


def name_and_cutoff(metric: str) -> tuple[str, int]:
    name, cutoff = metric.split("@")
    return name, int(cutoff)


def is_accuracy(metric: str) -> bool:
    return name_and_cutoff(metric)[0] in ACCURACY


def direction(metric: str) -> int:
    """1 if more of a built-in metric is better, -1 if less is, and 0 if it only describes."""
    name = name_and_cutoff(metric)[0]
    if name in (*ACCURACY, "Coverage", "Novelty", "LongTail", "FullList"):
        return 1
    return -1 if name == "Gini" else 0


def leading_metric(metrics: list[str]) -> str:
    """The one that stands for all: the first accuracy metric."""
    return next(filter(is_accuracy, metrics), f"P@{name_and_cutoff(metrics[0])[1]}")


def _plugins_in(info: ValidationInfo) -> dict[str, type[Metric]]:
    return dict((info.context or {}).get("metrics", {}))


def _known_metric(text: str, info: ValidationInfo) -> str:
    return standard_metric(text, _plugins_in(info))


MetricName = Annotated[str, AfterValidator(_known_metric)]
CommonCandidates = Literal["all-items", "test-items", "training-items"]
NamedCandidates = Literal[CommonCandidates, "test-ratings", "given"]


class _Either(Settings):
    """A section that takes `file`, or else its first key."""

    @model_validator(mode="after")
    def _one_of_two(self) -> Self:
        key = self.keys()[0]
        if (getattr(self, key) is None) == (vars(self)["file"] is None):
            raise BadKey(f"takes either `{key}` or `file`. Give one of them")
        return self

    def resolved(self) -> dict[str, Any]:
        return {key: value for key, value in super().resolved().items() if value is not None}


class PerUser(_Either):
    """Each user's candidates are their test items and some others."""

    sampled: int | None = Field(None, ge=0, le=10**9)
    """How many others to draw from the items that the user never rated."""
    by: Literal["uniform", "popularity"] = "uniform"
    """Whether an item's chance is the same for all, or follows its number of training ratings."""
    file: ConfigPath | None = None
    """Lines of a user and then items, or NCF's `.negative` layout. The path may hold `{split}`."""

    def unused(self) -> dict[str, str]:
        return {"by": "`file`"} if self.file else {}


class Propensities(_Either):
    gamma: float | None = Field(None, ge=-1, le=20)
    """An item with n training ratings is observed in proportion to n^((gamma + 1) / 2)."""
    file: ConfigPath | None = None
    """A users x items matrix, or lines of item and value, or of user, item and value."""


class UserGroups(_Either):
    quantiles: int | None = Field(None, ge=2, le=MAX_GROUPS)
    """This many groups by the size of the profile."""
    file: ConfigPath | None = None
    """Lines of a user and a group's label."""


class ItemGroups(_Either):
    head: float | None = Field(None, gt=0, lt=1)
    """The share of the items, the most popular in training, that form the head."""
    file: ConfigPath | None = None
    """Lines of an item and a group's label."""


class Groups(Settings):
    users: UserGroups | None = None
    items: ItemGroups | None = None

    def resolved(self) -> dict[str, Any]:
        return {side: groups.resolved() for side, groups in self if groups}


class Evaluation(Settings):
    metrics: list[MetricName] = Field(["P@10", "nDCG@10"], min_length=1, max_length=200)
    """Each a name and a cutoff, such as nDCG@10."""
    candidates: NamedCandidates | PerUser = "all-items"
    """The items that are ranked for a user, always less those that the user has seen."""
    users: Literal["with-relevant", "all"] = "with-relevant"
    """Those with a relevant test rating, or all who have training ratings."""
    cold_users: Literal["skip", "include"] = "skip"
    """Whether users without a training rating are left out, or get the most popular items."""
    fill: Literal["none", "random", "popularity"] | None = None
    """What completes a short list. Default: random for per-user candidates, and otherwise none."""
    gain: Gain = "linear"
    """nDCG's gain for the weight r: r, 2^r - 1 or 1."""
    propensities: Literal["given"] | Propensities | None = None
    """The chance that a rating is observed, for SNIPS-R. `given` is a catalogued set's own."""
    groups: Groups = Groups()
    """Groups of users and of items for which accuracy is reported too."""
    _plugins: dict[str, type[Metric]] = PrivateAttr(default_factory=dict)

    @field_validator("metrics", mode="before", json_schema_input_type=str | list[str])
    @classmethod
    def _listed(cls, metrics: object) -> object:
        return metrics.split(",") if isinstance(metrics, str) else metrics

    @field_validator("metrics")
    @classmethod
    def _distinct(cls, metrics: list[str]) -> list[str]:
        return list(dict.fromkeys(metrics))

    @field_validator("candidates", "propensities", mode="before")
    @classmethod
    def _name_or_section(cls, value: object, info: ValidationInfo) -> object:
        """Choosing the form here spares the user the complaints of the other form."""
        section: type[Settings] = PerUser
        names, example = get_args(NamedCandidates), "{sampled: 100}"
        if info.field_name == "propensities":
            section, names, example = Propensities, ("given",), "{gamma: 2}"
        if isinstance(value, dict):
            return section.model_validate(value, context=info.context)
        if value in names or isinstance(value, section | None):
            return value
        forms = [*names, example, "{file: PATH}"]
        raise ValueError(f"cannot be `{str(value)[:60]}`. {suggest(value, forms)}")

    @model_validator(mode="after")
    def _measurable(self, info: ValidationInfo) -> Self:
        self._plugins |= _plugins_in(info)
        if not all(map(self._has_inputs, self.metrics)):
            raise BadKey("has SNIPS-R, which needs `propensities`, such as {gamma: 2}", "metrics")
        return self

    def _has_inputs(self, metric: str) -> bool:
        return self.propensities is not None or name_and_cutoff(metric)[0] != "SNIPS-R"

    def resolved(self) -> dict[str, Any]:
        sections = {key: value.resolved() for key, value in self if isinstance(value, Settings)}
        values = super().resolved() | sections | {"fill": self.filling}
        return {key: value for key, value in values.items() if value}

    def with_metrics(self, metrics: list[str]) -> Self:
        return self.model_copy(update={"metrics": list(dict.fromkeys(metrics))})

    @property
    def depth(self) -> int:
        return max(name_and_cutoff(metric)[1] for metric in self.metrics)

    @property
    def per_user_candidates(self) -> bool:
        return self.candidates not in get_args(CommonCandidates)

    @property
    def filling(self) -> str:
        return self.fill or ("random" if self.per_user_candidates else "none")

    @property
    def has_plugins(self) -> bool:
        """What a user's metric depends on cannot be known, so its values must not be cached."""
        return any(map(self.plugin, self.metrics))

    def plugin(self, metric: str) -> type[Metric] | None:
        return self._plugins.get(name_and_cutoff(metric)[0])

    def direction(self, metric: str) -> int:
        """1 if more is better, -1 if less is, and 0 for a metric that only describes."""
        kind = self.plugin(metric)
        return kind.direction if kind else direction(metric)

    def can_tune(self, metric: str) -> bool:
        """Accuracy metrics can select parameters, and so can plug-ins that have a direction."""
        if self.plugin(metric):
            return self.direction(metric) != 0
        return is_accuracy(metric) and self._has_inputs(metric)

"""The shape of a config."""

from typing import Any, Literal

from pydantic import Field, field_validator

from recsys_cli.config.grid import Range
from recsys_cli.data.settings import Dataset
from recsys_cli.data.split_settings import Splitting
from recsys_cli.evaluation.settings import Evaluation, Metric, is_accuracy
from recsys_cli.models.registry import Registry
from recsys_cli.support.settings import Settings

MAX_MODELS = 200


class Tuning(Settings):
    metric: Metric | None = None
    """What a grid search maximises. Default: the first accuracy metric."""
    select_on: Literal["validation", "test"] = "validation"
    """`test` matches papers that tuned on test data, and overstates the results."""
    validation_fraction: float = Field(0.2, gt=0, lt=1)
    """The share of each training part that is held out for selection."""

    def unused(self) -> dict[str, str]:
        return {"validation_fraction": "`select_on: test`"} if self.select_on == "test" else {}

    @field_validator("metric")
    @classmethod
    def _accuracy(cls, metric: str | None) -> str | None:
        if metric and not is_accuracy(metric):
            raise ValueError("must be an accuracy metric: P, R, nDCG, MAP, MRR or Hit")
        return metric


class Sections(Settings):
    """A recsys experiment."""

    name: str | None = Field(None, min_length=1, max_length=100)
    """Names the result folder. Default: the file's stem."""
    seed: int = Field(0, ge=0)
    """Decides every random choice."""
    dataset: Dataset = Dataset()
    split: Splitting = Splitting()
    evaluation: Evaluation = Evaluation()
    models: dict[str, dict[str, Any]] = Field(min_length=1, max_length=MAX_MODELS)
    """Each label's `model`, its parameters and an optional `grid`."""
    tuning: Tuning = Tuning()
    reference: dict[str, dict[Metric, float]] = {}
    """Published values by label and metric, shown beside the measured ones."""


def json_schema(models: Registry) -> dict[str, Any]:
    schema = Sections.model_json_schema()
    schema["$defs"]["Range"] = Range.model_json_schema()
    for name, model in models.items():
        own = model.model_json_schema()
        schema["$defs"] |= own.pop("$defs", {})
        grid = {}
        for key, value in own["properties"].items():
            one = {"anyOf": [value, {"$ref": "#/$defs/Range"}]}
            grid[key] = {"anyOf": [one, {"type": "array", "items": one}]}
        own["properties"]["model"] = {"const": name}
        own["properties"]["grid"] = {"properties": grid, "additionalProperties": False}
        schema["$defs"][f"model-{name}"] = own | {"required": ["model", *own.get("required", [])]}
    choices = [{"$ref": f"#/$defs/model-{name}"} for name in models]
    schema["properties"]["models"]["additionalProperties"] = {"oneOf": choices}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}

"""The shape of a config."""

from typing import Annotated, Any, Literal

from pydantic import Field

from recsys_cli.config.ranges import MAX_POINTS, Range
from recsys_cli.data.settings import Dataset
from recsys_cli.data.split_settings import Splitting
from recsys_cli.evaluation.settings import Evaluation, MetricName
from recsys_cli.models.registry import Registry
from recsys_cli.support.settings import Settings

MAX_MODELS = 200
MAX_CONDITIONS = 200


class Tuning(Settings):
    metric: MetricName | None = None
    """What a search selects by. Default: the first accuracy metric."""
    method: Literal["grid", "random", "tpe"] = "grid"
    """`grid` tries every point, except in a continuous space, which it leaves to `tpe`."""
    trials: int = Field(50, ge=1, le=MAX_POINTS)
    """The budget of each model under `random` and `tpe`, in each split."""
    select_on: Literal["validation", "test"] = "validation"
    """`test` matches papers that tuned on test data, and overstates the results."""
    validation_fraction: float = Field(0.2, gt=0, lt=1)
    """The share of each training part that is held out for selection."""
    refit: bool = False
    """Whether a given validation part joins the training part for the test."""
    selected_on: Literal["validation", "test"] | None = None
    """Where the stated parameters were selected. A search writes this into best.yaml."""

    def unused(self) -> dict[str, str]:
        return {"validation_fraction": "`select_on: test`"} if self.select_on == "test" else {}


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
    reference: dict[str, dict[MetricName, float]] = {}
    """Published values by label and metric, shown beside the measured ones or as a quoted row."""
    display: dict[str, Annotated[str, Field(min_length=1, max_length=200)]] = {}
    """By label, the name in tables and figures. Text between dollar signs is maths."""
    conditions: dict[str, dict[str, Any] | None] = {}
    """By label, the keys that differ. The same models run under each condition."""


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
        listed = {"type": "object", "properties": grid, "additionalProperties": False}
        own["properties"]["grid"] = {"anyOf": [{"const": "auto"}, listed]}
        schema["$defs"][f"model-{name}"] = own | {"required": ["model", *own.get("required", [])]}
    choices = [{"$ref": f"#/$defs/model-{name}"} for name in models]
    schema["properties"]["models"]["additionalProperties"] = {"oneOf": choices}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}

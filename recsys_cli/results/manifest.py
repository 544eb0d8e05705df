"""manifest.json: what was run, on what, and what became of it."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

FORMAT_VERSION = 2
Values = dict[str, Any]


class _Record(BaseModel):
    model_config = ConfigDict(defer_build=True)


class ConfigRecord(_Record):
    """The config, with every default spelled out. It can be run again as it stands."""

    name: str
    seed: int
    dataset: Values
    split: Values
    evaluation: Values
    models: dict[str, Values]
    tuning: Values
    reference: dict[str, dict[str, float]] = {}
    """Published values. A label that is no model's is a quoted row."""
    display: dict[str, str] = {}
    """By label, the name that tables and figures show. Text between dollar signs is maths."""


class DataRecord(_Record):
    title: str
    size: str
    hash: str
    read_as: list[str]
    rows: dict[str, int]
    ratings: int = 0
    users: int = 0
    items: int = 0


class SplitRecord(_Record):
    hash: str
    train: int
    test: int
    users: int
    """The evaluated users."""
    cold_users: int = 0
    """Those with test ratings and no history, whether they were skipped or included."""
    unseen_items: int = 0
    """Test items without a training rating."""
    dropped: int = 0
    """Rows that a split in time put in neither part."""
    candidates: str = ""
    """A hash of the candidates, if they were sampled or read from a file."""
    propensities: str = ""
    """A hash of the propensities, if there are any."""
    evaluator: str = ""
    """A hash of all that metric values depend on, with the files of groups and propensities."""


class GridRecord(_Record):
    """One label's search. Points are numbered from 1."""

    points: list[Values]
    """The swept parameters of every point that some split tried."""
    winners: list[int]
    """The point that each split tested."""
    best: int
    """The winner that most splits tested."""
    value: float
    """The mean over splits of their winners' values, on the part that selected."""
    settings: Values
    """All parameters of `best`."""
    edges: list[str]
    """Parameters whose winning value is at an end of the space that could be moved."""
    flat: bool = False
    """Whether all points scored the same in some split, so that nothing was tuned there."""
    method: Literal["grid", "random", "tpe"] = "grid"
    space: Values = {}
    """The grid as a config writes it, with `auto` spelled out."""
    trials: list[list[list[int]]] = []
    """For each split and each of its trials in order, the points tried. Empty for `grid`."""
    seconds: float | None = None
    """The time of its points over all splits, as measured when each was computed."""


class ModelRecord(_Record):
    """What tables and figures may know about a label, so that they need know no model by name."""

    kind: str = ""
    """A name for the family, such as `Probabilistic kNN`."""
    symbols: dict[str, str] = {}
    """By parameter, its name on an axis, such as `λ`."""
    smoothing: list[str] = []
    """The parameters that are amounts of smoothing."""
    short_lists: int = 0
    """Over all splits, the lists that the model left shorter than the cutoff."""
    seconds: float | None = None
    """Its share of the passes that fitted and ranked it, over all splits."""
    untuned: bool = False
    """Whether it has a grid that this command did not search."""


class Manifest(_Record):
    format_version: int = FORMAT_VERSION
    """The format in which the folder was written."""
    command: Literal["run", "grid-search"]
    config: ConfigRecord
    data: DataRecord
    versions: dict[str, str]
    selected_on: Literal["validation", "test"] | None = None
    """Where parameters were selected: by this grid search, or by the one that wrote the config."""
    grids: dict[str, GridRecord] = {}
    baseline: float | None = None
    """The tuning metric of the popularity ranking, on the part that selected."""
    models: dict[str, ModelRecord] = {}
    directions: dict[str, int] = {}
    """By metric: 1 if more is better, -1 if less is, and 0 if it only describes."""
    skipped: dict[str, str] = {}
    """By label, why a model was not run. Such a label is not in `config.models`."""
    splits: list[SplitRecord] = []
    users: int = 0
    """Those who were evaluated in any split."""
    work: dict[str, int] = {}
    timings: dict[str, float] = {}
    files: dict[str, str] = {}
    """By name, the hash of each other file of the folder."""
    outdated: str = Field("", exclude=True)
    """For a folder of an earlier format, what makes its values wrong by today's rules."""

    @property
    def labels(self) -> list[str]:
        return list(self.config.models)

    @property
    def metrics(self) -> list[str]:
        return list(self.config.evaluation["metrics"])

    def name_of(self, label: str) -> str:
        """What tables and figures call a label."""
        return self.config.display.get(label, label)


class ConditionRecord(_Record):
    folder: str
    run: str
    """The `run_id` of the results that the overview was made from."""


class OverviewManifest(_Record):
    """The manifest of a folder that holds a result folder for each condition."""

    format_version: int = FORMAT_VERSION
    name: str
    conditions: dict[str, ConditionRecord]
    failures: dict[str, str] = {}
    """By label, why a condition has no results."""
    files: dict[str, str] = {}

"""The `dataset` section of a config."""

import codecs
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from recsys_cli.data.catalogue import CATALOGUE
from recsys_cli.support.errors import suggest
from recsys_cli.support.settings import BadKey, Settings


def _from_config_folder(path: Path, info: ValidationInfo) -> Path:
    folder = Path((info.context or {}).get("folder", "."))
    return (folder / path.expanduser()).resolve()


def _one_or_many(paths: object) -> object:
    return [paths] if isinstance(paths, str | Path) else paths


def _as_words(values: object) -> object:
    listed = values if isinstance(values, list | tuple) else [values]
    return [str(value).lower() if isinstance(value, bool) else value for value in listed]


ConfigPath = Annotated[Path, AfterValidator(_from_config_folder)]
ConfigPaths = Annotated[
    list[ConfigPath], BeforeValidator(_one_or_many, json_schema_input_type=str | list[str])
]
Format = Literal["table", "netflix", "lastfm-1k", "lastfm-360k", "matrix", "adjacency"]
Selection = dict[str, Annotated[list[str], Field(min_length=1), BeforeValidator(_as_words)]]
"""Values by column, which is a name or a position from 1. A row must match in every column."""
Column = Annotated[int, Field(ge=1, strict=True)] | str | None


class Columns(Settings):
    """Each column by header name or by position from 1. `null` says that there is none."""

    user: Column = None
    item: Column = None
    rating: Column = None
    timestamp: Column = None

    def resolved(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True)


class Reading(Settings):
    """How to read a table. Whatever is left out is inferred."""

    columns: Columns = Columns()
    separator: Annotated[str, Field(min_length=1)] | None = None
    """Between fields. `tab` and `space` are understood."""
    header: bool | None = None
    """Whether the first row names the columns."""
    skip_rows: Annotated[int, Field(ge=0)] | None = None
    """Lines above the table."""
    encoding: str | None = None
    """Needed for anything but UTF-8, UTF-16 and Windows-1252."""
    quotes: bool | None = None
    """Whether double quotes enclose fields. If false, they are ordinary characters."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. The other mark then groups thousands."""
    date_order: Literal["day-first", "month-first"] | None = None
    """How to read a date such as 01/02/2024."""
    sheet: str | None = None
    """The sheet to read, if a workbook has several."""

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            b"".decode(name or "utf-8") or "a".encode(name or "utf-8")
        except LookupError:
            raise ValueError("is not a text encoding. Try utf-8, utf-16 or cp1252") from None
        return name and codecs.lookup(name).name

    @field_validator("separator")
    @classmethod
    def _spelled_separator(cls, separator: str | None) -> str | None:
        return {"tab": "\t", "\\t": "\t", "space": " "}.get(separator or "", separator)


class Dataset(Reading):
    name: str | None = None
    """A data set of the catalogue: see `recsys datasets list`."""
    path: ConfigPath | None = None
    """A ratings file, relative to the config."""
    format: Format = "table"
    """The layout of the file at `path`."""
    keep: Selection = {}
    """`{column: [values]}`: only these rows are used."""
    missing: Literal["error", "skip"] = "error"
    """What to do with a row that lacks its user, item or rating."""
    min_rating: float | None = None
    """Rows with a lower rating are deleted."""
    ordered: bool = False
    """Whether the order of the rows stands for time."""
    threshold: float = Field(0, ge=-1e15, le=1e15)
    """A rating's weight is max(rating - threshold, 0)."""
    duplicates: Literal["latest", "sum", "error"] | None = None
    """What a repeated pair of user and item means."""
    min_user_ratings: int = Field(1, ge=1, le=10**9)
    """Users with fewer ratings are removed, again and again until none is left."""
    min_item_ratings: int = Field(1, ge=1, le=10**9)
    """Likewise for items."""
    shuffle: bool = False
    """Permute the user column: a control in which users share nothing but item popularity."""

    @property
    def has_minimums(self) -> bool:
        return max(self.min_user_ratings, self.min_item_ratings) > 1

    def unused(self) -> dict[str, str]:
        if self.name:
            return dict.fromkeys(["path", "format", *Reading.keys()], "`name`")
        if self.format != "table":
            return dict.fromkeys(Reading.keys(), f"`format: {self.format}`")
        return {}

    def resolved(self) -> dict[str, Any]:
        values = super().resolved() | {"columns": self.columns.resolved()}
        return {key: value for key, value in values.items() if value not in (None, {})}

    @model_validator(mode="after")
    def _in_catalogue(self) -> Self:
        if self.name is not None and self.name not in CATALOGUE:
            hint = suggest(self.name, CATALOGUE)
            raise BadKey(f"is not in the catalogue. {hint} For a file, use `path`", "name")
        return self

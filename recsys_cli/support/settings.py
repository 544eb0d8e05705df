"""The base of every section of a config."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationInfo, field_validator, model_validator


class BadKey(ValueError):
    """A mistake that a section finds in itself. `path` leads from the section to the key."""

    def __init__(self, message: str, *path: str | int) -> None:
        super().__init__(message)
        self.path = path


class Settings(BaseModel):
    """Frozen parameters. Unknown keys are refused, and so are keys that would have no effect."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        protected_namespaces=(),
        defer_build=True,
        use_attribute_docstrings=True,
    )

    def unused(self) -> dict[str, str]:
        """The keys that have no effect under these settings, each with the setting to blame."""
        return {}

    def resolved(self) -> dict[str, Any]:
        """Every setting that has an effect, defaults included, as plain values."""
        unused = self.unused()
        values = self.model_dump(mode="json", by_alias=True)
        return {key: value for key, value in values.items() if key not in unused}

    @classmethod
    def keys(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_bool_as_number(cls, value: object, info: ValidationInfo) -> object:
        if isinstance(value, bool):
            kind = str(cls.model_fields[str(info.field_name)].annotation)
            if "bool" not in kind and "Any" not in kind:
                raise ValueError("does not take true or false")
        return value

    @model_validator(mode="after")
    def _refuse_unused(self, info: ValidationInfo) -> Self:
        if info.context and info.context.get("allow_unused"):
            return self
        fields = type(self).model_fields
        given = {fields[name].alias or name for name in self.model_fields_set}
        for key, cause in self.unused().items():
            if key in given:
                raise BadKey(f"has no effect with {cause}. Remove it", key)
        return self

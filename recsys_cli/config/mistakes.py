"""Turning pydantic's findings into messages that name the line, the key and the fix."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar, get_args

from pydantic import ValidationError

from recsys_cli.config.document import Document, KeyPath
from recsys_cli.support.errors import InputError, suggest
from recsys_cli.support.settings import BadKey, Settings

S = TypeVar("S", bound=Settings)


def mistake(document: Document, path: KeyPath, message: str) -> InputError:
    key = ".".join(part for part in path if isinstance(part, str))
    ending = "" if message.endswith((".", "?")) else "."
    return InputError(f"{document.place(path)}: `{key}` {message}{ending}")


def validated(
    kind: type[S], values: Mapping[str, Any], document: Document, path: KeyPath = (), **context: Any
) -> S:
    """`values`, found at `path` in the document, as settings of this kind."""
    try:
        return kind.model_validate(values, context={"folder": document.folder, **context})
    except ValidationError as error:
        # A misspelt key is the cause of the missing one that it comes with.
        findings = sorted(error.errors(), key=lambda finding: finding["type"] != "extra_forbidden")
        by_key: dict[KeyPath, list[Any]] = {}
        for finding in findings:
            by_key.setdefault(_written_path(finding, values), []).append(finding)
        messages = [
            str(mistake(document, (*path, *where), _explain(kind, group, path)))
            for where, group in list(by_key.items())[:10]
        ]
        raise InputError("\n".join(messages)) from None


def _written_path(finding: Any, values: Any) -> KeyPath:
    """The finding's location, without the names that pydantic gives to a union's branches."""
    path = []
    for part in finding["loc"]:
        if isinstance(values, dict) and (part in values or finding["type"] == "missing"):
            values = values.get(part)
        elif isinstance(values, list) and isinstance(part, int):
            values = values[part]
        else:
            break
        path.append(part)
    cause = finding.get("ctx", {}).get("error")
    return (*path, *(cause.path if isinstance(cause, BadKey) else ()))


def _explain(kind: type[Settings], findings: list[Any], path: KeyPath) -> str:
    first = findings[0]
    if first["type"] == "extra_forbidden":
        for part in first["loc"][:-1]:
            if field := kind.model_fields.get(part):  # Other parts name a union's branches.
                options: Any = (field.annotation, *get_args(field.annotation))
                kind = next(k for k in options if isinstance(k, type) and issubclass(k, Settings))
        keys = kind.keys() + (["model", "grid"] if path[:1] == ("models",) else [])
        return f"is not a known key. {suggest(first['loc'][-1], keys)}"
    if first["type"] == "missing":
        return "is missing. Add it"
    if first["type"] == "value_error":
        return str(first["ctx"]["error"])
    given = "empty" if first["input"] is None else f"`{str(first['input'])[:60]}`"
    if first["type"] == "literal_error" and len(findings) == 1:
        options = re.findall(r"'([^']*)'", first["ctx"]["expected"])
        return f"cannot be {given}. {suggest(first['input'], options)}"
    if first["type"] in ("model_type", "dict_type"):
        return f"is {given}, but should hold keys and values"
    wishes = [re.sub(r"^\w+ should (be )?|, unable to.*", "", f["msg"]) for f in findings]
    verb = "" if "should have" in first["msg"] else "be "
    return f"is {given}, but should {verb}{' or '.join(wishes)}"

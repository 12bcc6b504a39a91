"""Parses and validates the JSON that sources publish, and converts its values so that they can be stored."""

import json
import math
import re
from collections.abc import Iterable
from datetime import date, time
from functools import cache
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from registries import limits
from registries.errors import NotFound
from registries.published import RegistryError
from wording import few, size

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def read_file(path: Path, limit: int) -> bytes:
    if path.stat().st_size > limit:
        raise RegistryError(f"{path.name} is larger than {size(limit)}")
    return path.read_bytes()


def parse(content: bytes, kind: str) -> Any:
    """`kind` names one of the schemas in documents.schema.json."""
    try:
        document = json.loads(content)
    except ValueError as error:
        raise RegistryError(f"the {kind} is not JSON ({error})") from error
    return checked(document, kind)


def checked(document: Any, kind: str) -> Any:
    if first := next(_validator(kind).iter_errors(document), None):
        error = best_match([first])
        # jsonschema quotes the value, which may be the whole document or hold a password.
        reason = (
            error.message if error.validator == "required" else f"expected {error.validator} {error.validator_value}"
        )
        raise RegistryError(f"the {kind} is malformed at {error.json_path}: {reason}")
    return document


@cache
def _validator(kind: str) -> Draft202012Validator:
    schemas = json.loads(Path(__file__).with_name("documents.schema.json").read_bytes())
    return Draft202012Validator(schemas | schemas["$defs"][kind])


def storable(value: Any) -> Any:
    """The value as JSON that PostgreSQL takes: dates, NaN and infinity as text, and no NUL."""
    match value:
        case dict():
            return {storable(key): storable(item) for key, item in value.items()}
        case list():
            return [storable(item) for item in value]
        case str():
            return _UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", value)
        case date() | time():
            return value.isoformat()
        case float() if not math.isfinite(value):
            return str(value)
    return value


def choose_version(name: str, version: str, published: Iterable[tuple[str, str]]) -> str:
    """The requested version, or the only one, among the (name, version) pairs that a source publishes."""
    pairs = set(published)
    versions = {each for other, each in pairs if other == name}
    if version in versions or (not version and len(versions) == 1):
        return version or versions.pop()
    if versions and not version:
        raise RegistryError(f"{name} has several versions, so name one: {few(versions, 20)}")
    there = [f"{other}@{each}" for other, each in pairs if other == name or not versions]
    wanted = f"{name}@{version}" if version else name
    raise NotFound(f"there is no dataset {wanted}" + (f". It has {few(there, 20)}" if there else ""))


def check_task_names(names: list[str]) -> None:
    if not names:
        raise RegistryError("there are no tasks. A task is a folder with a task.toml")
    if len(names) > limits.DATASET_TASKS:
        raise RegistryError(f"there are more than {limits.DATASET_TASKS:,} tasks")
    seen = set()
    for name in names:
        if not 0 < len(name) <= 255 or name != storable(name) or name == "..":
            raise RegistryError(f"{name[:80]!r} cannot be a task's name")
        if name in seen:
            raise RegistryError(f"two tasks are named {name}")
        seen.add(name)

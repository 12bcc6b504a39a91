"""Finds the secrets that a job's settings hold, and the variables that they name without their values."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, pairwise
from typing import Any
from urllib.parse import unquote

from .credentials import credential_spans
from .keys import REACH, key_spans
from .passwords import password_spans

Json = dict[str, Any]
SHORTEST = 8
SENSITIVE_NAME = re.compile(
    "KEY|SECRET|TOKEN(?!IZ)|PASSWORD|PASSWD|CREDENTIAL|COOKIE|AUTH(?!OR(?!I[SZ]))", re.IGNORECASE
)
_PLACEHOLDER = re.compile(r"\$\{\w+\}|\$[A-Z_]+|.{0,4}\*{4,}.{0,4}|(\w+ )?\[REDACTED\]", re.DOTALL)
_WITH_DEFAULT = re.compile(r"\$\{\w+:-(.*)\}", re.DOTALL)
_ASSIGNMENT = re.compile(r"([\w.-]+)=(.*)", re.DOTALL)
_SETTINGS_FLAG = re.compile(r"^--(?:[aev][ek]|[a-z]+-(?:env|kwarg))=")
_HEADER = re.compile(
    r"(?:^|[,;\"']|\\n) ?([\w-]{1,60})(?:: ?|=)(?:\w{1,10} )?([^\s,;\"'\\]+)(?=$|[,;\"'\\\r])", re.MULTILINE
)
_URL_PASSWORD = re.compile(r"://[^\s/:@]{0,200}:([^\s/]{1,200})@")
# Outside `env`, `kwargs` and `headers`, only these may hold an address with a credential in it.
_ADDRESSES = ("model_name", "base_url", "api_base", "url")


def secrets_named_in(*documents: Json) -> dict[str, str]:
    """Maps each secret value to the name of its setting."""
    return {secret: name for name, value in _settings(documents) for secret in _secrets_in(name, value)}


def placeholders_in(*documents: Json) -> set[tuple[str, str]]:
    """The name and text of each setting that stands for a value: `${VAR}`, `abcd****xyz` or `[REDACTED]`."""
    return {
        (name, value)
        for name, value in _settings(documents)
        if _PLACEHOLDER.fullmatch(value) or _WITH_DEFAULT.fullmatch(value)
    }


def _settings(documents: tuple[Json, ...]) -> Iterator[tuple[str, str]]:
    """Each text in `env`, `kwargs`, `headers` and command lines, under the nearest sensitive name or else its own."""
    waiting: list[tuple[object, str, bool]] = []
    for document in reversed(documents):
        waiting += [(document, "", False), (_arguments(document.get("invocation")), "", True)]
    while waiting:
        value, name, is_setting = waiting.pop()
        if isinstance(value, dict):
            for key, item in value.items():
                if key == "args":
                    waiting.append((_arguments(item), "", True))
                if not is_setting and key in _ADDRESSES and isinstance(item, str):
                    yield key, item
                elif item:
                    is_nearer = is_setting and (SENSITIVE_NAME.search(key) or not SENSITIVE_NAME.search(name))
                    waiting.append(
                        (item, key if is_nearer else name, is_setting or key in ("env", "kwargs", "headers"))
                    )
        elif isinstance(value, list):
            waiting += [(item, name, is_setting) for item in value]
        elif isinstance(value, int) and is_setting and "TOKEN" not in name.upper() and abs(value) < 10**100:
            yield name, str(value)
        elif isinstance(value, str) and is_setting:
            if (assignment := _ASSIGNMENT.fullmatch(value)) and not name:
                waiting.append((assignment[2], assignment[1], True))
                continue
            yield name, value
            if assignment and SENSITIVE_NAME.search(assignment[1]) and not _whole_secret(name, value):
                yield assignment[1], assignment[2]
            if value.startswith("{"):
                with suppress(ValueError, RecursionError):
                    waiting.append((json.loads(value), "" if SENSITIVE_NAME.search(name) else name, True))


def _secrets_in(name: str, value: str) -> Iterator[str]:
    if whole := _whole_secret(name, value):
        yield whole
    yield from secrets_inside(value)


def _whole_secret(name: str, value: str) -> str:
    default = _WITH_DEFAULT.fullmatch(value)
    value = default[1] if default else value
    is_a_count = value.isdecimal() and "TOKENS" in name.upper()
    return value if SENSITIVE_NAME.search(name) and not is_a_count and _could_be_secret(value) else ""


def secrets_inside(value: str) -> Iterator[str]:
    """A key, a header's value or a URL's password within a setting. A log may print any of them alone."""
    if len(value := value[:REACH]) <= SHORTEST:
        return
    data = value.encode(errors="replace")
    spans = chain(key_spans(data), credential_spans(data), password_spans(data))
    found = [data[span.start : span.end].decode(errors="replace") for span in spans if data[span.end :][:1] != b"@"]
    found += [_whole_secret(name, each) for name, each in _HEADER.findall(value)]
    found += [form for password in _URL_PASSWORD.findall(value) for form in (password, unquote(password))]
    yield from (each for each in found if each and _could_be_secret(each))


def _could_be_secret(value: str) -> bool:
    return len(value) >= SHORTEST and not _PLACEHOLDER.fullmatch(value)


def _arguments(line: object) -> list[object]:
    """The settings on a command line: `--ae NAME=value`, `--ak=name=value` and `--api-key value`."""
    items = line.split() if isinstance(line, str) else line if isinstance(line, list) else []
    words = [word for word in items if isinstance(word, str)]
    flags = [{flag: value} for flag, value in pairwise(words) if flag.startswith("--") and SENSITIVE_NAME.search(flag)]
    return [*flags, *(_SETTINGS_FLAG.sub("", word, count=1) for word in words if "=" in word)]

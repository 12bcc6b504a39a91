"""Hides keys in what is sent. The site hides them too, but by then they have left the machine."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from mmap import mmap
from typing import Any

HIDDEN = b"[REDACTED]"
_SENSITIVE = re.compile("KEY|SECRET|TOKEN(?!S|IZ)|PASSWORD|PASSWD|CREDENTIAL|COOKIE|AUTH(?!OR(?!I[SZ]))", re.IGNORECASE)
# A path, a number, a few plain words, or what already stands for a value.
_NO_KEY = re.compile(
    r"[~.]?/[\w./-]*|[A-Z]:\\.*|[\d.]+|[A-Za-z]{1,15}|[a-z]{1,12}([_-][a-z]{1,12}){1,2}|\$.*|.*(\*{4}|\[REDACTED\]).*"
)
_PREFIXES = {
    r"[\w-]{20,}": ("sk-", "github_pat_", "glpat-", "hbs_", "nvapi-", "tgp_v1_", "dckr_pat_", "xox", "AIza"),
    r"[a-z]?[_-][A-Za-z0-9]{30,}": ("gh", "hf", "gsk", "npm", "r8", "e2b", "dtn", "fw", "pplx", "csk", "xai"),
    r"(?:live|test)_[A-Za-z0-9]{16,}": ("sk_",),
    r"[A-Z0-9]{16}\b": ("AKIA", "ASIA"),
    r"[\w-]{10,2000}\.eyJ[\w-]{10,}\.[\w-]{10,}": ("eyJ",),
    r"[A-Z ]*PRIVATE KEY[A-Z ]*-----(?:[\s\\rn]{0,8}[A-Za-z0-9+/=]{16,})+": ("-----BEGIN ",),
}
# One pattern for each prefix, since a search for a literal start is many times faster. In JSON, a key may follow \n.
_SHAPES = [
    re.compile(rf"{start}(?:(?<![A-Za-z0-9]{start})|(?<=\\[nrt]{start})|(?<=\dm{start})){rest}".encode())
    for rest, starts in _PREFIXES.items()
    for start in starts
]
_URL_PASSWORD = re.compile(rb"://[^\s/:@\"']{0,200}:(?P<key>[^\s/@\"'\\]{1,200})@")
_ONLY_WORDS = re.compile(rb"[a-z]+(?:[-_]+(?:[a-z]{1,15}|\d{1,4}))+-*")


class Keys:
    def __init__(self, documents: Iterable[Any], token: str) -> None:
        """`documents` are the job's config.json and lock.json."""
        pairs = [pair for document in documents for pair in _settings(document, "", False)]
        # The password "password-1" must not rename a task.
        names = "\n".join(
            value for name, value, is_setting in pairs if not is_setting and name in ("name", "model_name")
        )
        named = [*((name, value) for name, value, is_setting in pairs if is_setting), *os.environ.items()]
        values = {value.strip().removeprefix("Bearer ") for name, value in named if _SENSITIVE.search(name)}
        values = {value for value in values if len(value) >= 8 and not _NO_KEY.fullmatch(value) and value not in names}
        passwords = (value for name, value, is_setting in pairs if is_setting and "PASSW" in name.upper())
        values |= {value for value in passwords if re.fullmatch(r"[A-Za-z][\w-]{7,}", value) and value not in names}
        forms = {form for value in (*values, token) if value for form in (value, json.dumps(value)[1:-1])}
        self._patterns = [*(re.compile(re.escape(form.encode(errors="replace"))) for form in forms), _URL_PASSWORD]

    def spans(self, data: bytes | mmap) -> list[tuple[int, int]]:
        known = (found.span(found.lastindex or 0) for each in self._patterns for found in each.finditer(data))
        shaped = (found for each in _SHAPES for found in each.finditer(data))
        return sorted([*known, *(found.span() for found in shaped if not _ONLY_WORDS.fullmatch(found[0]))])

    def hide(self, data: bytes) -> bytes:
        return b"".join(pieces(data, self.spans(data)))


def pieces(data: bytes | mmap, spans: Iterable[tuple[int, int]]) -> Iterator[bytes]:
    """The data without those spans, a megabyte at most at a time."""
    position = 0
    for start, end in (*spans, (len(data), 0)):
        yield from (data[at : min(at + 2**20, start)] for at in range(position, start, 2**20))
        if end and start >= position:
            yield HIDDEN
        position = max(position, end)


def _settings(value: Any, name: str, is_setting: bool) -> Iterator[tuple[str, str, bool]]:
    """Each text with its name, and whether it is within `env`, `kwargs` or `headers`."""
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _settings(each, key, is_setting or name in ("env", "kwargs", "headers"))
    elif isinstance(value, list):
        for each in value:
            yield from _settings(each, name, is_setting)
    elif isinstance(value, str):
        yield name, value, is_setting

"""Finds credentials of no known shape by what stands before them: a URL's scheme, a header or a name."""

import re
from collections.abc import Iterator

from .keys import Span, compile_linear, looks_random

_QUOTE = r"""\\*["']"""
_IN_PLACE = compile_linear(
    "|".join(
        (
            r"[a-z]:\\?/\\?/([^\s/\"'@:]*:[^\s/\"']+|[\w.~%-]{20,})@",
            r"[?&](?i:(?:api[_-]?|access_|auth_)?(?:key|token)|secret|password|sig|signature)=([\w.~+/=%-]{8,})",
            r"\b(?:[Bb]earer|(?i:authorization)\W{1,9}b?\W?(?i:basic|token|key|api-?key)|(?i:x-api-key)\W{0,5})"
            r"(?: |%20)([\w.~+/=-]{16,})",
            r"(?:API_?KEY|SECRET|TOKEN|PASSWORD|ACCESS_KEY)(?:=|\\?[\"']?: ?)(?:\\*[\"'])?([\w.~+/=-]{16,})",
            r"\blogin \S+\s+password ([^\s\\\"']{8,})",
            rf"(?i:pass(?:word|wd|phrase)|secret)(?:{_QUOTE})? ?[:=] ?{_QUOTE}"
            rf"""([^\s"'\\$<{{}}\[\]*,:][^\s"'\\]{{7,}}){_QUOTE}""",
            r"""[A-Z]_(?:PASSWORD|PASSWD|PASS|SECRET)=([^\s"'\\$<{\[*][^\s"'\\(\[]{7,})(?:[\s"'\\]|$)""",
        )
    )
)
_SURE_NAME = r"api[_-]?key|(?:secret|access|private|subscription|auth)[_-]?key|token|secret|pass(?:word|wd|phrase)"
# These also name hashes, ids and other harmless things.
_UNSURE_NAME = r"key|auth|authorization|credentials?|cookie|access|refresh|_pat"
_NAME = rf"(?i:{_SURE_NAME}|{_UNSURE_NAME})"
# As in a shell, JSON, YAML, TOML, Python's repr of headers, or a command line.
_ASSIGNED = compile_linear(
    rf"(?:([\w-]*{_NAME})(?:(?:{_QUOTE})?\]? *(?:=>?|:) *(?:b?{_QUOTE})?|{_QUOTE}, b?{_QUOTE})"
    rf"|(--[\w-]*{_NAME}) (?:{_QUOTE})?)([\w.~+/=%-]{{12,}})"
)
_IS_SURE = re.compile(rf"(?:{_SURE_NAME})\Z".encode(), re.IGNORECASE)
HARMLESS_NAME = re.compile(
    rb"(?:cache|public|pub|primary|foreign|sort|hash|commit|object|partition|idempotency|host|gpg|page)[_-]?(?:key|token)\Z",
    re.IGNORECASE,
)
_HASH = re.compile(rb"(?:sha\d+-.*|[0-9a-f]{40}|[0-9a-f]{64})\.?", re.IGNORECASE)


def credential_spans(data: bytes) -> Iterator[Span]:
    """These may not be secret, so in a log they are hidden without a `secrets-redacted` note."""
    for match in _IN_PLACE.finditer(data):
        yield Span(match.start(match.lastindex), match.end(match.lastindex), match.start())
    for match in _ASSIGNED.finditer(data):
        name, value = (match[1] or match[2])[-40:], match[3]
        is_named_so = _IS_SURE.search(name) or (len(value) >= 20 and not _HASH.fullmatch(value))
        if is_named_so and not HARMLESS_NAME.search(name) and looks_random(value):
            yield Span(match.start(3), match.end(3), match.start())

"""Redacts a job's known secrets, and anything that looks like a key or a credential."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from urllib.parse import quote, quote_plus, urlsplit

from boards.jobfiles.credentials import credential_spans
from boards.jobfiles.job import Job
from boards.jobfiles.keys import REACH, Span, key_spans
from boards.jobfiles.named_secrets import SHORTEST
from boards.jobfiles.refusals import too_large
from boards.jobfiles.terminal import EVERY_GAP, GAP_IN_A_KEY, Joined, as_shown
from boards.jobfiles.values import NAME_LENGTH, Json, fingerprint, mapping, posix_path, sequence, storable, text

HIDDEN = b"[REDACTED]"
# Each secret costs one search through every file that is served.
MOST_SECRETS = 1000


class Secrets:
    def __init__(self, values: Iterable[str] = ()) -> None:
        self.values = sorted(set(values))
        if len(self.values) > MOST_SECRETS:
            raise too_large("The job", f"{MOST_SECRETS:,} different secrets", "pass keys as ${VARIABLE}")

    @cached_property
    def _variants(self) -> set[bytes]:
        return {_encoded(variant) for value in self.values for variant in _variants(value)}

    def hide(self, value: str, length: int | None = None) -> str:
        """The text with its secrets redacted. With `length`, only that many characters of the original are used."""
        shown = _encoded(value[:length])
        data = shown if length is None else _encoded(value[: length + REACH])
        return storable(_without(data[: len(shown)], self._spans(data)).decode(errors="replace"))

    def hide_output(self, output: str, length: int) -> tuple[str, bool]:
        """The last `length` characters of a program's output as a terminal showed them, and whether there were more."""
        # Before the codes go, since one may be all that parts a key from a word; and after, since one may split it.
        shown = as_shown(self._hide_end(output, length + REACH))
        return storable(self._hide_end(shown, length)), len(shown) > length or len(output) > length + REACH

    def hide_output_start(self, output: str, length: int) -> str:
        """Likewise, its first `length` characters."""
        return self.hide(as_shown(self._hide_end(output[: length + REACH], length + REACH)), length)

    def _hide_end(self, value: str, length: int) -> str:
        before, end = _encoded(value[-length - REACH : -length]), _encoded(value[-length:])
        spans = (span for span in self._spans(before + end) if span.end > len(before))
        moved = (Span(max(span.start - len(before), 0), span.end - len(before), 0) for span in spans)
        return _without(end, moved).decode(errors="replace")

    def hide_name(self, name: str, length: int = NAME_LENGTH) -> str:
        """Redacts a name, and appends a hash if it changed so that different names stay different."""
        if not self._spans(_encoded(name)):
            return text(name, length)
        return text(f"{self.hide(name)}…{fingerprint(name)[:8]}", length)

    def hide_stream(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        held = b""
        for chunk in chunks:
            held += chunk
            spans = self._spans(held)
            cut = max(len(held) - REACH, 0)
            # Hold back a secret that crosses the cut until the next chunk, unless it has grown implausibly long.
            for span in reversed(spans):
                if span.context < cut < span.end and len(held) - span.context < 16 * REACH:
                    cut = span.context
            yield _without(held[:cut], spans)
            held = held[cut:]
        yield _without(held, self._spans(held))

    def _spans(self, data: bytes) -> list[Span]:
        spans = [*_unnamed(data), *self._known(data)]
        # A gap right before a key is what separates it from the last word.
        joined = Joined(data, GAP_IN_A_KEY, keep_before={span.start for span in spans})
        if joined.text != data:
            spans += map(joined.in_data, _unnamed(joined.text))
        if self.values and (joined := Joined(data, EVERY_GAP)).text != data:
            spans += map(joined.in_data, self._known(joined.text))
        return sorted(spans)

    def _known(self, data: bytes) -> Iterator[Span]:
        return (span for variant in self._variants for span in _occurrences(variant, data))


def _unnamed(data: bytes) -> list[Span]:
    return [*key_spans(data), *credential_spans(data)]


def _encoded(value: str) -> bytes:
    return value.encode(errors="replace")


def _variants(value: str) -> Iterator[str]:
    """The forms that a value takes in logs, JSON, nested JSON and URLs. A long value is split into pieces."""
    pieces = [value[start : start + 256] for start in range(0, min(len(value), REACH), 256 - SHORTEST)]
    for piece in {*pieces, *map(str.strip, value[:REACH].splitlines()[:100]), value.removeprefix("Bearer ")[:256]}:
        if SHORTEST <= len(piece) <= 256:
            for escaped in (json.dumps(piece)[1:-1], json.dumps(piece, ensure_ascii=False)[1:-1]):
                yield from (escaped, escaped.replace("/", "\\/"), json.dumps(escaped)[1:-1])
            yield from (piece, quote(_encoded(piece), safe=""), quote_plus(_encoded(piece)))


def _occurrences(variant: bytes, data: bytes) -> Iterator[Span]:
    start = data.find(variant)
    while start >= 0:
        yield Span(start, start + len(variant), start)
        start = data.find(variant, start + len(variant))


def _without(data: bytes, spans: Iterable[Span]) -> bytes:
    pieces, position = [], 0
    for span in spans:
        if position <= span.start < len(data):
            pieces += [data[position : span.start], HIDDEN]
        if span.start < len(data):
            position = max(position, span.end)
    return b"".join([*pieces, data[position:]])


def secrets_of(job: Job) -> list[str]:
    folders = {"datasets": [{"path": path} for path in job.local_folders]}
    return [*job.named_secrets, *private_values(job.config), *private_values(folders)]


def private_values(config: Json) -> Iterator[str]:
    """The parts of registry addresses to hide: credentials, query, fragment, and paths on the runner's machine."""
    for dataset in map(mapping, sequence(config.get("datasets"))):
        places = [dataset.get(key) for key in ("registry", "registry_url", "registry_path", "repo", "path")]
        for place in (*places, *mapping(dataset.get("registry")).values()):
            if isinstance(place, str):
                yield from (part for part in _private_parts(place) if len(part) >= SHORTEST)
        if len(file := posix_path(dataset.get("registry_path"))) >= SHORTEST and "/" in file:
            yield file


def _private_parts(place: str) -> list[str]:
    if local := re.fullmatch(r"(?:file://|oci-layout:)?((?:[/\\~]|[A-Za-z]:[/\\]).*)", place):
        return [local[1]]
    try:
        url = urlsplit(place if "://" in place else f"//{place}")
    except ValueError:
        return []
    user, tail = url.netloc.rpartition("@")[0], url.query or url.fragment
    # A user name or a short query could also be ordinary text, so each is matched with the characters next to it.
    in_place = [f"{user}@" if user else "", place[place.rfind(tail) - SHORTEST :] if 0 < len(tail) < SHORTEST else ""]
    return [*in_place, url.password or "", url.query, url.fragment]

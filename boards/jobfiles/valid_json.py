"""Hides secrets in a JSON file so that programs can still read it."""

import json
import re
from collections import deque

from redaction.keys import Span
from redaction.redactor import HIDDEN, Redactor, without

_VALUE = re.compile(rb'"(?:[^"\\]++|\\.)*+"|[\w.+-]++')


def hide_in_json(secrets: Redactor, data: bytes) -> bytes:
    """A secret may be a number, or run over a quote or into an escape. Then each value is hidden by itself."""
    hidden = without(data, spans := secrets.spans(data))
    if not spans or _is_json(hidden) or not _is_json(data):
        return hidden
    ahead, open_spans = deque(spans), list[Span]()

    def hide(value: re.Match[bytes]) -> bytes:
        while ahead and ahead[0].start < value.end():
            open_spans.append(ahead.popleft())
        open_spans[:] = [span for span in open_spans if span.end > value.start()]
        if not open_spans:
            return value[0]
        if not value[0].startswith(b'"'):
            return b"null"
        start = value.start() + 1
        inside = [Span(max(span.start - start, 0), span.end - start, 0) for span in open_spans]
        string = b'"%s"' % without(value[0][1:-1], inside)
        return string if _is_json(string) else b'"%s"' % HIDDEN

    return _VALUE.sub(hide, data)


def _is_json(data: bytes) -> bool:
    try:
        # Harbor on Windows writes in the system's code page.
        json.loads(data.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        return False
    return True

"""Learns the values of variables that the settings only name, from where the job printed them.

Once a value is known it is hidden everywhere, also where it stands alone.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice

from .keys import looks_random
from .named import SENSITIVE_NAME, secrets_inside
from .terminal import GAP_IN_A_KEY

# These bound the time that a job can make the search take.
MOST_VARIABLES, MOST_VALUES, MOST_PLACES = 40, 100, 200_000
# How many bytes are read after a name, and before it.
WINDOW, ECHO = 2000, 16

_VARIABLE = re.compile(r"\$\{?(\w{3,100})")
_MASK = re.compile(r"([^*]{3,4})\*{4,}([^*]{2,4})")
_VALUE = rb"""([^\s"'\\$<{\[*\x1b\0][^\s"'\\()\[\x1b\0]{7,500}+)(?![(\[])"""
_ASSIGNED = re.compile(rb"""(?:=(?:\\*["'])?|\\*["']: ?\\*["'])%s""" % _VALUE)
_IS_ECHOED = re.compile(rb"""(?:echo [-n "\\]{0,8}\$\{?|printenv )\Z""")
# The next line of a terminal, or a tool's output in a trajectory.
_OUTPUT = re.compile(
    rb"""(?:\n|\\n|(?:content|output|stdout)\\*": ?\\*")([\w.~+/=-]{16,500}+)(?:\r|\n|\\+[rn]|\\*"|\0|\Z)"""
)

Reader = Callable[[bytes, int], Iterator[str]]
Clue = tuple[bytes, tuple[str, Reader]]


def printed_secrets(placeholders: Iterable[tuple[str, str]], blocks: Iterable[bytes]) -> dict[str, str]:
    """Maps each value to its variable's name. `blocks` are all the job's files, end to end."""
    clues = list(islice(dict(_clues(sorted(placeholders))).items(), MOST_VARIABLES))
    found: dict[str, str] = {}
    for name, values in islice(_places(clues, blocks), MOST_PLACES if clues else 0):
        found |= dict.fromkeys(values, name)
        if len(found) >= MOST_VALUES:
            break
    return found


def _clues(placeholders: list[tuple[str, str]]) -> Iterator[Clue]:
    """What to search for, with the name to report and the function that reads the value there."""
    for name, value in placeholders:
        is_sensitive = bool(SENSITIVE_NAME.search(name))
        for each in (name, *_VARIABLE.findall(value)[:1]):
            if re.fullmatch(r"\w{3,100}", each, re.ASCII) and each.isupper():
                read = partial(_after_name, len(each), is_sensitive or bool(SENSITIVE_NAME.search(each)))
                yield each.encode(), (each, read)
        if mask := _MASK.fullmatch(value):
            start, end = (re.escape(part.encode(errors="replace")) for part in mask.groups())
            whole = re.compile(rb"""%s[^\s"'\\*]{2,500}?%s(?![A-Za-z0-9])""" % (start, end))
            yield mask[1].encode(errors="replace"), (name, partial(_unmasked, whole))


def _places(clues: list[Clue], blocks: Iterable[bytes]) -> Iterator[tuple[str, list[str]]]:
    """Each block is searched together with the end of the one before and the start of the next."""
    before = held = b""
    for block in chain(blocks, [b""]):
        yield from _places_in(clues, before + held + block[:WINDOW], len(before), len(before) + len(held))
        before, held = held[-ECHO:], block


def _places_in(clues: list[Clue], data: bytes, start: int, end: int) -> Iterator[tuple[str, list[str]]]:
    for clue, (name, read) in clues:
        at = start - 1
        while 0 <= (at := data.find(clue, at + 1)) < end:
            # Each trial's settings repeat the placeholder itself.
            if not data.startswith((b'": "$', b'}"', b"****"), at + len(clue)) or _is_echoed(data, at):
                yield name, list(read(data, at))


def _is_echoed(data: bytes, at: int) -> bool:
    return data[at - 1 : at] != b'"' and bool(_IS_ECHOED.search(data, max(at - ECHO, 0), at))


def _after_name(length: int, is_sensitive: bool, data: bytes, at: int) -> Iterator[str]:
    is_echoed = _is_echoed(data, at)
    for window in _windows(data, at + length):
        match = _OUTPUT.search(window) if is_echoed else _ASSIGNED.match(window)
        # Harbor's mask of a value is not the value.
        if match and b"****" not in match[1]:
            value = match[1].decode(errors="replace")
            yield from secrets_inside(value)
            # A variable of another name may hold a model or a path, and what follows an echo may be anything.
            if (is_sensitive and not is_echoed) or _is_key(match[1]):
                yield value


def _is_key(value: bytes) -> bool:
    return looks_random(value) and bool(re.search(rb"[A-Za-z0-9]{12}", value)) and not re.match(rb"/|.*://", value)


def _unmasked(whole: re.Pattern[bytes], data: bytes, at: int) -> Iterator[str]:
    for window in _windows(data, at):
        if (match := whole.match(window)) and looks_random(match[0]):
            yield match[0].decode(errors="replace")


def _windows(data: bytes, start: int) -> Iterator[bytes]:
    """What follows in the same file, as it is and with a broken key joined."""
    yield (window := data[start : start + WINDOW].partition(b"\0")[0])
    yield GAP_IN_A_KEY.sub(b"", window[:600])

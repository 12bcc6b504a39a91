"""Reads retries from job.log. A retry overwrites its trial, so the log is the only record of the first try."""

import re
from collections.abc import Iterable, Iterator

from boards.jobfiles.job import Retry
from boards.jobfiles.values import text

LONGEST_LINE = 2**12
_RETRY = re.compile(rb" failed with exception (\w{1,100}(?:, \w{1,100}){0,30})\. Retrying in ")


def read_retries(chunks: Iterable[bytes]) -> Iterator[Retry]:
    held = b""
    for chunk in chunks:
        held, position = held + chunk, 0
        for match in _RETRY.finditer(held):
            line = held[max(position, match.start() - 300) : match.start()].rpartition(b"\n")[2]
            _, is_of_a_trial, name = line.rpartition(b"Trial ")
            if is_of_a_trial:
                yield Retry(text(name.decode(errors="replace")), tuple(match[1].decode().split(", ")))
            position = match.end()
        held = held[max(position, len(held) - LONGEST_LINE) :]

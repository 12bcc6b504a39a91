"""The fair attempts that once counted in a pooled entry. They outlast a deletion, so jobs and tasks go by hashes."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from boards.jobfiles.values import fingerprint
from boards.models import PoolRecord
from boards.pools.rule import Attempt, Turn
from catalog.identity import last_part


def remember(record: PoolRecord, job_id: str, counted: Iterable[Attempt]) -> None:
    tasks = record.counted.setdefault(fingerprint(job_id), {})
    for attempt in (each for each in counted if not each.is_lost):
        turns = tasks.setdefault(_hash(attempt.task), [])
        if list(attempt.turn) not in turns:
            turns.append(list(attempt.turn))


def departed_turns(record: PoolRecord, job_ids: Collection[str], tasks: Iterable[str]) -> dict[str, list[Turn]]:
    """At these tasks, those of jobs that are not among `job_ids`."""
    turns: defaultdict[str, list[Turn]] = defaultdict(list)
    for job in record.counted.keys() - set(map(fingerprint, job_ids)):
        for task, each in record.counted[job].items():
            turns[task] += map(tuple, each)
    return {task: turns[_hash(task)] for task in tasks} if turns else {}


def _hash(task: str) -> str:
    """A Hub package's org/task loses its org once the dataset is known."""
    return fingerprint(last_part(task))[:16]

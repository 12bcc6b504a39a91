"""Which attempts of a pool count. Pure functions."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

# When an attempt started, and its job's number, which settles a tie.
Turn = tuple[float, int]


class Attempt(NamedTuple):
    """A planned trial. Attempts sort in the order in which they count."""

    is_lost: bool
    turn: Turn
    id: int
    task: str


def counted_attempts(attempts: Iterable[Attempt]) -> dict[str, list[Attempt]]:
    """By task, its first k attempts, where k is the fewest that any task has. The others are set aside."""
    by_task = defaultdict(list)
    for attempt in attempts:
        by_task[attempt.task].append(attempt)
    k = min(map(len, by_task.values()), default=0)
    return {task: sorted(each)[:k] for task, each in by_task.items()}


def replaced_tasks(counted: Mapping[str, Sequence[Attempt]], departed: Mapping[str, Iterable[Turn]]) -> list[str]:
    """`departed` has fair attempts that are no longer in the pool. One is replaced if it would count, were it there."""
    return [
        task
        for task, turns in departed.items()
        if task in counted and any((False, turn) < counted[task][-1][:2] for turn in turns)
    ]

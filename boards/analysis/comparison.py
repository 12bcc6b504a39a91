"""Two to five entries side by side, on the tasks that all of them ran."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from boards.checks.errors import Cause, cause_of
from boards.models import Entry, EntryDetail
from boards.scoring import mean
from boards.stats.paired import Difference, difference
from wording import few

FEWEST, MOST = 2, 5
USAGE = ("cost_usd", "input_tokens", "cache_tokens", "output_tokens", "seconds", "n_steps")


class Incomparable(Exception):
    """Its message is for the reader."""


@dataclass(frozen=True)
class Average:
    value: float | None
    n_reported: int


@dataclass(frozen=True)
class Side:
    letter: str
    entry: Entry
    score: float
    n_trials: int
    usage: dict[str, Average]
    n_own_errors: int
    n_other_errors: int
    n_only: int


class Comparison:
    def __init__(self, entries: Sequence[Entry]) -> None:
        if not FEWEST <= len(entries) <= MOST:
            raise Incomparable(f"Choose {FEWEST} to {MOST} entries to compare; you chose {len(entries)}.")
        if len({entry.board.dataset_key for entry in entries}) > 1:
            raise Incomparable(
                "These entries are of different datasets, so they cannot be compared. Tasks with other digests "
                "are other tasks, whatever they are called, and may be easier or harder."
            )
        if unscored := [str(entry) for entry in entries if entry.score is None]:
            raise Incomparable(f"{few(unscored)} has several rewards and no one score, so it cannot be compared.")
        self.entries = entries
        by_id = EntryDetail.objects.task_results(entry.pk for entry in entries)
        self.results = [by_id[entry.pk] for entry in entries]
        self.common = set(self.results[0]).intersection(*self.results)
        if not self.common:
            raise Incomparable("These entries have no task in common, so there is nothing to compare them on.")
        self.means = [{task: results[task].mean for task in sorted(self.common)} for results in self.results]
        self.is_bounded = all(entry.interval for entry in entries)
        self.is_partial = any(len(results) > len(self.common) for results in self.results)

    @property
    def epochs(self) -> list[str]:
        """hbench's results epochs, where the entries have more than one."""
        epochs = sorted({entry.job.results_epoch for entry in self.entries} - {""})
        return epochs if len(epochs) > 1 else []

    @cached_property
    def solved_by_one(self) -> list[tuple[int, str]]:
        """The tasks that only one entry ever passed, each after that entry's position."""
        solvers = {task: [i for i, each in enumerate(self.results) if each[task].passes] for task in self.common}
        return sorted((found[0], task) for task, found in solvers.items() if len(found) == 1)

    @cached_property
    def sides(self) -> list[Side]:
        return [self._side(position) for position in range(len(self.entries))]

    @cached_property
    def pairs(self) -> list[tuple[Side, Side, Difference]]:
        """Each pair, the higher score first."""
        order = sorted(range(len(self.sides)), key=lambda position: -self.sides[position].score)
        return [
            (self.sides[a], self.sides[b], difference(self.means[a], self.means[b])) for a, b in combinations(order, 2)
        ]

    @cached_property
    def differing_settings(self) -> list[tuple[str, list[list[str]]]]:
        stored = dict(EntryDetail.objects.filter(entry__in=self.entries).values_list("pk", "settings"))
        tables = [
            {"runner": [entry.job.runner_name], "attempts": [str(entry.attempts)], **stored[entry.pk]}
            | {"results_epoch": [entry.job.results_epoch or "none"]}
            | {"agent.version": [entry.agent_version] if entry.agent_version else []}
            for entry in self.entries
        ]
        rows = ((name, [table.get(name, []) for table in tables]) for name in sorted(set().union(*tables)))
        return [(name, values) for name, values in rows if any(value != values[0] for value in values)]

    def _side(self, position: int) -> Side:
        entry = self.entries[position]
        trials = [row[1:] for row in entry.trials.values_list("task", "error", *USAGE) if row[0] in self.common]
        errors, *usage = zip(*trials, strict=True)
        causes = Counter(cause_of(error) for error in errors if error)
        return Side(
            letter="ABCDE"[position],
            entry=entry,
            score=mean(list(self.means[position].values())),
            n_trials=len(trials),
            usage=dict(zip(USAGE, map(_average, usage), strict=True)),
            n_own_errors=causes[Cause.AGENT],
            n_other_errors=causes[Cause.INFRASTRUCTURE],
            n_only=sum(solver == position for solver, _ in self.solved_by_one),
        )


def _average(values: Sequence[float | None]) -> Average:
    reported = [value for value in values if value is not None]
    return Average(math.fsum(reported) / len(reported) if reported else None, len(reported))

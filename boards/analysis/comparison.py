"""Two to five entries side by side, on the tasks that all of them ran."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, permutations

from boards.checks.errors import Cause, cause_of
from boards.models import Entry, EntryDetail
from boards.prices import estimate
from boards.scoring import DIGITS, mean
from boards.stats.paired import ERROR_RATE, Difference, difference
from boards.stats.same_tasks import same_tasks_p
from wording import few

FEWEST, MOST = 2, 5
USAGE = ("cost_usd", "input_tokens", "cache_tokens", "output_tokens", "seconds", "n_steps")
_WHOLE_HASH = re.compile(r"\w+:[0-9a-f]{64}")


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
    # By task, those of its attempts.
    rewards: dict[str, list[float]]
    n_own_errors: int
    n_other_errors: int
    n_only: int
    n_left_out: int


@dataclass(frozen=True)
class Pair:
    a: Side
    b: Side
    # `a` less `b`.
    difference: Difference
    same_tasks_p: float
    # Likewise by task, for those that differ, the widest gap first.
    gaps: dict[str, float]

    @property
    def verdict(self) -> str:
        return self._verdict(self.difference.p)

    @property
    def same_tasks_verdict(self) -> str:
        return self._verdict(self.same_tasks_p)

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.a, self.b

    @property
    def higher(self) -> Side:
        return self.b if self.difference.mean < 0 else self.a

    @property
    def caveat(self) -> str:
        """What their board says, where one leads it and the other is tagged as its equal."""
        for leader, other in permutations((self.a.entry, self.b.entry)):
            if other.board.leader_id == leader.pk and self.difference.is_clear:
                return other.leader_caveat
        return ""

    def _verdict(self, p: float) -> str:
        if p >= ERROR_RATE or not self.difference.mean:
            return "unclear"
        return "a-ahead" if self.difference.mean > 0 else "b-ahead"


class Comparison:
    """Tasks go by the first entry's names for them."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        if not FEWEST <= len(entries) <= MOST:
            raise Incomparable(f"Choose {FEWEST} to {MOST} entries to compare; you chose {len(entries)}.")
        if unscored := [str(entry) for entry in entries if entry.score is None]:
            raise Incomparable(f"{few(unscored)} has several rewards and no one score, so it cannot be compared.")
        self.entries = entries
        self.crosses_datasets = len({entry.board.dataset_key for entry in entries}) > 1
        by_id = EntryDetail.objects.task_results(entry.pk for entry in entries)
        self.results = [by_id[entry.pk] for entry in entries]
        names = (
            _by_digest(entries) if self.crosses_datasets else [{task: task for task in each} for each in self.results]
        )
        # For each task in common, every entry's own name for it.
        self.common = {
            names[0][key]: [each[key] for each in names] for key in sorted(set(names[0]).intersection(*names))
        }
        if not self.common and self.crosses_datasets:
            raise Incomparable(
                "These entries are of different datasets and have no task with the same digest, so they cannot be "
                "compared. Tasks with other digests are other tasks, whatever they are called."
            )
        if not self.common:
            raise Incomparable("These entries have no task in common, so there is nothing to compare them on.")
        self.means = [
            {task: results[own[position]].mean for task, own in self.common.items()}
            for position, results in enumerate(self.results)
        ]
        self.is_bounded = all(entry.interval for entry in entries)
        self.n_tasks = len(self.common)
        self.has_unreviewed = not all(entry.board.is_known for entry in entries)
        self.is_partial = any(len(results) > len(self.common) for results in self.results)

    @property
    def epochs(self) -> list[str]:
        """hbench's results epochs, where the entries have more than one."""
        epochs = sorted({entry.job.results_epoch for entry in self.entries} - {""})
        return epochs if len(epochs) > 1 else []

    @cached_property
    def differing_tasks(self) -> list[tuple[str, float]]:
        """Each with the gap between its highest and its lowest mean reward, the widest first."""
        rows = {task: [means[task] for means in self.means] for task in self.common}
        return list(_widest_first({task: max(row) - min(row) for task, row in rows.items()}).items())

    @cached_property
    def sides(self) -> list[Side]:
        return [self._side(position) for position in range(len(self.entries))]

    @cached_property
    def pairs(self) -> list[Pair]:
        """In the order in which the entries were given."""
        return [
            Pair(
                self.sides[a],
                self.sides[b],
                difference(self.means[a], self.means[b]),
                same_tasks_p((self.sides[a].rewards[task], self.sides[b].rewards[task]) for task in self.common),
                _widest_first({task: self.means[a][task] - self.means[b][task] for task in self.common}),
            )
            for a, b in combinations(range(len(self.sides)), 2)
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
        tasks = {own[position]: task for task, own in self.common.items()}
        trials = [row for row in entry.trials.values_list("task", "reward", "error", *USAGE) if row[0] in tasks]
        rewards = defaultdict(list)
        for task, reward, *_ in trials:
            rewards[tasks[task]].append(reward or 0.0)
        _, _, errors, *columns = zip(*trials, strict=True)
        usage = dict(zip(USAGE, columns, strict=True))
        if entry.cost_is_estimated:
            tokens = zip(usage["input_tokens"], usage["cache_tokens"], usage["output_tokens"], strict=True)
            usage["cost_usd"] = tuple(estimate(entry.prices, *each) for each in tokens)
        causes = Counter(cause_of(error) for error in errors if error)
        return Side(
            letter="ABCDE"[position],
            entry=entry,
            score=mean(list(self.means[position].values())),
            n_trials=len(trials),
            usage={name: _average(values) for name, values in usage.items()},
            rewards=rewards,
            n_own_errors=causes[Cause.AGENT],
            n_other_errors=causes[Cause.INFRASTRUCTURE],
            n_only=sum(self._solvers(own) == [position] for own in self.common.values()),
            n_left_out=len(self.results[position]) - len(self.common),
        )

    def _solvers(self, names: list[str]) -> list[int]:
        return [position for position, name in enumerate(names) if self.results[position][name].passes]


def _by_digest(entries: Sequence[Entry]) -> list[dict[str, str]]:
    """For each entry, its tasks' names by their digests. Tasks that share a digest are numbered."""
    details = EntryDetail.objects.only("digests", "renamed").in_bulk([entry.pk for entry in entries])
    found = []
    for detail in (details[entry.pk] for entry in entries):
        seen: Counter[str] = Counter()
        names = {}
        for name, digest in sorted(detail.digests.items()):
            if _WHOLE_HASH.fullmatch(digest):
                names[f"{digest} {seen[digest]}"] = detail.renamed.get(name, name)
                seen[digest] += 1
        found.append(names)
    return found


def _widest_first(gaps: dict[str, float]) -> dict[str, float]:
    rounded = ((task, round(gap, DIGITS)) for task, gap in gaps.items() if math.isfinite(gap))
    return dict(sorted((each for each in rounded if each[1]), key=lambda each: (-abs(each[1]), each[0])))


def _average(values: Sequence[float | None]) -> Average:
    reported = [value for value in values if value is not None]
    return Average(math.fsum(reported) / len(reported) if reported else None, len(reported))

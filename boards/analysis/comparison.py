"""Two to five entries side by side, on the tasks that all of them ran."""

import math
import operator
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, compress

from boards.analysis.sides import Side
from boards.models import Board, Entry, EntryDetail, TaskScores
from boards.scoring import DIGITS
from boards.stats.paired import ERROR_RATE, Difference, judge_gaps, sign_p
from boards.stats.same_tasks import same_tasks_p
from boards.stats.scores import Scores
from catalog.hashes import REDACTED
from catalog.models.datasets import all_follows
from catalog.versions import earlier_versions
from wording import few

FEWEST, MOST = 2, 5


class Incomparable(Exception):
    """Its message is for the reader."""


@dataclass(frozen=True)
class Pair:
    a: Side
    b: Side

    @cached_property
    def difference(self) -> Difference:
        """`a` less `b`."""
        return judge_gaps([self._gaps])[0]

    @cached_property
    def same_tasks_p(self) -> float:
        return same_tasks_p(zip(self.a.rewards, self.b.rewards, strict=True))

    @cached_property
    def gaps(self) -> dict[str, float]:
        """Of the tasks that differ, the widest first."""
        names, gaps = self.a.names, self._gaps
        return {names[at]: gaps[at] for at in _widest_first(gaps) if math.isfinite(gaps[at])}

    @property
    def differs(self) -> bool:
        return any(self._gaps)

    @cached_property
    def _gaps(self) -> list[float]:
        return list(map(operator.sub, self.a.means, self.b.means))

    @property
    def verdict(self) -> str:
        return self.difference.verdict

    @property
    def same_tasks_verdict(self) -> str:
        return replace(self.difference, p=self.same_tasks_p).verdict

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.a, self.b

    @property
    def higher(self) -> Side:
        return self.b if self.difference.mean < 0 else self.a

    @property
    def caveat(self) -> str:
        """Where a leader is ahead in this pair alone, and their board's stricter test does not say so."""
        leader, other = self.higher.entry, (self.b if self.higher is self.a else self.a).entry
        board = other.board
        is_as_on_the_board = leader.board_id == board.pk and (board.is_quick or not self.a.n_left_out)
        if not (self.difference.is_clear and leader.rank == 1 and other.rank and is_as_on_the_board):
            return ""
        if not board.can_test_a_lead:
            return "ahead in this pair, but their board has too few tasks to test a lead"
        if not other.ties_leader:
            return ""
        if board.is_tie(self.difference.p):
            return f"ahead in this pair, but not beyond chance among {board.n_ranked:,} entries"
        return "ahead in this pair, but another entry of rank 1 is not"


class Comparison:
    """Tasks go by the first entry's names for them."""

    def __init__(self, entries: Sequence[Entry], board: Board | None = None) -> None:
        """With a subset's or selection's board of their dataset, on its tasks alone."""
        if not FEWEST <= len(entries) <= MOST:
            raise Incomparable(f"Choose {FEWEST} to {MOST} entries to compare; you chose {len(entries)}.")
        if unscored := [str(entry) for entry in entries if entry.score is None]:
            raise Incomparable(f"{few(unscored)} has several rewards and no one score, so it cannot be compared.")
        self.entries = entries
        self.crosses_datasets = len({entry.board.dataset_key for entry in entries}) > 1
        by_id = TaskScores.objects.of(entry.pk for entry in entries)
        scores = [by_id[entry.pk] for entry in entries]
        names = _same_digests(entries) if self.crosses_datasets else _same_names(scores)
        is_theirs = board and board.is_partial and all(each.board.dataset_id == board.dataset_id for each in entries)
        self.board = board if is_theirs else None
        if self.board:
            names = [sorted(set(names[0]).intersection(self.board.tasks.names))] * len(entries)
        self.tasks_differ = self.crosses_datasets and not names[0] and _are_versions(entries)
        if self.tasks_differ:
            names = _same_names(scores)
        elif not names[0] and self.crosses_datasets:
            raise Incomparable(
                "These entries are of different datasets and have no task with the same digest, so they cannot be "
                "compared. Tasks with other digests are other tasks, whatever they are called."
            )
        if not names[0]:
            raise Incomparable("These entries have no task in common, so there is nothing to compare them on.")
        self.sides = [Side(*each) for each in zip("ABCDE", entries, scores, names, strict=False)]
        self.n_tasks = len(names[0])
        self.has_too_few_tasks = sign_p(self.n_tasks) >= ERROR_RATE
        self.is_bounded = all(entry.interval for entry in entries)
        self.has_unreviewed = not all(entry.board.is_known for entry in entries)
        self.is_partial = any(side.n_left_out for side in self.sides)

    @property
    def epochs(self) -> list[str]:
        """hbench's results epochs, where the entries have more than one."""
        epochs = sorted({entry.latest_job.results_epoch for entry in self.entries} - {""})
        return epochs if len(epochs) > 1 else []

    @cached_property
    def differing_tasks(self) -> list[int]:
        """Their positions, by the gap between their highest and their lowest mean reward."""
        means = [side.means for side in self.sides]
        return _widest_first(list(map(operator.sub, map(max, *means), map(min, *means))))

    @cached_property
    def n_solved_alone(self) -> list[int]:
        """For each side, the tasks that no other passed."""
        patterns = Counter(zip(*(map(bool, side.passes) for side in self.sides), strict=True))
        return [patterns[tuple(side is other for other in self.sides)] for side in self.sides]

    @cached_property
    def pairs(self) -> list[Pair]:
        """In the order in which the entries were given."""
        return [Pair(a, b) for a, b in combinations(self.sides, 2)]

    @cached_property
    def differing_settings(self) -> list[tuple[str, list[list[str]]]]:
        return differing_settings(self.entries)


def differing_settings(entries: Sequence[Entry]) -> list[tuple[str, list[list[str]]]]:
    """Each with every entry's values."""
    stored = dict(EntryDetail.objects.filter(entry__in=entries).values_list("pk", "settings"))
    tables = [
        {"runner": [entry.latest_job.runner_name], "attempts": [str(entry.attempts)], **stored.get(entry.pk, {})}
        | {"results_epoch": [entry.latest_job.results_epoch or "none"]}
        | {"agent.version": [entry.agent_version] if entry.agent_version else []}
        for entry in entries
    ]
    rows = ((name, [table.get(name, []) for table in tables]) for name in sorted(set().union(*tables)))
    return [(name, values) for name, values in rows if any(value != values[0] for value in values)]


def _are_versions(entries: Sequence[Entry]) -> bool:
    slugs, follows = {entry.board.dataset_key for entry in entries}, all_follows()
    return any(slugs <= {slug, *earlier_versions(slug, follows)} for slug in slugs)


def _same_names(scores: Sequence[Scores]) -> list[list[str]]:
    first, *others = {each.tasks for each in scores}
    names = sorted(set(first.names).intersection(*(each.names for each in others))) if others else first.names
    return [names] * len(scores)


def _same_digests(entries: Sequence[Entry]) -> list[list[str]]:
    """Each entry's names for the tasks in common, in one order."""
    details = EntryDetail.objects.only("digests", "renamed").in_bulk([entry.pk for entry in entries])
    first, *others = tables = [_names_by_digest(details[entry.pk]) for entry in entries]
    shared = set(first).intersection(*others)
    common = [digest for digest in first if digest in shared and REDACTED not in digest and len(digest) > 64]
    return [list(map(table.__getitem__, common)) for table in tables]


def _names_by_digest(detail: EntryDetail) -> dict[str, str]:
    """In the order of the names. Of tasks that share a digest, the last stands for all."""
    return {detail.digests[name]: detail.renamed.get(name, name) for name in sorted(detail.digests)}


def _widest_first(gaps: Sequence[float]) -> list[int]:
    """The positions of the gaps that are not 0."""
    widths = {gap: round(abs(gap), DIGITS) for gap in set(gaps)}
    by_position = list(map(widths.__getitem__, gaps))
    return sorted(compress(range(len(gaps)), by_position), key=by_position.__getitem__, reverse=True)

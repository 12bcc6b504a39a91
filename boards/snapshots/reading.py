"""A snapshot as it is shown: its stored figures, beside the names and notes that its jobs give today."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from boards.formatting import score, short_name
from boards.leaderboard.lead import who_leads
from boards.leaderboard.rows import Row
from boards.models import Board, Decision, EntryDetail, FrozenEntry, FrozenTasks, Snapshot
from boards.snapshots.names import OF_THE_ENTRY
from boards.snapshots.since import Present, Since
from boards.snapshots.taking import batch_size
from boards.stats.scores import Scores, TaskList, tasks_key
from catalog.task_sets import Kind

# In `TaskScores.columns`.
BYTES_FOR_A_TASK = 16


@dataclass(frozen=True)
class Place:
    rank: int
    ties_leader: bool
    frozen: FrozenEntry
    since: Since

    @cached_property
    def entry(self) -> Any:
        """Its figures, and the names that may be shown. It has an entry's properties, such as `full_name`."""
        figures = self.frozen.figures
        low, high = figures["interval"] or (None, None)
        names = dict.fromkeys(OF_THE_ENTRY, "") | self.since.names
        return Row(**figures, **names, interval_low=low, interval_high=high)


class Reading:
    """Its places, best first, to slice or to stream."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.is_hidden = Decision.objects.hidden_datasets().filter(dataset_key=snapshot.dataset_key).exists()
        self._task_names: dict[str, list[str]] = {}

    def count(self) -> int:
        return self.snapshot.n_entries

    def __getitem__(self, part: slice) -> list[Place]:
        rows = self.snapshot.ranking[part]
        frozen = FrozenEntry.objects.in_bulk([pk for pk, _, _ in rows])
        present = Present(list(frozen.values()), self.is_hidden)
        return [Place(rank, ties, frozen[pk], present.of(frozen[pk])) for pk, rank, ties in rows]

    def __iter__(self) -> Iterator[Place]:
        size = min(batch_size(self.snapshot.n_tasks), 100)
        for start in range(0, self.count(), size):
            yield from self[start : start + size]

    @cached_property
    def label(self) -> str:
        """Empty once it is hidden. An unreviewed dataset's is its uploaders' text, and goes with their last job."""
        if self.is_hidden:
            return ""
        return self.snapshot.title or next(filter(None, (place.since.names.get("dataset") for place in self)), "")

    @property
    def full_label(self) -> str:
        """As `Board.full_label`."""
        if self.snapshot.is_known:
            return self.label or "A hidden dataset"
        return f"{self.label} {self.snapshot.digest.removeprefix('sha256:')[:8]}, unreviewed dataset".strip()

    @property
    def lead(self) -> str:
        """As its board said then."""
        snapshot, ranking = self.snapshot, self.snapshot.ranking
        then = Board(
            kind=Kind.QUICK if snapshot.task_set == Kind.QUICK else Kind.FULL,
            n_tasks=snapshot.n_tasks,
            n_ranked=snapshot.n_entries,
        )
        then.n_leaders, then.n_ties = sum(rank == 1 for _, rank, _ in ranking), sum(ties for *_, ties in ranking)
        leaders = [place.entry for place in self[: min(then.n_leaders, 2)]]
        return who_leads(then, [short_name(each) or "[name removed]" for each in leaders], score(leaders[0]))

    @cached_property
    def board(self) -> Board | None:
        """The public one that has its entries today."""
        boards, key = Board.objects.public(), self.snapshot.board_key
        return boards.filter(key=key).first() or boards.filter(moved_from__key=key).first()

    def results(self, place: Place) -> Iterator[tuple[str | None, float, int, int]]:
        """Each task's name, mean reward, passes and attempts."""
        columns = zlib.decompress(place.frozen.columns)
        names: list[Any] = self._names_of_tasks(place) or [None] * (len(columns) // BYTES_FOR_A_TASK)
        scores = Scores(TaskList(names), columns)
        return zip(names, scores.means, scores.passes, scores.attempts, strict=True)

    def _names_of_tasks(self, place: Place) -> list[str] | None:
        key = place.frozen.tasks_key
        if self.is_hidden or not (self.snapshot.is_known or place.since.part_ids):
            return None
        if key not in self._task_names:
            if self.snapshot.is_known:
                names = FrozenTasks.objects.get(pk=key).names
            else:
                digests = EntryDetail.objects.filter(pk__in=place.since.part_ids).values_list("digests", flat=True)
                names = sorted(set().union(*digests))
            # Only the very names that were public.
            if tasks_key(names) == key:
                self._task_names = {key: names}
        return self._task_names.get(key)

"""The entries that hold a rank on a dataset's full board, scored on only some of its tasks."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from django.core.cache import caches
from django.db.models import BinaryField
from django.db.models.functions import Substr

from boards.leaderboard.rows import TABLE_ROWS, Rows
from boards.models import Board, Entry, TaskScores
from boards.scoring import DIGITS
from boards.stats.scores import Scores, TaskList, tasks_key
from catalog.task_sets import Kind

# These are known for the whole run alone, and would be misread beside figures for these tasks.
OF_THE_WHOLE_RUN = {
    **dict.fromkeys(("n_errors", "mean_steps", "mean_seconds", "cost_per_trial", "rank", "leader_p")),
    "cost_is_estimated": False,
    "n_in_cost": 0,
    "trend": "",
}


class Covering:
    def __init__(self, full: Board, names: Sequence[str]) -> None:
        self.full, self.names = full, names

    @cached_property
    def scores(self) -> dict[int, float]:
        """By entry id, best first."""
        if not self.full.n_ranked:
            return {}
        key = f"covering-{self.full.version}-{tasks_key(self.names)}"
        return caches["boards"].get_or_set(key, self._score_all) or {}

    def rows(self, ids: Sequence[int]) -> list[Entry]:
        """With their scores and intervals on these tasks, no rank, and those of the whole run in `whole`."""
        found, scores = Rows(self.full, TABLE_ROWS.filter(pk__in=ids)), self.results_of(ids)
        rows: dict[int, Any] = {row.pk: row for row in found if row.pk in scores}
        for pk, row in rows.items():
            low, high = scores[pk].interval_at(self._positions) if row.interval else (None, None)
            own = {"score": self.scores[pk], "interval_low": low, "interval_high": high}
            vars(row).update(OF_THE_WHOLE_RUN, whole=(row.rank, row.score), **own)
        return [rows[pk] for pk in ids if pk in rows]

    def results_of(self, ids: Iterable[int]) -> dict[int, Scores]:
        rows = TaskScores.objects.filter(pk__in=list(ids), tasks_key=self._key).values_list("pk", "columns")
        return {pk: Scores(self._all_tasks, bytes(columns)) for pk, columns in rows}

    def _score_all(self) -> dict[int, float]:
        import numpy as np

        # The catalog has changed since the tasks were read.
        if len(positions := self._positions) < len(self.names):
            return {}
        first, n_means = int(positions.min()), int(np.ptp(positions)) + 1
        means = Substr("task_scores__columns", 8 * first + 1, 8 * n_means, output_field=BinaryField())
        rows = dict(self.full.entries.ranking().filter(task_scores__tasks_key=self._key).values_list("pk", means))
        table = np.frombuffer(b"".join(rows.values()), "<f8").reshape(len(rows), n_means)[:, positions - first]
        # Dividing first keeps huge rewards from overflowing.
        distinct, at = np.unique((table / len(positions)).sum(axis=1), return_inverse=True)
        ids, scores = np.array(list(rows), int), np.array([round(each, DIGITS) for each in distinct.tolist()])[at]
        order = np.lexsort((ids, -scores))
        return dict(zip(ids[order].tolist(), scores[order].tolist(), strict=True))

    @cached_property
    def _all_tasks(self) -> TaskList:
        return TaskList(self.full.tasks.names)

    @cached_property
    def _positions(self) -> Any:
        return self._all_tasks.find(self.names)

    @cached_property
    def _key(self) -> str:
        return tasks_key(self._all_tasks.names)


def full_board_of(board: Board) -> Board:
    """Of a known dataset."""
    return Board.objects.get(dataset=board.dataset_id, kind=Kind.FULL)


def covering_of(board: Board) -> Covering | None:
    """A quick board has none, since each of its entries has its own draw."""
    return Covering(full_board_of(board), board.tasks.names) if board.is_partial and not board.is_quick else None

"""The rows of a board's page, which its exports and its picture hold too."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

from boards.analysis.covering import Covering, covering_of
from boards.leaderboard.filters import SORT_COLUMNS, EntryFilter
from boards.leaderboard.rows import ROWS_AT_A_TIME, TABLE_ROWS, Rows
from boards.models import Board, Entry

# A part of a full run shows none of these, so it comes last.
SORTS_OF_A_WHOLE_RUN = ("errors", "steps", "cost", "cost_per_trial")


class Listing:
    def __init__(self, board: Board, query: Mapping[str, Any], selected: Any = TABLE_ROWS) -> None:
        self.board, self._selected = board, selected.filter(board=board)
        self.filtered, self.covering = EntryFilter(query, self._selected), covering_of(board)

    def __iter__(self) -> Iterator[Entry]:
        return chain(self.ranking, self.beneath)

    @cached_property
    def ranking(self) -> "Rows | WithFullRuns":
        """Or the earlier runs, where they are asked for."""
        if (status := self.filtered.values.get("status")) == "history":
            return Rows(self.board, self.filtered.qs)
        if self.covering and status != "ranked" and self.covering.scores:
            return WithFullRuns(self._ids_with(self.covering), Rows(self.board, self._selected), self.covering)
        return Rows(self.board, self.filtered.qs.ranking(), None if self.filtered.narrows else self.board.n_ranked)

    @property
    def beneath(self) -> Rows | list[Entry]:
        has_any = self.board.n_entries > self.board.n_ranked
        return Rows(self.board, self.filtered.qs.below_ranking()) if has_any else []

    def _ids_with(self, covering: Covering) -> list[int]:
        own = dict(self.filtered.qs.ranking().values_list("pk", "score"))
        scores, sort = own | covering.scores, self.filtered.values.get("sort", "")
        ids = list(scores)
        if self.filtered.values:
            both = Entry.objects.filter(board__in=[self.board, covering.full]).ranking().best_first()
            found = EntryFilter(self.filtered.values, both).qs.values_list("pk", flat=True)
            ids = list(filter(scores.__contains__, found))
        if sort.removeprefix("-") in SORTS_OF_A_WHOLE_RUN:
            ids.sort(key=lambda pk: (pk not in own, 0 if pk in own else -scores[pk]))
        elif sort.removeprefix("-") not in SORT_COLUMNS.keys() - {"score"}:
            ids.sort(key=scores.__getitem__, reverse=sort != "score")
        return ids


@dataclass
class WithFullRuns:
    """As `Rows`, for a board's own entries among the full runs that cover its tasks."""

    ids: list[int]
    own: Rows
    covering: Covering

    def count(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Entry]:
        for start in range(0, len(self.ids), ROWS_AT_A_TIME):
            yield from self[start : start + ROWS_AT_A_TIME]

    def __getitem__(self, part: slice) -> list[Entry]:
        ids, full = self.ids[part], self.covering.scores
        own = Rows(self.own.board, self.own.selected.filter(pk__in=[pk for pk in ids if pk not in full]))
        rows = {row.pk: row for row in chain(own, self.covering.rows([pk for pk in ids if pk in full]))}
        return [rows[pk] for pk in ids if pk in rows]

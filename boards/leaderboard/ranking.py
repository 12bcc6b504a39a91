"""Works out each entry's section. It is stored, so that reading a board costs the same at any size."""

import uuid
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from django.db import connection
from django.db.models import Count

from boards.leaderboard.catching_up import catch_up_soon
from boards.models import Board, Decision, Entry, Section
from boards.models.entries import EntryQuerySet

RUNS_IN_A_TREND = 12


class Run(NamedTuple):
    id: int
    owner: int
    series: str
    status: str
    score: float | None
    pooled_in: int | None = None


class Position(NamedTuple):
    section: int
    rank: int | None = None
    n_runs: int = 1
    trend: str = ""


def positions(runs: Sequence[Run]) -> dict[int, Position]:
    """`runs` are a board's public entries, oldest first."""
    series = defaultdict(list)
    for run in runs:
        if run.status == "ranked" and not run.pooled_in:
            series[run.owner, run.series].append(run)
    found = {run.id: Position(_section_without_rank(run)) for run in runs}
    rank_of_score: dict[float | None, int] = {}
    for position, history in enumerate(sorted(series.values(), key=lambda runs: -(runs[-1].score or 0)), start=1):
        rank = rank_of_score.setdefault(history[-1].score, position)
        trend = " ".join(f"{run.score:.4g}" for run in history[-RUNS_IN_A_TREND:]) if len(history) > 1 else ""
        found[history[-1].id] = Position(Section.RANKING.value, rank, len(history), trend)
    return found


def _section_without_rank(run: Run) -> int:
    if run.pooled_in:
        return Section.POOLED.value
    if run.score is None:
        return Section.UNSCORED.value
    return {"ranked": Section.HISTORY, "baseline": Section.BASELINE, "unranked": Section.UNRANKED}[run.status].value


def refresh_boards(board_ids: Iterable[int]) -> None:
    """Call it inside `exclusive_write`, after a change to any of the boards' entries."""
    for board in Board.objects.filter(pk__in=set(board_ids)):
        _place(board, board.entries.all())
        _update_board(board)


def refresh_entries(entries: Iterable[Entry]) -> None:
    """Likewise where only these have changed or are gone. It reads their series, and not all of their boards."""
    series = defaultdict(set)
    for entry in entries:
        series[entry.board_id].add(entry.series)
    for board in Board.objects.filter(pk__in=series):
        changed = board.entries.filter(series__in=series[board.pk])
        ranked = _place(board, changed)
        # `positions` has ranked them among themselves.
        for pk, score in ranked:
            changed.filter(pk=pk).update(rank=1 + board.entries.ranking().filter(score__gt=score).count())
        _update_board(board)


def _place(board: Board, entries: EntryQuerySet) -> list[tuple[int, float | None]]:
    """Stores the positions of whole series. Returns the id and score of each entry that holds a rank."""
    rows = entries.publishable().order_by("job__uploaded_at", "pk")
    runs = [Run(*row) for row in rows.values_list("pk", "job__owner", "series", "status", "score", "pooled_in")]
    wanted = positions(runs)
    stored = {row[0]: row[1:] for row in entries.values_list("pk", *Position._fields)}
    unlisted = Position(Section.NOT_PUBLIC.value)
    moved = [(*new, new.rank, pk) for pk, old in stored.items() if (new := wanted.get(pk, unlisted)) != old]
    # bulk_update is slow at thousands of rows.
    with connection.cursor() as cursor:
        cursor.executemany(
            'UPDATE boards_entry SET section = %s, "rank" = %s, n_runs = %s, trend = %s,'
            " leader_p = CASE WHEN CAST(%s AS integer) IS NOT NULL THEN leader_p END WHERE id = %s",
            moved,
        )
    if stored:
        board.moved_to = None
    return [(run.id, run.score) for run in runs if wanted[run.id].rank]


def _update_board(board: Board) -> None:
    counts = dict(board.entries.values_list("section").annotate(Count("pk")))
    counts.pop(Section.NOT_PUBLIC, None)
    if bool(counts) != bool(board.n_entries):
        # The dataset's other boards link to this one while it has entries.
        Board.objects.filter(dataset_key=board.dataset_key).renew_versions()
    board.n_entries, board.n_ranked = sum(counts.values()), counts.get(Section.RANKING, 0)
    board.is_hidden = Decision.objects.hidden_datasets().filter(dataset_key=board.dataset_key).exists()
    leader_id = board.entries.ranking().best_first().values_list("pk", flat=True).first()
    if leader_id != board.leader_id:
        board.entries.filter(pk=leader_id or 0).update(leader_p=None)
    board.leader_id, board.refresh_id = leader_id, uuid.uuid4()
    fields = ["is_hidden", "moved_to", "n_entries", "n_ranked", "leader_id", "refresh_id", "updated_at"]
    board.save(update_fields=fields)
    catch_up_soon(board)

"""Works out where each entry of a board stands. It is stored, so that reading a board costs the same at any size."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from django.db import connection
from django.utils import timezone

from boards.models import Board, Decision, Entry, Section


class Run(NamedTuple):
    id: int
    owner: int
    series: str
    status: str
    score: float | None


class Standing(NamedTuple):
    section: int
    rank: int | None = None
    n_runs: int = 1


def standings(runs: Sequence[Run]) -> dict[int, Standing]:
    """`runs` are a board's public entries, oldest first."""
    ranked = [run for run in runs if run.status == Entry.Status.RANKED]
    n_runs = Counter((run.owner, run.series) for run in ranked)
    holders = {(run.owner, run.series): run for run in ranked}.values()
    found = {run.id: Standing(_section_without_rank(run)) for run in runs}
    rank_of_score: dict[float | None, int] = {}
    for position, run in enumerate(sorted(holders, key=lambda run: -(run.score or 0)), start=1):
        rank = rank_of_score.setdefault(run.score, position)
        found[run.id] = Standing(Section.RANKING, rank, n_runs[run.owner, run.series])
    return found


def _section_without_rank(run: Run) -> int:
    if run.score is None:
        return Section.UNSCORED
    return {"ranked": Section.HISTORY, "baseline": Section.BASELINE, "unranked": Section.UNRANKED}[run.status]


def refresh_boards(board_ids: Iterable[int]) -> None:
    """Call it inside `exclusive_write`, after any change to the boards' entries."""
    for board_id in set(board_ids):
        entries = Entry.objects.filter(board=board_id)
        board = Board.objects.filter(pk=board_id)
        is_hidden = board.filter(dataset_key__in=Decision.objects.hidden_datasets()).exists()
        public = entries.none() if is_hidden else entries.exclude(job__public_id__in=Decision.objects.hidden_jobs())
        public = public.order_by("job__uploaded_at", "pk")
        wanted = standings([Run(*row) for row in public.values_list("pk", "job__owner", "series", "status", "score")])
        stored = {row[0]: row[1:] for row in entries.values_list("pk", *Standing._fields)}
        moved = {pk: new for pk, old in stored.items() if (new := wanted.get(pk, Standing(Section.NOT_PUBLIC))) != old}
        # A new leader moves every other entry, and bulk_update is slow at thousands of rows.
        with connection.cursor() as cursor:
            cursor.executemany(
                'UPDATE boards_entry SET section = %s, "rank" = %s, n_runs = %s WHERE id = %s',
                [(int(new.section), new.rank, new.n_runs, pk) for pk, new in moved.items()],
            )
        if stored:
            board.update(moved_to=None)
        board.update(
            is_hidden=is_hidden,
            n_entries=len(wanted),
            n_ranked=sum(standing.section == Section.RANKING for standing in wanted.values()),
            updated_at=timezone.now(),
        )

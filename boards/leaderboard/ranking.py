"""Works out each entry's section and rank. They are stored, so that reading a board costs the same at any size."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from django.db import connection

from boards.models import Board, Decision, EntryDetail, Section
from boards.stats.paired import differences

RUNS_IN_A_TREND = 12
VALUES_IN_A_FACET = 30
FACETS = {
    "agent": "agent",
    "model": "model",
    "uploader": "job__owner__username",
    "version": "job__runner_version",
}


class Run(NamedTuple):
    id: int
    owner: int
    series: str
    status: str
    score: float | None


class Position(NamedTuple):
    section: int
    rank: int | None = None
    n_runs: int = 1
    trend: str = ""


def positions(runs: Sequence[Run]) -> dict[int, Position]:
    """`runs` are a board's public entries, oldest first."""
    series = defaultdict(list)
    for run in runs:
        if run.status == "ranked":
            series[run.owner, run.series].append(run)
    found = {run.id: Position(_section_without_rank(run)) for run in runs}
    rank_of_score: dict[float | None, int] = {}
    for position, history in enumerate(sorted(series.values(), key=lambda runs: -(runs[-1].score or 0)), start=1):
        rank = rank_of_score.setdefault(history[-1].score, position)
        trend = " ".join(f"{run.score:.4g}" for run in history[-RUNS_IN_A_TREND:]) if len(history) > 1 else ""
        found[history[-1].id] = Position(Section.RANKING.value, rank, len(history), trend)
    return found


def _section_without_rank(run: Run) -> int:
    if run.score is None:
        return Section.UNSCORED.value
    return {"ranked": Section.HISTORY, "baseline": Section.BASELINE, "unranked": Section.UNRANKED}[run.status].value


def refresh_boards(board_ids: Iterable[int]) -> None:
    """Call it inside `exclusive_write`, after any change to the boards' entries."""
    for board in Board.objects.filter(pk__in=set(board_ids)):
        board.is_hidden = Decision.objects.hidden_datasets().filter(dataset_key=board.dataset_key).exists()
        columns = ("pk", "job__owner", "series", "status", "score", *FACETS.values())
        rows = list(board.entries.publishable().order_by("job__uploaded_at", "pk").values_list(*columns))
        wanted = positions([Run(*row[:5]) for row in rows])
        if _store_positions(board, wanted):
            board.moved_to = None
        if bool(wanted) != bool(board.n_entries):
            # The dataset's other boards link to this one while it has entries.
            Board.objects.filter(dataset_key=board.dataset_key).renew_versions()
        board.n_entries = len(wanted)
        board.n_ranked = sum(each.section == Section.RANKING for each in wanted.values())
        board.facets = {name: _commonest(row[column] for row in rows) for column, name in enumerate(FACETS, start=5)}
        board.leader_id = _test_against_leader(board)
        board.save(
            update_fields=["is_hidden", "moved_to", "n_entries", "n_ranked", "facets", "leader_id", "updated_at"]
        )


def _store_positions(board: Board, wanted: dict[int, Position]) -> bool:
    """Returns whether the board has any entry, public or not."""
    stored = {row[0]: row[1:] for row in board.entries.values_list("pk", *Position._fields)}
    unlisted = Position(Section.NOT_PUBLIC.value)
    moved = [(*new, pk) for pk, old in stored.items() if (new := wanted.get(pk, unlisted)) != old]
    # A new leader moves every other entry, and bulk_update is slow at thousands of rows.
    with connection.cursor() as cursor:
        cursor.executemany(
            'UPDATE boards_entry SET section = %s, "rank" = %s, n_runs = %s, trend = %s WHERE id = %s', moved
        )
    board.entries.filter(section__gt=Section.RANKING, leader_p__isnull=False).update(leader_p=None)
    return bool(stored)


def _test_against_leader(board: Board) -> int | None:
    """An entry that is new or changed has no `leader_p`. All are tested again when the leader is new or changed."""
    ranking = board.entries.ranking()
    leader, leaders_p = ranking.best_first().values_list("pk", "leader_p").first() or (None, None)
    if leader is None:
        return None
    untested = ranking if leader != board.leader_id or leaders_p is None else ranking.filter(leader_p=None)
    ids = list(untested.exclude(pk=leader).values_list("pk", flat=True))
    ranking.filter(pk=leader).update(leader_p=1)
    leading = EntryDetail.objects.task_means([leader])[leader] if ids else {}
    batch = max(1, min(500, 200_000 // board.n_tasks))
    for start in range(0, len(ids), batch):
        others = EntryDetail.objects.task_means(ids[start : start + batch])
        tested = zip(differences(leading, list(others.values())), others, strict=True)
        with connection.cursor() as cursor:
            cursor.executemany(
                "UPDATE boards_entry SET leader_p = %s WHERE id = %s", [(found.p, pk) for found, pk in tested]
            )
    return int(leader)


def _commonest(values: Iterable[str]) -> list[str]:
    return sorted(value for value, _ in Counter(filter(None, values)).most_common(VALUES_IN_A_FACET))

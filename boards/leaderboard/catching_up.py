"""Brings up to date what one change can alter all over a board: ranks, ties with the leader and the filters' values.

A large board catches up after the change has committed, and takes the write lock for one batch at a time.
A newer change stops it, and catches up in its place.
"""

from collections import Counter
from collections.abc import Iterable

from django.db import transaction

from boards.models import Board, Entry, TaskScores, bulk
from boards.stats.paired import judge_gaps
from catalog.changes import exclusive_write

ENTRIES_IN_A_BATCH, SCORES_IN_A_BATCH = 400, 200_000
VALUES_IN_A_FACET = 30
FACETS = {"agent": "agent", "model": "model", "uploader": "owner__username", "version": "latest_job__runner_version"}


def catch_up_soon(board: Board) -> None:
    if board.n_entries <= _batch_size(board):
        catch_up(board)
    else:
        transaction.on_commit(lambda: catch_up(board), robust=True)


def catch_up(board: Board) -> None:
    """An entry that is new or changed has no `leader_p`. While a leader has none, all are tested again."""
    unchanged = Board.objects.filter(pk=board.pk, refresh_id=board.refresh_id)
    ranking = list(board.entries.ranking().best_first().values_list("pk", "score", "rank", "leader_p"))
    ranks = {score: rank for rank, (_, score, _, _) in reversed(list(enumerate(ranking, start=1)))}
    leaders = board.leader_ids
    has_new_leader, n_ties = any(p is None for *_, p in ranking[: len(leaders)]), 0
    size = _batch_size(board)
    # New entries first, since they have no rank to show meanwhile.
    ranking.sort(key=lambda row: row[2] is not None)
    for batch in (ranking[start : start + size] for start in range(0, len(ranking), size)):
        tested = _test(leaders, [pk for pk, _, _, p in batch if pk not in leaders and (has_new_leader or p is None)])
        n_ties += sum(ranks[score] > 1 and board.is_tie(tested.get(pk, p)) for pk, score, _, p in batch)
        rows = [
            (ranks[score], tested.get(pk, p), pk)
            for pk, score, rank, p in batch
            if (ranks[score], tested.get(pk, p)) != (rank, p)
        ]
        if rows:
            with exclusive_write():
                if not unchanged.exists():
                    return
                bulk.update(Entry, ["rank", "leader_p"], rows)
    values = list(board.entries.public().order_by("pk").values_list(*FACETS.values()))
    facets = {name: _commonest(row[column] for row in values) for column, name in enumerate(FACETS)}
    with exclusive_write():
        if unchanged.update(facets=facets, n_ties=n_ties, refresh_id=None):
            Entry.objects.filter(pk__in=leaders).update(leader_p=1)
            Board.objects.filter(pk=board.pk).renew_versions()


def _batch_size(board: Board) -> int:
    return max(1, min(ENTRIES_IN_A_BATCH, SCORES_IN_A_BATCH // board.n_tasks // max(len(board.leader_ids), 1)))


def _test(leaders: list[int], others: list[int]) -> dict[int, float]:
    """Each one's highest p-value, so that it is clearly behind only if every leader is clearly ahead."""
    scores = TaskScores.objects.of([*leaders, *others]) if others else {}
    leading = {scores.pop(pk) for pk in leaders if pk in scores}
    tests = ([found.p for found in judge_gaps(list(map(leader.gaps, scores.values())))] for leader in leading)
    return dict(zip(scores, map(max, zip(*tests, strict=True)), strict=False))


def _commonest(values: Iterable[str]) -> list[str]:
    return sorted(value for value, _ in Counter(filter(None, values)).most_common(VALUES_IN_A_FACET))

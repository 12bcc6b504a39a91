"""Works out each entry's section. It is stored, so that reading a board costs the same at any size."""

import uuid
from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Count

from boards.leaderboard.catching_up import catch_up_soon
from boards.models import Action, Board, Decision, Section, bulk
from boards.models.entry_queries import EntryQuerySet

RUNS_IN_A_TREND = 12
# Every entry is tested against each of them.
MOST_LEADERS = 10
SECTIONS = {"ranked": Section.HISTORY, "baseline": Section.BASELINE, "unranked": Section.UNRANKED}


def rank_series(changed: Iterable[tuple[int, str]]) -> None:
    """Takes the board and series of entries that have changed or are gone. Call it inside `exclusive_write`."""
    series = defaultdict(set)
    for board_id, key in changed:
        series[board_id].add(key)
    for board in Board.objects.filter(pk__in=series):
        if _sort_into_sections(board.entries.filter(series__in=series[board.pk])):
            board.moved_to = None
        _update_board(board)


def _sort_into_sections(entries: EntryQuerySet) -> bool:
    """Of each owner's ranked runs in a series, the latest is in the ranking. Returns whether there are entries."""
    wanted, histories = {}, defaultdict(list)
    runs = entries.publishable().latest_first().values_list("pk", "owner", "series", "status", "score", "pooled_in")
    for pk, owner, series, status, score, pooled_in in runs:
        section = Section.POOLED if pooled_in else Section.UNSCORED if score is None else SECTIONS[status]
        wanted[pk] = (section.value, 1, "")
        if section == Section.HISTORY:
            histories[owner, series].append((pk, score))
    for history in histories.values():
        trend = " ".join(f"{score:.4g}" for _, score in reversed(history[:RUNS_IN_A_TREND]))
        wanted[history[0][0]] = (Section.RANKING.value, len(history), trend * (len(history) > 1))
    stored, moved = entries.values_list("pk", "section", "n_runs", "trend", "rank", "leader_p"), []
    for pk, *old in stored:
        new = wanted.get(pk, (Section.NOT_PUBLIC.value, 1, ""))
        if new != tuple(old[:3]):
            moved.append((*new, *(old[3:] if new[0] == Section.RANKING else (None, None)), pk))
    bulk.update(entries.model, ["section", "n_runs", "trend", "rank", "leader_p"], moved)
    return bool(stored)


def _update_board(board: Board) -> None:
    counts = dict(board.entries.values_list("section").annotate(Count("pk")))
    counts.pop(Section.NOT_PUBLIC, None)
    owners = board.entries.public().order_by().values_list("owner", flat=True)
    n_accounts = 1 + owners.exclude(owner=owners[0]).exists() if counts else 0
    if n_accounts != board.n_accounts:
        # That decides whether the dataset's other boards link to this one.
        Board.objects.filter(dataset_key=board.dataset_key).renew_versions()
    board.n_entries, board.n_ranked = sum(counts.values()), counts.get(Section.RANKING, 0)
    board.is_hidden = Decision.objects.hidden_datasets().filter(dataset_key=board.dataset_key).exists()
    board.has_warning = Decision.objects.in_force(Action.WARN).filter(dataset_key=board.dataset_key).exists()
    ranking = board.entries.ranking().best_first()
    leaders = ranking.filter(score=ranking.values("score")[:1])
    leader_ids = list(leaders.values_list("pk", flat=True)[:MOST_LEADERS])
    if leader_ids != board.leader_ids:
        board.entries.filter(pk__in=leader_ids).update(leader_p=None)
    board.n_leaders = leaders.count() if len(leader_ids) == MOST_LEADERS else len(leader_ids)
    board.n_accounts, board.leader_ids, board.refresh_id = n_accounts, leader_ids, uuid.uuid4()
    kept = ["has_warning", "n_entries", "n_ranked", "n_accounts", "n_leaders"]
    board.save(update_fields=["is_hidden", "moved_to", *kept, "leader_ids", "refresh_id", "updated_at"])
    catch_up_soon(board)

"""Keeps pooled entries in step with their jobs and the catalog."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager

from django.db.models import Q

from boards.leaderboard.decisions import carry_decisions
from boards.leaderboard.placement import delete_empty_boards, only_titles_differ, redirect_board
from boards.leaderboard.ranking import refresh_entries
from boards.leaderboard.unpublished import count_unpublished
from boards.models import Board, Decision, Entry, Job, PoolRecord, Trial
from boards.models.entries import EntryQuerySet
from boards.pools.combine import save_pooled_entry
from boards.pools.groups import groups_of, match_records, poolable
from boards.pools.left_out import note_runs_left_out
from catalog.changes import exclusive_write
from catalog.identity import KnownDataset


@contextmanager
def changing_jobs(job_ids: Collection[str]) -> Iterator[None]:
    """Every change to a job goes in here. It holds the write lock, and then brings pools and boards up to date."""
    with exclusive_write():
        entries = Entry.objects.filter(job__public_id__in=job_ids)
        before = _snapshot(entries)
        yield
        _refresh([*before, *_snapshot(entries)])


def refresh_pools_of(entries: EntryQuerySet) -> None:
    """Call it inside `exclusive_write`, after a change to many accounts' entries whose boards are ranked already."""
    _refresh(
        _snapshot(entries.filter(Q(job__owner__in=Job.objects.exclude(pool="").values("owner")) | Q(is_witnessed=True)))
    )


def refresh_after_catalog_change(changed: Sequence[KnownDataset]) -> None:
    """Call it once the jobs' own entries are placed."""
    affected = Q(board__dataset_key__in=[dataset.slug for dataset in changed])
    # A title is quoted only in findings.
    affected = affected & ~Q(status=Entry.Status.RANKED) if only_titles_differ(changed) else affected
    refresh_pools_of(Entry.objects.filter(affected | Q(board__dataset=None) | Q(detail__by_name=False)))


def _snapshot(entries: EntryQuerySet) -> list[Entry]:
    return list(
        entries.select_related("job").only("board", "series", "agent_key", "run_key", "pool", "job__owner", "job__pool")
    )


def _refresh(changed: Sequence[Entry]) -> None:
    """`changed` has the entries as they were and as they are."""
    pools, agents, run_keys = defaultdict(set), defaultdict(set), defaultdict(set)
    for entry in changed:
        agents[entry.job.owner_id].add(entry.agent_key)
        run_keys[entry.job.owner_id].add(entry.run_key)
        if entry.job.pool:
            pools[entry.job.owner_id, entry.job.pool].add(entry.pk)
    touched = list(changed)
    for (owner_id, pool), ids in pools.items():
        touched += _refresh_pool(owner_id, pool, ids)
    for owner_id, agent_keys in agents.items():
        touched += note_runs_left_out(owner_id, agent_keys)
        count_unpublished(owner_id, run_keys[owner_id])
    refresh_entries(touched)
    _follow_moves([entry for entry in touched if entry.pool])


def _refresh_pool(owner_id: int, pool: str, changed_ids: set[int]) -> list[Entry]:
    """Returns the entries whose standing may have changed, as they were and as they are."""
    members = list(poolable(Entry.objects.filter(job__owner=owner_id, job__pool=pool)))
    groups = groups_of(members)
    records = list(PoolRecord.objects.filter(owner=owner_id, pool=pool).defer("counted").order_by("pk"))
    stored = Entry.objects.only("board", "series", "pool").in_bulk([record.entry_id for record in records])
    matches, touched = match_records(groups, records), []
    # First, so that no entry is released after another group has taken it.
    touched += _release(Entry.objects.filter(pooled_in__in=stored).exclude(pk__in=[each.pk for each in members]))
    for group in groups:
        record = matches.get(group) or PoolRecord.objects.create(owner_id=owner_id, pool=pool, key=group.key)
        old = stored.pop(record.entry_id, None)
        is_as_before = old and group.member_ids == record.member_ids
        if not is_as_before or not changed_ids.isdisjoint([record.entry_id, *group.member_ids]):
            touched += [*filter(None, [old]), save_pooled_entry(group, record)]
            touched += [member for member in group.members if not member.is_member]
    Entry.objects.filter(pk__in=stored).delete()
    return [*touched, *stored.values()]


def _release(entries: EntryQuerySet) -> list[Entry]:
    if released := list(entries.only("board", "series", "pool")):
        Trial.objects.filter(entry__in=released, is_set_aside=True).update(is_set_aside=False)
        entries.update(pooled_in=None)
    return released


def _follow_moves(pooled: Iterable[Entry]) -> None:
    """Each shard takes a pooled entry to a new board. Links to the last one follow it, as do a Hide and a Warn."""
    before = {entry.pk: entry.board_id for entry in reversed(list(pooled))}
    now = Entry.objects.select_related("board").only("board").in_bulk(before)
    for pk, board_id in before.items():
        if pk not in now:
            delete_empty_boards([board_id])
        elif (entry := now[pk]).board_id != board_id and (old := Board.objects.filter(pk=board_id).first()):
            redirect_board(old.pk, entry.board_id)
            if (
                Decision.objects.notices()
                .filter(dataset_key=old.dataset_key)
                .exclude(dataset_key=entry.board.dataset_key)
            ):
                jobs = list(Job.objects.filter(entries__pooled_in=entry).distinct())
                with changing_jobs([job.public_id for job in jobs]):
                    for job in jobs:
                        carry_decisions(job, old, entry.board)

"""Finds the entries that a change bears on, stores them anew, and ranks their boards."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db.models import Min, Q

from boards.attempts.binding import may_bind
from boards.attempts.record import attempts_of
from boards.entries.decisions import carry_decisions, mark_trials
from boards.entries.groups import add_carried, groups_of, match_records, poolable
from boards.entries.store import store_own, store_pooled
from boards.leaderboard.boards import delete_empty_boards, redirect_board
from boards.leaderboard.ranking import rank_series
from boards.leaderboard.unpublished import count_unpublished
from boards.models import Board, Entry, Job, PendingAudit, PoolRecord, Trial
from boards.models.entry_queries import EntryQuerySet
from catalog.changes import current_catalog, exclusive_write
from catalog.identity import follows_in
from catalog.versions import other_versions

PARTS_IN_A_QUERY = 50
LACKS_THE_NOTE = ~Q(findings__icontains='"runs-left-out"')


@contextmanager
def changing_jobs(job_ids: Collection[str]) -> Iterator[None]:
    """Every change to a job, its decisions or its attempts goes in here. It holds the write lock."""
    with exclusive_write():
        jobs, entries = Job.objects.filter(public_id__in=job_ids), Entry.objects.filter(job__public_id__in=job_ids)
        before, copies = places_of(entries), _sharing_trials(entries)
        yield
        stale = {*entries.values_list("pk", flat=True), *copies, *_sharing_trials(entries)}
        for job in Job.objects.filter(entries__in=stale).distinct():
            mark_trials(job)
        # They may be what a pool of the same agent leaves out.
        shown = attempts_of(jobs, job_ids).exclude(owner=None).values_list("owner", "agent").annotate(Min("start"))
        for owner_id, agent, start in (agents := list(shown)):
            stale.update(pools_open_to(owner_id, agent, start))
        stale.update(_pools_beside(entries))
        refresh_entries(stale, before, [(owner_id, agent) for owner_id, agent, _ in agents])


def refresh_jobs(job_ids: Collection[str]) -> None:
    """After a change that has moved none of them."""
    with changing_jobs(job_ids):
        pass


def _sharing_trials(entries: EntryQuerySet) -> list[int]:
    """Whether those are `foreign-trials` depends on these."""
    # As a subquery, these made PostgreSQL nest four loops while its statistics said that the tables were empty.
    own = list(entries.values_list("pk", flat=True))
    copies = Trial.objects.filter(attempt__in=Trial.objects.filter(entry__in=own).values("attempt"))
    return list(copies.exclude(entry__in=own).values_list("entry", flat=True).distinct())


def pools_open_to(owner_id: int, agent: str, start: float | None, with_notes: bool = False) -> list[int]:
    """The pooled entries that attempts from that start on could unrank or, `with_notes`, give `runs-left-out`."""
    pooled = Entry.objects.filter(Q(run_key=agent) | Q(name_key=agent), owners := may_bind(owner_id), job=None)
    later = PoolRecord.objects.filter(owners, last_start__gt=start or 0).values("entry_id")
    is_open = Q(pk__in=later, n_jobs__gt=1) | (LACKS_THE_NOTE if with_notes else Q())
    return list(pooled.filter(is_open).values_list("pk", flat=True))


def _pools_beside(entries: EntryQuerySet) -> Iterator[int]:
    """Those of the same agent and dataset that may gain `runs-left-out` or, as a quick run joins them, lose it."""
    fields = ("owner", "agent_key", "board__dataset_key", "dataset_name", "job__pool")
    of_uploaders = entries.filter(job__bound__isnull=False).values_list("job__bound", *fields[1:])
    for owner_id, agent_key, dataset_key, name, pool in entries.values_list(*fields).union(of_uploaders):
        versions = [dataset_key, *other_versions(dataset_key, follows_in(current_catalog()))]
        same = Entry.objects.filter(Q(board__dataset_key__in=versions) | Q(dataset_name=name), agent_key=agent_key)
        beside = same.filter(LACKS_THE_NOTE | Q(pool=pool), may_bind(owner_id), job=None)
        yield from beside.values_list("pk", flat=True)


def places_of(entries: EntryQuerySet) -> list[Any]:
    fields = ("pk", "board_id", "series", "owner_id", "job_id", "job__pool", "pool", "run_key", "name_key")
    return list(entries.values_list(*fields, named=True))


def refresh_entries(stale: Collection[int], before: Sequence[Any] = (), agents: Iterable[tuple[int, str]] = ()) -> None:
    """Computes the `stale` anew. `before` has the places of any that have since moved, or gone in or out of sight."""
    touched = [*before, *places_of(Entry.objects.filter(pk__in=stale))]
    own = sorted({each.pk for each in touched if each.pk in stale and each.job_id})
    for start in range(0, len(own), PARTS_IN_A_QUERY):
        for entry in Entry.objects.filter(pk__in=own[start : start + PARTS_IN_A_QUERY]).as_parts().order_by("pk"):
            store_own(entry)
    touched += places_of(Entry.objects.filter(pk__in=own))

    changed = {each.pk for each in touched}
    for owner_id, pool in {(each.owner_id, each.pool or each.job__pool) for each in touched}:
        touched += _refresh_pool(owner_id, pool, changed) if pool else ()
    keys = defaultdict(set)
    for owner_id, *agent in (*agents, *((each.owner_id, each.run_key, each.name_key) for each in touched)):
        keys[owner_id].update(agent)
    for owner_id, agent_keys in keys.items():
        count_unpublished(may_bind(owner_id), agent_keys)
    rank_series((each.board_id, each.series) for each in touched)
    _follow_moves(touched)


def _refresh_pool(owner_id: int, pool: str, changed: set[int]) -> list[Any]:
    """Returns the places of the entries that it has touched, as they were and as they are."""
    members = list(poolable(Entry.objects.filter(owner=owner_id, job__pool=pool)))
    groups, records = groups_of(members), list(PoolRecord.objects.filter(owner=owner_id, pool=pool).order_by("pk"))
    stored = {each.pk: each for each in places_of(Entry.objects.filter(pk__in=[each.entry_id for each in records]))}
    # First, so that no entry is released after another group has taken it.
    released = Entry.objects.filter(pooled_in__in=stored).exclude(pk__in=[each.pk for each in members])
    matches, touched = match_records(groups, records), places_of(released)
    released.update(pooled_in=None)
    add_carried(groups, current_catalog())
    for group in groups:
        record = matches.get(group) or PoolRecord(owner_id=owner_id, pool=pool)
        old = stored.pop(record.entry_id, None)
        has_same_parts = (group.member_ids, group.carried_ids) == (record.member_ids, record.carried_ids)
        if not (old and has_same_parts) or changed & {old.pk, *group.member_ids, *group.carried_ids}:
            store_pooled(group, record)
            record.key, record.member_ids, record.carried_ids = group.key, group.member_ids, group.carried_ids
            record.save()
            joined = [member.pk for member in group.members if not member.is_member]
            touched += [*filter(None, [old]), *places_of(Entry.objects.filter(pk__in=[record.entry_id, *joined]))]
    Entry.objects.filter(pk__in=stored).delete()
    return [*touched, *stored.values()]


def _follow_moves(touched: Sequence[Any]) -> None:
    """Links, reports, a Hide and a Warn follow an entry to its next board."""
    was, now = {each.pk: each for each in reversed(touched)}, {each.pk: each for each in touched}
    moved = [pk for pk in was if was[pk].board_id != now[pk].board_id]
    if not (moved or any(each.pool for each in touched)):
        return
    moves, carried = Counter[tuple[int, int]](), []
    old_boards = Board.objects.in_bulk({was[pk].board_id for pk in moved})
    for entry in Entry.objects.filter(pk__in=moved).for_display():
        old = old_boards[was[entry.pk].board_id]
        # A draft has no say in where most of a board went.
        moves[old.pk, entry.board_id] += not entry.latest_job.is_draft
        if old.dataset_key != entry.board.dataset_key:
            carried += carry_decisions(entry, old)
            # The audit looks for the dataset's names.
            PendingAudit.request([entry.job_id] if entry.job_id else [])
    for (old_id, new_id), _ in moves.most_common():
        redirect_board(old_id, new_id)
    if carried:
        refresh_jobs(carried)
    pooled = [pk for pk, each in was.items() if each.pool]
    gone = set(pooled).difference(Entry.objects.filter(pk__in=pooled).values_list("pk", flat=True))
    delete_empty_boards([was[pk].board_id for pk in gone])

"""Gives jobs to another owner, with all that binds them."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from django.db.models import Sum

from boards.access.owners import Sender
from boards.attempts.binding import settle_bindings
from boards.attempts.record import attempts_of, share
from boards.entries.refresh import changing_jobs
from boards.jobfiles.refusals import Refusal
from boards.jobs.quota import check_move
from boards.models import CheckIn, Entry, Job, PendingReading, PoolRecord, SecretLink, Trial, Upload
from boards.pools.names import check_room
from catalog.changes import exclusive_write

if TYPE_CHECKING:
    from hbench_site.models import User


def claim(job_id: str, sender: Sender) -> "User | None":
    """The owner of a job that is sent, or None if it is another's. Call it inside `exclusive_write`.

    A team's job stays the team's when a member names no team, and the uploader's own goes to the team that is named.
    """
    sender.check()
    job = Job.objects.filter(public_id=job_id).first()
    holder = job or CheckIn.objects.filter(job_key=job_id).first()
    if not holder or holder.owner_id == sender.owner.pk:
        return sender.owner
    if sender.owner == sender.uploader and holder.owner_id in sender.uploader.owner_ids:
        return holder.owner
    if holder.owner_id == sender.uploader.pk and sender.may_move:
        _move([job_id], sender.uploader, sender.owner)
        return sender.owner
    # Another's check-in does not keep a job from whoever has its files.
    return None if job else sender.owner


def move_jobs(jobs: Collection[Job], to: "User", by: "User") -> None:
    """Raises Refusal."""
    with exclusive_write():
        Sender(by, to).check()
        moving = list(Job.objects.filter(pk__in=[job.pk for job in jobs]).exclude(owner=to).select_related("owner"))
        for owner in {job.owner for job in moving}:
            if not by.manages(owner):
                raise Refusal("permission-denied", f"Only an owner of {owner} can move a job out of it.")
            _move([job.public_id for job in moving if job.owner == owner], owner, to)
    for job in jobs:
        job.refresh_from_db()


def _move(job_ids: list[str], old: "User", new: "User") -> None:
    """An id may have only a check-in so far."""
    jobs = list(old.jobs.filter(public_id__in=job_ids))
    moved = Job.objects.filter(pk__in=[job.pk for job in jobs])
    check_move(moved, old, new)
    with changing_jobs(job_ids):
        # It may be a second try at what the new owner has shown before.
        for job in jobs:
            if attempts_of(moved.filter(pk=job.pk), [job.public_id]).filter(owner=new).exists():
                PendingReading.objects.create(job=job)
        held = Trial.objects.filter(entry__job__in=moved).values_list("attempt", flat=True)
        share(job_ids, filter(None, held), {old.pk, new.pk})
        check_ins = old.check_ins.filter(job_key__in=job_ids)
        old.former_check_ins.add(*check_ins)
        check_ins.update(owner=new)
        Upload.objects.filter(job__in=moved).update(owner=new)
        SecretLink.objects.filter(job__in=moved).delete()
        old.bound_jobs.add(*jobs)
        new.bound_jobs.remove(*jobs)
        moved.update(owner=new)
        settle_bindings(new)
        for pool in {job.pool for job in jobs} - {""}:
            pooled = list(moved.filter(pool=pool))
            check_room(pool, pooled, Entry.objects.filter(job__in=pooled).aggregate(n=Sum("n_trials", default=0))["n"])
            # A whole pool keeps its entries' links and names.
            if not (old.jobs.filter(pool=pool) or PoolRecord.objects.filter(owner=new, pool=pool)):
                PoolRecord.objects.filter(owner=old, pool=pool).update(owner=new)

"""What owners do with their jobs: publish, withdraw, describe, pool and delete them."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import product
from typing import TYPE_CHECKING

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import F, Q, QuerySet, Sum
from django.utils import timezone

from boards.attempts.record import erase_names, lock_records, note_published
from boards.entries.refresh import changing_jobs
from boards.jobfiles.refusals import Refusal
from boards.jobfiles.secrets import Secrets
from boards.jobs.check_ins import close_draw
from boards.jobs.storage import stored_secrets
from boards.leaderboard.boards import delete_empty_boards
from boards.models import Action, Decision, Entry, Job, PoolRecord, Upload
from boards.pools.names import check_room
from catalog.changes import exclusive_write

if TYPE_CHECKING:
    from hbench_site.models import User

DESCRIPTION = ("display_name", "link", "note")


def set_state(jobs: Sequence[Job], state: str) -> None:
    """`state` is public or withdrawn. A draft was never public, so withdrawing one changes nothing."""
    with changing_jobs([job.public_id for job in jobs]):
        for job in jobs:
            job.refresh_from_db()
            if job.is_draft:
                if state != Job.State.PUBLIC:
                    continue
                job.uploaded_at = timezone.now()
            job.state = state
            job.save(update_fields=["state", "uploaded_at"])
            # Or it would show a job that is withdrawn later.
            job.secret_links.all().delete()
            note_published(job)
            close_draw(job)


def set_pool(jobs: Sequence[Job], pool: str) -> None:
    """An empty name takes them out of their pools. Raises Refusal."""
    with exclusive_write():
        moving = list(Job.objects.filter(pk__in=[job.pk for job in jobs]).exclude(pool=pool))
        if pool and len({job.owner_id for job in moving}) > 1:
            raise Refusal("invalid", "A pool's jobs have one owner. Move them to the same team first.")
        if moving:
            check_room(pool, moving, Entry.objects.filter(job__in=moving).aggregate(n=Sum("n_trials"))["n"])
            with changing_jobs([job.public_id for job in moving]):
                Job.objects.filter(pk__in=[job.pk for job in moving]).update(pool=pool)
    for job in jobs:
        job.pool = pool


def name_pool(entry: Entry, pool: str, display_name: str) -> None:
    """Renames a pooled entry's whole pool, whose entries keep their links. Raises Refusal."""
    jobs, records = entry.owner.jobs.filter(pool=entry.pool), PoolRecord.objects.filter(owner=entry.owner_id)
    with changing_jobs(list(jobs.values_list("public_id", flat=True))):
        if pool != entry.pool and entry.owner.jobs.filter(pool=pool).exists():
            raise Refusal("invalid", "You have a pool of that name. To join the two, tick their jobs on your bench.")
        shown = without_secrets({"display_name": display_name}, stored_secrets(entry.latest_job))
        records.filter(entry_id=entry.pk).update(**shown)
        if pool != entry.pool:
            records.filter(pool=pool).delete()
            records.filter(pool=entry.pool).update(pool=pool)
            jobs.update(pool=pool)


def describe(job: Job, values: dict[str, str]) -> None:
    """Secrets are hidden here too, since people paste a command line with its key into the note."""
    if values.keys().isdisjoint(DESCRIPTION):
        return
    with changing_jobs([job.public_id]):
        # Under the lock, no revision or deletion can take the pack away.
        job.refresh_from_db()
        Job.objects.filter(pk=job.pk).update(**without_secrets(values, stored_secrets(job)))
        job.refresh_from_db()


def without_secrets(values: dict[str, str], secrets: Secrets) -> dict[str, str]:
    return {field: secrets.hide(values[field])[: _length(field)] for field in DESCRIPTION if field in values}


def _length(field: str) -> int | None:
    return getattr(Job._meta.get_field(field), "max_length", None)


def delete_jobs(jobs: QuerySet[Job]) -> None:
    with exclusive_write():
        entries = Entry.objects.filter(job__in=jobs)
        boards = {pk for pair in entries.values_list("board", "pooled_in__board") for pk in pair if pk}
        _delete_files(jobs.values_list("pack", flat=True))
        _delete_files(upload.archive_name for upload in Upload.objects.filter(job__in=jobs))
        # A member's upload need not name the team.
        senders = Q(owner__in=jobs.values("owner")) | Q(owner__memberships__team__in=jobs.values("owner"))
        for upload in Upload.objects.kept().filter(senders, job=None).distinct():
            upload.deleted_jobs += jobs.values_list("public_id", flat=True)
            upload.save(update_fields=["deleted_jobs"])
        for job in jobs:
            erase_names(job)
        with changing_jobs(list(jobs.values_list("public_id", flat=True))):
            jobs.delete()
        delete_empty_boards(boards)


def delete_uploads(uploads: QuerySet[Upload]) -> None:
    """Only for uploads that have no job. `delete_jobs` deletes the others."""
    with exclusive_write():
        _delete_files(upload.archive_name for upload in uploads)
        uploads.delete()


def delete_owner(owner: "User") -> None:
    """An account or a team. What an account uploaded for teams stays theirs, and hidden if it was suspended."""
    with exclusive_write():
        lock_records([owner.pk])
        delete_jobs(owner.jobs.all())
        delete_uploads(owner.uploads.all())
        # Or a team that is made and deleted would give its members new draws, and runs without receipts.
        for rows in (owner.check_ins, owner.draws):
            rows.filter(uploader__isnull=False).update(owner=F("uploader"))
        owner.check_ins.exclude(job_key__in=Job.objects.values("public_id")).delete()
        owner.draws.filter(jobs=None, check_ins=None).delete()
        left = list(owner.bound_jobs.values_list("public_id", flat=True))
        with changing_jobs(left):
            for decision, job_id in product(Decision.objects.in_force(Action.SUSPEND).filter(account=owner), left):
                same = {field: getattr(decision, field) for field in ("reason", "by", "created_at")}
                decision.copies.create(action=Action.HIDE, job_key=job_id, **same)
            owner.delete()


def _delete_files(names: Iterable[str]) -> None:
    for name in names:
        transaction.on_commit(partial(default_storage.delete, name), robust=True)

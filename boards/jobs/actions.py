"""What owners do with their jobs: publish, withdraw, describe and delete them."""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from boards.jobfiles.secrets import Secrets
from boards.jobs.check_ins import close_draw
from boards.jobs.settled import remember_settled_trials
from boards.jobs.storage import stored_secrets
from boards.leaderboard.ranking import refresh_entries
from boards.models import Board, Entry, Job, Upload
from catalog.changes import exclusive_write

if TYPE_CHECKING:
    from hbench_site.models import User

DESCRIPTION = ("display_name", "link", "note")


def set_state(job: Job, state: str) -> None:
    """`state` is public or withdrawn. A draft was never public, so withdrawing one changes nothing."""
    with exclusive_write():
        job.refresh_from_db()
        if job.is_draft:
            if state != Job.State.PUBLIC:
                return
            job.uploaded_at = timezone.now()
        job.state = state
        job.save(update_fields=["state", "uploaded_at"])
        close_draw(job)
        refresh_entries(job.entries.all())


def describe(job: Job, values: dict[str, str]) -> None:
    """Secrets are hidden here too, since people paste a command line with its key into the note."""
    if values.keys().isdisjoint(DESCRIPTION):
        return
    with exclusive_write():
        # Under the lock, no revision or deletion can take the pack away.
        job.refresh_from_db()
        Job.objects.filter(pk=job.pk).update(**without_secrets(values, stored_secrets(job)))
        if job.state == Job.State.PUBLIC:
            refresh_entries(job.entries.all())
        job.refresh_from_db()


def without_secrets(values: dict[str, str], secrets: Secrets) -> dict[str, str]:
    return {field: secrets.hide(values[field])[: _length(field)] for field in DESCRIPTION if field in values}


def _length(field: str) -> int | None:
    return getattr(Job._meta.get_field(field), "max_length", None)


def delete_jobs(jobs: QuerySet[Job]) -> None:
    with exclusive_write():
        entries = list(Entry.objects.filter(job__in=jobs).only("board", "series"))
        _delete_files(jobs.values_list("pack", flat=True))
        _delete_files(upload.archive_name for upload in Upload.objects.filter(job__in=jobs))
        for upload in Upload.objects.kept().filter(owner__in=jobs.values("owner"), job=None):
            upload.deleted_jobs += jobs.values_list("public_id", flat=True)
            upload.save(update_fields=["deleted_jobs"])
        for job in jobs:
            remember_settled_trials(job)
        jobs.delete()
        refresh_entries(entries)
        boards = {entry.board_id for entry in entries}
        # An empty board would keep its uploader's dataset and task names.
        Board.objects.filter(pk__in=boards, entries=None, is_standing=False, featured_order=None).delete()


def delete_uploads(uploads: QuerySet[Upload]) -> None:
    """Only for uploads that have no job. `delete_jobs` deletes the others."""
    with exclusive_write():
        _delete_files(upload.archive_name for upload in uploads)
        uploads.delete()


def delete_account(user: "User") -> None:
    with exclusive_write():
        delete_jobs(user.jobs.all())
        delete_uploads(user.uploads.all())
        user.check_ins.exclude(job_key__in=Job.objects.values("public_id")).delete()
        user.draws.filter(jobs=None).delete()
        user.delete()


def _delete_files(names: Iterable[str]) -> None:
    for name in names:
        transaction.on_commit(partial(default_storage.delete, name), robust=True)

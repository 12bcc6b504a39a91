"""Celery tasks. An upload's state is in the database, so a lost or repeated message does no harm."""

import logging
import time
from contextlib import suppress
from datetime import timedelta

from celery import shared_task
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import Error, connection
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from kombu.exceptions import OperationalError

from boards.access import rate_limits
from boards.access.contact import with_contact
from boards.ingest.accept import ingest
from boards.ingest.rebuild import rebuild_jobs
from boards.jobfiles.refusals import Refusal
from boards.jobs.audit import TooSlow, audit
from boards.leaderboard.catching_up import catch_up_after_crashes
from boards.models import Job, PendingAudit, Upload
from boards.outages import outage_in
from catalog.leases import kept_alive, lease_expired

logger = logging.getLogger(__name__)
MOST_ATTEMPTS = 3
# For this long after an upload, a try that fails in an outage does not count against MOST_ATTEMPTS.
OUTAGE_GRACE = timedelta(days=1)
# How long a worker waits for the database to return, so that it can undo the count of that try.
OUTAGE_SECONDS = 600
# A worker starts no further audit after this long.
AUDIT_SECONDS = 25


def enqueue(upload: Upload) -> bool:
    try:
        process_upload.delay(str(upload.pk))
    except OperationalError:
        logger.warning("The broker does not respond; upload %s will be queued again later", upload.pk)
        return False
    return True


@shared_task
def process_upload(upload_id: str) -> None:
    row = Upload.objects.filter(pk=upload_id)
    free = row.filter(Q(state=Upload.State.QUEUED) | Q(lease_expired(), state=Upload.State.PROCESSING))
    taken = {"state": Upload.State.PROCESSING, "attempts": F("attempts") + 1, "code": "", "detail": ""}
    if not free.update(alive_at=timezone.now(), **taken):
        return
    upload, started = row.get(), time.monotonic()
    if upload.attempts > MOST_ATTEMPTS:
        _fail(upload, f"its worker stopped {MOST_ATTEMPTS} times, probably for lack of memory")
        return
    try:
        with kept_alive(row):
            ingest(upload)
    except Refusal as refusal:
        _finish(upload, Upload.State.REFUSED, refusal)
    except MemoryError:
        _fail(upload, "it needs more memory than a worker has")
    except Exception as error:
        logger.exception("Upload %s could not be processed", upload_id)
        _after_error(upload, error)
    state, code = row.values_list("state", "code").first() or ("deleted", "")
    if state in (Upload.State.REFUSED, Upload.State.DUPLICATE):
        default_storage.delete(upload.archive_name)
    fields = {"upload": upload_id, "state": state, "code": code, "bytes": upload.size, "attempt": upload.attempts}
    logger.info("upload", extra=fields | {"seconds": round(time.monotonic() - started, 3)})
    if state == Upload.State.ACCEPTED:
        enqueue_audits()


def enqueue_audits(even_if_busy: bool = False) -> None:
    try:
        run_audits.delay(even_if_busy)
    except OperationalError:
        logger.warning("The broker does not respond; audits will be queued again later")


def free_audits() -> QuerySet[PendingAudit]:
    return PendingAudit.objects.filter(Q(alive_at=None) | lease_expired(), attempts__lt=MOST_ATTEMPTS)


@shared_task
def run_audits(even_if_busy: bool = False) -> None:
    """The newest first. Uploads go before audits, so that a backlog after a rebuild holds up none of them."""
    started, free = time.monotonic(), free_audits()
    while time.monotonic() - started < AUDIT_SECONDS and (
        even_if_busy or not Upload.objects.filter(state=Upload.State.QUEUED, code="").exists()
    ):
        if not (pending := free.select_related("job").order_by("-pk").first()):
            return
        if free.filter(pk=pending.pk).update(alive_at=timezone.now(), attempts=F("attempts") + 1):
            _try_audit(pending)
        even_if_busy = False


def _try_audit(pending: PendingAudit) -> None:
    """One that fails is tried again when its lease has run out."""
    row, started = PendingAudit.objects.filter(pk=pending.pk), time.monotonic()
    try:
        with kept_alive(row):
            audit(pending)
    except TooSlow:
        row.update(attempts=MOST_ATTEMPTS)
        logger.error("The audit of job %s takes too long, and is given up", pending.job.public_id)
    except Exception as error:
        if outage_in(error):
            row.update(attempts=pending.attempts)
        if row.exists():
            logger.exception("Job %s could not be audited", pending.job.public_id)
    else:
        logger.info("audit", extra={"job": pending.job.public_id, "seconds": round(time.monotonic() - started, 3)})


@shared_task
def requeue_stale_uploads() -> None:
    """Send again what a dead worker, a restarted broker or a stopped server has dropped."""
    stale = Upload.objects.filter(lease_expired(), state__in=Upload.UNFINISHED)
    for upload in stale.order_by("created_at"):
        if stale.filter(pk=upload.pk).update(state=Upload.State.QUEUED, alive_at=timezone.now()):
            enqueue(upload)
    overdue = Job.objects.filter(read_again_at__lt=timezone.now() - timedelta(seconds=settings.TASK_LEASE_SECONDS))
    for job_id in overdue.values_list("public_id", flat=True):
        enqueue_reading(job_id)
    catch_up_after_crashes()
    if PendingAudit.objects.filter(attempts__lt=MOST_ATTEMPTS).exists():
        enqueue_audits(even_if_busy=True)


def enqueue_reading(job_id: str) -> None:
    try:
        read_again.delay(job_id, only_if_waiting=True)
    except OperationalError:
        logger.warning("The broker does not respond; job %s will be queued again later", job_id)


@shared_task
def read_again(job_id: str, only_if_waiting: bool = False) -> None:
    for job in Job.objects.filter(Q(read_again_at__isnull=False) if only_if_waiting else Q(), public_id=job_id):
        asked = Job.objects.filter(pk=job.pk, read_again_at=job.read_again_at)
        for _, why in rebuild_jobs([job]):
            logger.error("Job %s cannot be read again. %s", job_id, why)
        asked.update(read_again_at=None)


@shared_task
def clear_temporary_files() -> None:
    """Remove what a killed process left on this machine."""
    for path in settings.FILE_UPLOAD_TEMP_DIR.iterdir():
        with suppress(FileNotFoundError):
            if path.is_file() and path.stat().st_mtime < time.time() - OUTAGE_GRACE.total_seconds():
                path.unlink()


@shared_task
def clear_rate_limits() -> None:
    rate_limits.delete_expired()


def _after_error(upload: Upload, error: Exception) -> None:
    """An upload that is not finished here is queued again when its lease has run out."""
    outage = outage_in(error)
    if outage and timezone.now() - upload.created_at < OUTAGE_GRACE:
        detail = f"The archive is stored, but the site cannot read it yet because {outage}. It will keep trying."
        running = Upload.objects.filter(pk=upload.pk, state=Upload.State.PROCESSING)
        for _ in range(OUTAGE_SECONDS):
            with suppress(Error):
                running.update(state=Upload.State.QUEUED, attempts=upload.attempts - 1, code="delayed", detail=detail)
                return
            connection.close()
            time.sleep(1)
    elif upload.attempts >= MOST_ATTEMPTS:
        _fail(upload, outage or type(error).__name__)


def _fail(upload: Upload, cause: str) -> None:
    sentence = f"The site could not read this job ({cause}); tell a maintainer."
    _finish(upload, Upload.State.FAILED, Refusal("failed", sentence))


def _finish(upload: Upload, state: Upload.State, reason: Refusal) -> None:
    unfinished = Upload.objects.filter(pk=upload.pk, state__in=Upload.UNFINISHED)
    unfinished.update(state=state, code=reason.code, detail=with_contact(reason.detail))

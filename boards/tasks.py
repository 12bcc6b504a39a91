"""Celery tasks. An upload's state is in the database, so a lost or repeated message does no harm."""

import logging

from celery import shared_task
from django.core.files.storage import default_storage
from django.db.models import F, Q
from django.utils import timezone
from kombu.exceptions import OperationalError

from boards.ingest import ingest
from boards.jobfiles.refusals import Refusal
from boards.models import Upload
from catalog.leases import kept_alive, lease_expired

logger = logging.getLogger(__name__)
MOST_ATTEMPTS = 3


def enqueue(upload: Upload) -> None:
    try:
        process_upload.delay(str(upload.pk))
    except OperationalError:
        logger.warning("The broker does not answer; upload %s will be queued again later", upload.pk)


@shared_task
def process_upload(upload_id: str) -> None:
    row = Upload.objects.filter(pk=upload_id)
    claimable = row.filter(Q(state=Upload.State.QUEUED) | Q(lease_expired(), state=Upload.State.PROCESSING))
    if not claimable.update(state=Upload.State.PROCESSING, attempts=F("attempts") + 1, alive_at=timezone.now()):
        return
    upload = row.get()
    if upload.attempts > MOST_ATTEMPTS:
        _fail(upload, "its worker stopped each time, probably for lack of memory")
        return
    try:
        with kept_alive(row):
            ingest(upload)
    except Refusal as refusal:
        _finish(upload, Upload.State.REFUSED, refusal)
    except Exception as error:
        logger.exception("Upload %s could not be processed", upload_id)
        if upload.attempts >= MOST_ATTEMPTS:
            _fail(upload, error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__)
    if row.filter(state__in=(Upload.State.REFUSED, Upload.State.DUPLICATE)).exists():
        default_storage.delete(upload.archive_name)


@shared_task
def requeue_stale_uploads() -> None:
    """Send again what a dead worker, a restarted broker or a stopped server has dropped."""
    stale = Upload.objects.filter(lease_expired(), state__in=Upload.UNFINISHED)
    for upload in stale.order_by("created_at"):
        if stale.filter(pk=upload.pk).update(state=Upload.State.QUEUED, alive_at=timezone.now()):
            enqueue(upload)


def _fail(upload: Upload, cause: str) -> None:
    sentence = f"The site tried {MOST_ATTEMPTS} times to read this job and could not ({cause}); tell a maintainer."
    _finish(upload, Upload.State.FAILED, Refusal("failed", sentence))


def _finish(upload: Upload, state: Upload.State, reason: Refusal) -> None:
    unfinished = Upload.objects.filter(pk=upload.pk, state__in=Upload.UNFINISHED)
    unfinished.update(state=state, code=reason.code, detail=reason.detail)

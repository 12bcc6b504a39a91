"""Audits stored jobs, and reads them again."""

import logging
import time
from functools import partial
from typing import Any

from celery import shared_task
from django.db import transaction

from boards.ingest.rebuild import rebuild_jobs
from boards.jobs.audit import audit
from boards.models import PendingAudit, PendingReading, Upload
from boards.outages import outage_in
from catalog.queues import enqueue, free, leased

logger = logging.getLogger(__name__)
AUDITS = PendingAudit.objects.filter(attempts__lt=PendingAudit.MOST_ATTEMPTS)
READINGS = PendingReading.objects.all()
# A worker starts no further audit after this long.
AUDIT_SECONDS = 25


@shared_task
def run_audits(even_if_busy: bool = False) -> None:
    """The newest first. Uploads go before audits, so that a backlog after a rebuild holds up none of them."""
    started, uploads = time.monotonic(), Upload.objects.filter(state=Upload.State.QUEUED, code="")
    while time.monotonic() - started < AUDIT_SECONDS and (even_if_busy or not uploads.exists()):
        if not (pending := free(AUDITS).last()):
            return
        try_audit(pending.pk)
        even_if_busy = False


@leased(AUDITS)
def try_audit(pending: PendingAudit) -> None:
    row, started = PendingAudit.objects.filter(pk=pending.pk), time.monotonic()
    try:
        audit(pending)
    except Exception as error:
        if row.update(attempts=pending.attempts - bool(outage_in(error))):
            logger.exception("Job %s could not be audited", pending.job.public_id)
    else:
        logger.info("audit", extra={"job": pending.job.public_id, "seconds": round(time.monotonic() - started, 3)})


@leased(READINGS)
def read_again(pending: PendingReading) -> None:
    for job, why in rebuild_jobs([pending.job]):
        logger.error("Job %s cannot be read again. %s", job.public_id, why)
    pending.delete()
    enqueue(run_audits)


def read_soon(instance: PendingReading, created: bool, **_: Any) -> None:
    """Receives a signal, so that code which knows nothing of tasks can ask for a reading."""
    if created:
        transaction.on_commit(partial(enqueue, read_again, str(instance.pk)))

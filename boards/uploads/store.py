"""Stores an archive and queues it. It is stored before the response is sent, so an accepted upload is never lost."""

import os
import threading
import time
from typing import Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import Error, transaction
from django.shortcuts import get_object_or_404

from boards.access.owners import Sender
from boards.attempts.record import lock_records
from boards.jobfiles.refusals import too_large
from boards.jobfiles.values import text
from boards.jobs.quota import check_quota, payer_of
from boards.jobs.storage import save_durably
from boards.models import Upload
from boards.tasks.uploads import process_upload
from catalog.queues import enqueue
from wording import size

# A waiting upload holds one of its process's 16 threads. The others are for pages.
MOST_WAITING = 6
_waiting_room = threading.BoundedSemaphore(MOST_WAITING)


def check_packed_size(n_bytes: int) -> None:
    if n_bytes > settings.JOB_LIMITS.packed_bytes:
        raise too_large("The archive", size(settings.JOB_LIMITS.packed_bytes))


def store_upload(
    *,
    sender: Sender,
    archive: "File[Any]",
    pool: str = "",
    is_draft: bool | None = None,
    is_example: bool = False,
    has_quota: bool = False,
) -> Upload:
    check_packed_size(archive.size)
    filename = text(os.path.basename(archive.name or ""))
    upload = Upload(
        **sender._asdict(),
        filename=filename,
        size=archive.size,
        pool=pool,
        is_draft=is_draft,
        is_example=is_example,
        has_quota=has_quota,
    )
    save_durably(upload.archive_name, archive)
    try:
        with transaction.atomic():
            if has_quota:
                # The lock keeps simultaneous uploads from each taking the same free space.
                lock_records([sender.owner.pk, payer_of(sender.owner).pk])
                sender.check()
                check_quota(sender.owner, upload.size)
            upload.save(force_insert=True)
    except BaseException:
        default_storage.delete(upload.archive_name)
        raise
    return upload


def submit_and_wait(upload: Upload) -> Upload:
    """Hand the committed upload to Celery, and return it once it is finished or put off, or the wait is over."""
    started, in_hand = time.monotonic(), Upload.objects.filter(pk=upload.pk, state__in=Upload.UNFINISHED, code="")
    may_wait = enqueue(process_upload, str(upload.pk)) and _waiting_room.acquire(blocking=False)
    patience = settings.UPLOAD_WAIT_SECONDS if may_wait else 0
    try:
        while in_hand.exists() and (waited := time.monotonic() - started) < patience:
            time.sleep(min(max(waited / 40, 0.01), 0.5))
        return get_object_or_404(Upload, pk=upload.pk)  # Its account may have been deleted meanwhile.
    except Error:
        # It is stored, so it will be read when the database is back.
        return upload
    finally:
        if may_wait:
            _waiting_room.release()

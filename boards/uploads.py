"""Receives archives. Each is stored before it is read, so that an upload that was answered is never lost."""

import os
import time
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage

from boards.jobfiles.refusals import too_large
from boards.jobfiles.values import text
from boards.models import Upload
from boards.packs import save_durably
from boards.tasks import enqueue
from registries.wording import size

if TYPE_CHECKING:
    from hbench_site.models import User


def check_packed_size(n_bytes: int) -> None:
    if n_bytes > settings.JOB_LIMITS.packed_bytes:
        raise too_large("The archive", size(settings.JOB_LIMITS.packed_bytes))


def store_upload(*, owner: "User", archive: "File[Any]", is_example: bool = False) -> Upload:
    check_packed_size(archive.size)
    filename = text(os.path.basename(archive.name or ""))
    upload = Upload(owner=owner, filename=filename, size=archive.size, is_example=is_example)
    save_durably(upload.archive_name, archive)
    try:
        upload.save(force_insert=True)
    except BaseException:
        default_storage.delete(upload.archive_name)
        raise
    return upload


def submit_and_wait(upload: Upload) -> Upload:
    """Hand the committed upload to Celery, and return it once it is finished or the wait is over."""
    enqueue(upload)
    started = time.monotonic()
    unfinished = Upload.objects.filter(pk=upload.pk, state__in=Upload.UNFINISHED)
    while unfinished.exists() and (waited := time.monotonic() - started) < settings.UPLOAD_WAIT_SECONDS:
        time.sleep(min(max(waited / 40, 0.01), 0.5))
    upload.refresh_from_db()
    return upload

"""Hourly clearing up."""

import time
from contextlib import suppress
from datetime import timedelta

from celery import shared_task
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.utils import timezone

from boards.access import rate_limits
from boards.tasks.uploads import OUTAGE_GRACE
from hbench_site.models import SentForm


@shared_task
def clear_expired_rows() -> None:
    """Ended sessions may hold forms, and a sent form's messages may name a job that is deleted since."""
    call_command("clearsessions")
    SentForm.objects.filter(sent_at__lt=timezone.now() - timedelta(days=1)).delete()
    rate_limits.delete_expired()
    # allauth's counts have IP addresses in their keys, and Django's cache drops no expired row until it is full.
    with connection.cursor() as cursor:
        now = connection.ops.adapt_datetimefield_value(timezone.now())
        cursor.execute("DELETE FROM rate_limits WHERE expires < %s", [now])


@shared_task
def clear_temporary_files() -> None:
    """Remove what a killed process left on this machine."""
    for path in settings.FILE_UPLOAD_TEMP_DIR.iterdir():
        with suppress(FileNotFoundError):
            if path.is_file() and path.stat().st_mtime < time.time() - OUTAGE_GRACE.total_seconds():
                path.unlink()

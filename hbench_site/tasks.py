from datetime import timedelta

from celery import shared_task
from django.core.management import call_command
from django.utils import timezone

from hbench_site.models import SentForm


@shared_task
def clear_sessions() -> None:
    """Ended sessions may hold forms, and a sent form's messages may name a job that is deleted since."""
    call_command("clearsessions")
    SentForm.objects.filter(sent_at__lt=timezone.now() - timedelta(days=1)).delete()

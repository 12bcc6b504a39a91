"""Hourly limits for each account, or for each visitor's address."""

import hashlib
import math
import threading
import time
from datetime import timedelta

from django.conf import settings
from django.core.cache import caches
from django.db import transaction
from django.http import HttpRequest
from django.utils import timezone
from rest_framework.exceptions import Throttled
from rest_framework.throttling import BaseThrottle

from boards.models import RateLimit

HOUR = 3600
# Which board? promises to store nothing, so each web process counts it in memory.
COUNTED_IN_PROCESS = "identifications"
_process_lock = threading.Lock()


def check_rate_limit(request: HttpRequest, scope: str) -> None:
    """Count the request, or raise Throttled, which pages and the API turn into 429 with Retry-After."""
    address = str(BaseThrottle().get_ident(request))  # type: ignore[arg-type]
    key = f"{scope}:{request.user.pk or hashlib.sha256(address.encode()).hexdigest()}"
    if scope == COUNTED_IN_PROCESS:
        with _process_lock:
            caches["process"].set(key, _add_request(caches["process"].get(key, []), scope), HOUR)
        return
    # DRF's throttles miscount simultaneous requests. Locking this one row holds up no other account.
    with transaction.atomic():
        row, _ = RateLimit.objects.select_for_update().get_or_create(key=key)
        row.times = _add_request(row.times, scope)
        row.save()


def spend(request: HttpRequest, scope: str, amount: int) -> None:
    """For a limit too high to keep each request's time: an account's total starts afresh after an hour."""
    now, limit = time.time(), settings.HOURLY_LIMITS[scope]
    with transaction.atomic():
        row, _ = RateLimit.objects.select_for_update().get_or_create(key=f"{scope}:{request.user.pk}")
        since, spent = row.times if row.times and row.times[0] > now - HOUR else (now, 0)
        if spent + amount > limit:
            wait = math.ceil(since + HOUR - now)
            raise Throttled(wait, f"You have reached this site's limit of {limit:,} {scope} an hour.")
        row.times = [since, spent + amount]
        row.save()


def _add_request(times: list[float], scope: str) -> list[float]:
    now, limit = time.time(), settings.HOURLY_LIMITS[scope]
    recent = [each for each in times if each > now - HOUR]
    if len(recent) >= limit:
        wait = math.ceil(recent[-limit] + HOUR - now)
        raise Throttled(wait, f"You have reached this site's limit of {limit:,} {scope} an hour.")
    return [*recent, now]


def delete_expired() -> None:
    RateLimit.objects.filter(updated_at__lt=timezone.now() - timedelta(seconds=HOUR)).delete()

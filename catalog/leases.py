"""Background work updates `alive_at` as a heartbeat, so that it is restarted only if its process has died."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import Error, connection
from django.db.models import Q, QuerySet
from django.utils import timezone


def lease_expired() -> Q:
    return Q(alive_at__lt=timezone.now() - timedelta(seconds=settings.TASK_LEASE_SECONDS))


@contextmanager
def kept_alive(row: QuerySet[Any]) -> Iterator[None]:
    done = threading.Event()

    def beat() -> None:
        while not done.wait(settings.TASK_LEASE_SECONDS / 4):
            with suppress(Error):
                row.update(alive_at=timezone.now())
            connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        done.set()

"""How often one account, or one visitor's address, may do a thing. The counts are in the database's cache table."""

import hashlib
import math
import threading
from typing import Any

from django.conf import settings
from django.core.cache import caches
from django.http import HttpRequest
from rest_framework.exceptions import Throttled
from rest_framework.throttling import SimpleRateThrottle

from catalog.changes import exclusive_write

# Identifying a lock is promised to store nothing.
COUNTED_IN_PROCESS = "identifications"
_turn = threading.Lock()


class _Hourly(SimpleRateThrottle):
    def __init__(self, scope: str) -> None:
        self.scope, self.rate = scope, f"{settings.HOURLY_LIMITS[scope]}/hour"
        self.cache = caches["process" if scope == COUNTED_IN_PROCESS else "default"]
        super().__init__()

    def get_cache_key(self, request: Any, view: Any) -> str:
        who = request.user.pk or hashlib.sha256(str(self.get_ident(request)).encode()).hexdigest()
        return f"{self.scope}:{who}"


def check_rate_limit(request: HttpRequest, scope: str) -> None:
    """Raises Throttled, which pages and the API answer with 429 and Retry-After."""
    throttle = _Hourly(scope)
    # The throttle reads its count and then writes it, so simultaneous requests must take turns.
    with _turn if scope == COUNTED_IN_PROCESS else exclusive_write():
        is_allowed = throttle.allow_request(request, None)  # type: ignore[arg-type]
    if not is_allowed:
        limit = settings.HOURLY_LIMITS[scope]
        raise Throttled(
            math.ceil(throttle.wait() or 3600), f"You have reached this site's limit of {limit:,} {scope} an hour."
        )

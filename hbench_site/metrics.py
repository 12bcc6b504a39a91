"""A log line for each request, and Prometheus metrics."""

import logging
import os
import time
from collections.abc import Iterator

from django.conf import settings
from django.db.models import Count, Min, Sum
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from boards.models import Board, Report, Upload
from hbench_site.middleware import View

logger = logging.getLogger(__name__)
REQUESTS = Histogram(
    "hbench_request_seconds", "Time to respond.", ["route", "status"], buckets=(0.01, 0.03, 0.1, 0.3, 1, 3, 10, 60)
)


def observe_requests(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        started = time.perf_counter()
        response = get_response(request)
        seconds, status = time.perf_counter() - started, response.status_code
        route = request.resolver_match.view_name if request.resolver_match else ""
        REQUESTS.labels(route, status).observe(seconds)
        # The links of confirmations and resets hold their keys.
        path = "/accounts/" if request.path.startswith("/accounts/") else request.path
        fields = {"method": request.method, "path": path, "route": route, "status": status}
        logger.info("request", extra=fields | {"seconds": round(seconds, 4)})
        return response

    return middleware


class Stored(Collector):
    """Read from the database, so that every web process reports the same."""

    def collect(self) -> Iterator[Metric]:
        counts = dict(Upload.objects.without_drafts().values_list("state").annotate(Count("pk")))
        uploads = GaugeMetricFamily("hbench_uploads", "Uploads by state.", labels=["state"])
        for state in Upload.State.values:
            uploads.add_metric([state], counts.get(state, 0))
        yield uploads
        oldest = Upload.objects.filter(state__in=Upload.UNFINISHED).aggregate(at=Min("created_at"))["at"]
        waited = (timezone.now() - oldest).total_seconds() if oldest else 0
        yield GaugeMetricFamily("hbench_oldest_waiting_upload_seconds", "Age of the oldest unfinished upload.", waited)
        yield GaugeMetricFamily(
            "hbench_entries", "Public entries.", Board.objects.aggregate(n=Sum("n_entries"))["n"] or 0
        )
        yield GaugeMetricFamily("hbench_open_reports", "Reports in the queue.", Report.objects.queued().count())


@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    token = settings.METRICS_TOKEN
    if token and not constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {token}"):
        return HttpResponse(status=401, headers={"WWW-Authenticate": "Bearer"})
    registry = CollectorRegistry()
    registry.register(Stored())
    # `serve` sets it, so that any of its processes can report for all.
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(REQUESTS)
    return HttpResponse(generate_latest(registry), CONTENT_TYPE_LATEST)

"""Health probes for load balancers and deployments."""

import logging
from collections.abc import Callable

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache

from catalog.models import CatalogState
from hbench_site.background import can_run_tasks
from hbench_site.celery import app

logger = logging.getLogger(__name__)


def database() -> bool:
    return CatalogState.objects.exists()


def migrations() -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


def storage() -> bool:
    if settings.S3_BUCKET:
        default_storage.listdir("none")
    return True


def broker() -> bool:
    with app.connection_for_write() as link:
        return bool(link.ensure_connection(max_retries=0))


def workers() -> bool:
    if not can_run_tasks():
        raise RuntimeError("No worker responds, so no upload is read.")
    return True


def fault_of(check: Callable[[], bool]) -> str:
    try:
        return "" if check() else "Run `setup`."
    except Exception as error:
        return str(error) or type(error).__name__


@never_cache
def healthz(request: HttpRequest) -> HttpResponse:
    """200 if pages can be served, which needs only the database."""
    return _report(database)


@never_cache
def readyz(request: HttpRequest) -> HttpResponse:
    """200 if uploads can be accepted and read too."""
    return _report(database, migrations, storage, broker, workers)


def _report(*checks: Callable[[], bool]) -> HttpResponse:
    faults = {check.__name__: fault for check in checks if (fault := fault_of(check))}
    for name, fault in faults.items():
        logger.error("The check of the %s failed: %s", name, fault)
    found = {check.__name__: "failing" if check.__name__ in faults else "ok" for check in checks}
    return JsonResponse({"status": "failing" if faults else "ok", **found}, status=503 if faults else 200)

import os
from typing import Any

from celery import Celery, signals

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hbench_site.settings")
# NumPy would start a BLAS thread per core, each reserving memory, and the site needs none of them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
app = Celery("hbench_site", task_cls="hbench_site.background:SiteTask")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()


@signals.setup_logging.connect
def keep_the_sites_logging(**_: Any) -> None:
    """With a receiver here, Celery leaves logging as the settings have it."""


@signals.worker_init.connect
def warm_up(**_: Any) -> None:
    from hbench_site import preload  # noqa: F401


@signals.worker_process_init.connect
def yield_to_pages(**_: Any) -> None:
    os.nice(15)

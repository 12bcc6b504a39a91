"""Where Celery tasks run when `serve` has no broker.

An eager task would hold up the request that sent it and slow every other one. So the server runs each in a
process of its own, at a low priority, and does the periodic tasks itself.
"""

import logging
import multiprocessing
import multiprocessing.forkserver
import queue
import threading
import time
from typing import Any

from celery import Task, current_app
from django.conf import settings
from django.db import connections

from hbench_site.celery import yield_to_pages

logger = logging.getLogger(__name__)

Call = tuple[str, tuple[Any, ...]]
_waiting: queue.SimpleQueue[Call] = queue.SimpleQueue()
_pending: set[Call] = set()
_started = threading.Event()


class SiteTask(Task):  # type: ignore[type-arg]
    def apply_async(self, args: Any = None, *rest: Any, **options: Any) -> Any:
        if not _started.is_set():
            return super().apply_async(args, *rest, **options)
        call = (self.name, tuple(args or ()))
        if call not in _pending:
            _pending.add(call)
            _waiting.put(call)
        return None


def start(n_processes: int) -> None:
    multiprocessing.set_forkserver_preload(["hbench_site.preload"])
    multiprocessing.forkserver.ensure_running()
    _started.set()
    for _ in range(n_processes):
        threading.Thread(target=_run_waiting_tasks, daemon=True).start()
    for entry in settings.CELERY_BEAT_SCHEDULE.values():
        threading.Thread(target=_repeat, args=(entry["task"], entry["schedule"]), daemon=True).start()


def _run_waiting_tasks() -> None:
    while True:
        call = _waiting.get()
        try:
            process = multiprocessing.get_context("forkserver").Process(target=_run, args=call, daemon=True)
            process.start()
            process.join()
        except (OSError, EOFError):
            logger.exception("Could not start %s", call[0])
        _pending.discard(call)


def _run(name: str, args: tuple[Any, ...]) -> None:
    yield_to_pages()
    current_app.tasks[name].apply(args)
    connections.close_all()


def _repeat(name: str, seconds: float) -> None:
    while True:
        current_app.tasks[name].apply(throw=False)
        connections.close_all()
        time.sleep(seconds)

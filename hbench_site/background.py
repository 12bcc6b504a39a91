"""Runs Celery tasks in child processes when `serve` has no broker, and schedules the periodic ones.

Django 5.2 has no task runner, and Celery's eager mode would run a task inside the request that sent it.
ProcessPoolExecutor cannot serve either: its processes outlive a killed server, and are not replaced when they grow.
"""

import logging
import multiprocessing
import os
import queue
import resource
import sys
import threading
import time
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any

from celery import Task, current_app
from django.conf import settings
from django.db import close_old_connections, connections

from hbench_site.celery import yield_to_pages

logger = logging.getLogger(__name__)
# macOS counts it in bytes, and Linux in KiB.
LARGEST_PROCESS = 400 * (2**20 if sys.platform == "darwin" else 2**10)
# Seconds that a probe waits for a process to start, or for a worker to respond.
PATIENCE = 5

Call = tuple[str, tuple[Any, ...]]
_waiting: queue.SimpleQueue[Call] = queue.SimpleQueue()
_pending: set[Call] = set()
_started, _process_is_up = threading.Event(), threading.Event()


class SiteTask(Task):  # type: ignore[type-arg]
    """Goes to the child processes once `start` has run, and to Celery otherwise."""

    def apply_async(self, args: Any = None, *rest: Any, **options: Any) -> Any:
        if not _started.is_set():
            return super().apply_async(args, *rest, **options)
        call = (self.name, tuple(args or ()))
        if call not in _pending:
            _pending.add(call)
            _waiting.put(call)
        return None


def start(n_processes: int) -> None:
    # The fork server does not get this process's sys.path, and would look for the site in the current folder.
    os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)
    multiprocessing.set_forkserver_preload(["hbench_site.preload"])
    current_app.loader.import_default_modules()
    _started.set()
    for _ in range(n_processes):
        threading.Thread(target=_run_waiting_tasks, daemon=True).start()
    for entry in settings.CELERY_BEAT_SCHEDULE.values():
        threading.Thread(target=_repeat, args=(entry["task"], entry["schedule"]), daemon=True).start()


def can_run_tasks() -> bool:
    if _started.is_set():
        return _process_is_up.wait(PATIENCE)
    return settings.CELERY_TASK_ALWAYS_EAGER or bool(current_app.control.ping(timeout=PATIENCE, limit=1))


def _run_waiting_tasks() -> None:
    """Feed one child process, and replace it when it dies or grows large. A lost task is retried by its lease."""
    context = multiprocessing.get_context("forkserver")
    while True:
        (ours, theirs), has_started = context.Pipe(), False
        try:
            with theirs:
                context.Process(target=_serve, args=(theirs,), daemon=True).start()
            while ours.recv():
                has_started = True
                _process_is_up.set()
                call = _waiting.get()
                try:
                    ours.send(call)
                except OSError:
                    _waiting.put(call)
                    raise
                try:
                    ours.recv()
                finally:
                    _pending.discard(call)
        except (OSError, EOFError):
            logger.warning("A task's process has stopped")
            time.sleep(1)
        if not has_started:
            _process_is_up.clear()
        ours.close()


def _serve(server: Connection) -> None:
    """The child's loop. It sends True to ask for a task, None when that is done, and False when it is too large."""
    # The fork server ignores an import that fails.
    import_module("hbench_site.preload")
    yield_to_pages()
    with suppress(EOFError, BrokenPipeError):
        while resource.getrusage(resource.RUSAGE_SELF).ru_maxrss < LARGEST_PROCESS:
            server.send(True)
            name, args = server.recv()
            close_old_connections()
            current_app.tasks[name].apply(args)
            server.send(None)
        server.send(False)


def _repeat(name: str, seconds: float) -> None:
    while True:
        current_app.tasks[name].apply(throw=False)
        connections.close_all()
        time.sleep(seconds)

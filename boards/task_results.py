"""An entry's trials, a page of tasks at a time."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.core.paginator import Page, Paginator

from boards.models import Entry, EntryDetail
from boards.scoring import TaskResult


@dataclass(frozen=True)
class TaskRow:
    name: str
    result: TaskResult
    trials: list[Any]

    @property
    def tally(self) -> str:
        return f"{self.result.passes}/{self.result.attempts}"

    @property
    def errors(self) -> str:
        return ", ".join(sorted({trial.error for trial in self.trials if trial.error}))


def task_page(entry: Entry, number: str | None) -> "Page[Any]":
    results = EntryDetail.objects.values_list("results", flat=True).get(entry=entry)
    page: Page[Any] = Paginator(sorted(results), settings.PAGE_SIZE).get_page(number)
    trials = defaultdict(list)
    found = entry.trials.filter(task__in=page.object_list).order_by("pk")
    for trial in found.values_list("task", "key", "graded", "reward", "error", "has_result", named=True):
        trials[trial.task].append(trial)
    page.object_list = [TaskRow(name, TaskResult(*results[name]), trials[name]) for name in page.object_list]
    return page

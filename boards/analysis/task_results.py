"""Entries' trials, a page of tasks at a time."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.conf import settings
from django.core.paginator import Page, Paginator
from django.db.models import F

from boards import scoring
from boards.models import Entry, TaskScores, Trial

FIELDS = ("entry_id", "task", "key", "graded", "reward", "error", "has_result", "is_voided", "signals", "is_cleared")
OF_A_POOL = ("is_set_aside", "entry__pooled_in", "entry__job__name")


@dataclass(frozen=True)
class TaskRow:
    """One entry's attempts at one task."""

    name: str
    trials: list[Any]
    set_aside: list[Any] = field(default_factory=list)

    @property
    def mean(self) -> float:
        return scoring.mean([trial.reward or 0 for trial in self.trials])

    @property
    def passes(self) -> int:
        return sum((trial.reward or 0) >= 1 for trial in self.trials)

    @property
    def tally(self) -> str:
        return f"{self.passes}/{len(self.trials)}"

    @property
    def pass_at_k(self) -> list[tuple[str, float]]:
        chances = scoring.pass_at_k([scoring.TaskResult(0, self.passes, len(self.trials))])
        return list(chances.items())[:5]

    @property
    def errors(self) -> str:
        return ", ".join(sorted({trial.error for trial in self.trials if trial.error}))


def task_rows(entries: Sequence[Entry], tasks: Iterable[str]) -> dict[tuple[int, str], TaskRow]:
    """By entry id and task name."""
    trials = defaultdict(list)
    set_aside: defaultdict[tuple[int, str], list[Any]] = defaultdict(list)
    found = Trial.objects.filter(task__in=tasks)
    own = found.filter(entry__in=[entry for entry in entries if not entry.pool]).order_by("pk")
    for trial in own.values_list(*FIELDS, named=True):
        trials[trial.entry_id, trial.task].append(trial)
    pooled = found.filter(entry__pooled_in__in=[entry for entry in entries if entry.pool])
    for trial in pooled.order_by(F("start_time").asc(nulls_last=True), "pk").values_list(
        *FIELDS, *OF_A_POOL, named=True
    ):
        (set_aside if trial.is_set_aside else trials)[trial.entry__pooled_in, trial.task].append(trial)
    return {key: TaskRow(key[1], each, set_aside[key]) for key, each in trials.items()}


def task_page(entry: Entry, number: str | None) -> "Page[Any]":
    names = TaskScores.objects.values_list("names", flat=True).get(entry=entry)
    page: Page[Any] = Paginator(names, settings.PAGE_SIZE).get_page(number)
    page.object_list = sorted(task_rows([entry], page.object_list).values(), key=lambda row: row.name)
    return page

"""Every public trial of a known dataset, once. Only one batch of them is in memory at a time."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from django.db.models import F, Q

from boards.leaderboard.rows import path_to
from boards.models import Board, Entry, Trial
from catalog.changes import current_catalog

BATCH = 500
COLUMNS = (
    *("entry", "board", "standing", "agent", "agent_version", "model", "variant", "uploader", "example", "job"),
    *("trial", "task", "digest", "reward", "error", "input_tokens", "cache_tokens", "output_tokens", "cost_usd"),
    *("estimated_cost_usd", "n_steps", "seconds", "signals", "flagged", "voided", "set_aside", "url"),
)
_FIGURES = COLUMNS[COLUMNS.index("reward") : COLUMNS.index("signals")]
_READ = (
    *("pk", "entry_id", "attempt", "key", "name", "task", "signals", "is_suspect", "is_cleared", "is_voided"),
    *("as_task", "is_set_aside", *_FIGURES),
)


def public_trials(dataset_key: str, origin: str) -> Iterator[list[tuple[Any, ...]]]:
    """Batches of rows. A trial comes under the entry that stands for it on a board: the pooled one, if there is one."""
    entries = Entry.objects.filter(board__in=Board.objects.filter(dataset_key=dataset_key))
    parts, ids = _Parts(dataset_key), list(entries.results().order_by("pk").values_list("pk", flat=True))
    for start in range(0, len(ids), BATCH):
        for entry in Entry.objects.results().filter(pk__in=ids[start : start + BATCH]).for_display().order_by("pk"):
            about = (entry.pk, entry.board.slug, entry.standing, entry.agent, entry.agent_version, entry.model)
            more = (entry.variant, entry.owner.username, entry.latest_job.is_example)
            trials = Trial.objects.held_by(entry.pk).annotate(
                as_task=F("links__task"), is_set_aside=F("links__is_set_aside")
            )
            trials = trials.filter(entry__in=entry.parts.public().values("pk")).order_by("links__trial")
            found = trials.values_list(*_READ, named=True).iterator(BATCH)
            while batch := list(islice(found, BATCH)):
                yield [(*about, *more, *parts.cells(trial, origin)) for trial in parts.without_copies(batch)]


class _Parts:
    """The public jobs' own entries that have trials on the dataset, or carry some to it from an older version."""

    def __init__(self, dataset_key: str) -> None:
        releases = {(each.slug, it.ref): it.digests for each in current_catalog() for it in each.releases}
        here = Entry.objects.public().filter(board__dataset_key=dataset_key)
        parts = Entry.objects.public().filter(Q(pk__in=here) | Q(pk__in=here.values("carried"))).exclude(job=None)
        fields = ("pk", "board__dataset_key", "task_counts", "release", "job__public_id")
        self._turns, self._jobs = {}, {}
        for pk, key, counts, release, job_id in parts.values_list(*fields).iterator():
            # As in a task's totals, the oldest holder of a trial has it, unless its trials may not be its own.
            self._turns[pk] = (key != dataset_key, counts is None, pk)
            self._jobs[pk] = job_id, releases.get((key, release), {})

    def without_copies(self, trials: list[Any]) -> list[Any]:
        copies = Trial.objects.filter(attempt__in={trial.attempt for trial in trials} - {None})
        held = [row for row in copies.values_list("entry", "pk", "attempt") if row[0] in self._turns]
        held.sort(key=lambda row: (self._turns[row[0]], row[1]), reverse=True)
        first = {attempt: pk for _, pk, attempt in held}
        return [each for each in trials if each.entry_id in self._jobs and first.get(each.attempt, each.pk) == each.pk]

    def cells(self, trial: Any, origin: str) -> tuple[Any, ...]:
        job_id, digests = self._jobs[trial.entry_id]
        signals = " ".join(dict.fromkeys(signal["code"] for signal in trial.signals or ()))
        is_flagged = trial.is_suspect and (trial.reward or 0) > 0 and not trial.is_cleared
        return (
            *(job_id, trial.name, trial.as_task, digests.get(trial.task), *trial[-len(_FIGURES) :], signals),
            *(is_flagged, trial.is_voided, trial.is_set_aside),
            f"{origin}{path_to('entry', trial.entry_id)}trials/{trial.key}/",
        )

"""Takes a snapshot of a board, or finds the one that it already has."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from boards.jobfiles.refusals import Refusal
from boards.jobfiles.values import fingerprint, sha256_of
from boards.leaderboard.catching_up import catch_up
from boards.leaderboard.rows import WHOLE_ROWS, Rows
from boards.models import Board, Entry, FrozenEntry, FrozenTasks, Snapshot, TaskScores, Trial
from boards.snapshots.names import marks_of
from catalog.changes import current_catalog, exclusive_write
from catalog.identity import hash_lines

FIGURES = (
    *("score", "interval", "fixed_score", "drawn_score", "pass_at_k", "attempts", "n_trials", "n_ungraded", "n_errors"),
    *("mean_steps", "cost_per_trial", "cost_is_estimated", "n_in_cost", "audit", "n_missing_evidence", "n_voided"),
    *("unvoided_score", "n_jobs", "n_runs", "n_unpublished_runs", "dataset_digest", "mean_seconds"),
    "has_warning",
)


def batch_size(n_tasks: int) -> int:
    """As many entries as have a few megabytes of results."""
    return max(1, min(500, 200_000 // n_tasks))


def take_snapshot(board: Board) -> tuple[Snapshot, bool]:
    """Also whether it is new. Under the write lock, all its figures are of one moment. Raises Refusal."""
    with exclusive_write():
        board.refresh_from_db()
        if not board.n_ranked:
            raise Refusal("nothing-ranked", "No entry holds a rank on this board, so there is nothing to cite yet.")
        if board.refresh_id:
            catch_up(board)
        ids = list(board.entries.ranking().best_first().values_list("pk", flat=True))
        ranking: list[tuple[int, int | None, bool]] = []
        digests, size = set[str](), batch_size(board.n_tasks)
        for start in range(0, len(ids), size):
            entries = list(Rows(board, WHOLE_ROWS.filter(pk__in=ids[start : start + size])))
            ranking += [(pk, it.rank, it.ties_leader) for pk, it in zip(_freeze(board, entries), entries, strict=True)]
            digests.update(entry.dataset_digest for entry in entries)
        values = {"board_key": board.key, "dataset_key": board.dataset_key, "title": board.label * board.is_known}
        values |= {"digest": digests.pop() if len(digests) == 1 else _digest_of_all(board), "task_set": board.task_set}
        figures = {"n_tasks": board.n_tasks, "n_entries": len(ranking), "ranking": ranking}
        return Snapshot.objects.get_or_create(fingerprint=fingerprint([values, figures]), defaults=values | figures)


def _digest_of_all(board: Board) -> str:
    """For entries of several releases or draws: the same hash, over every digest that the catalog has for them."""
    digests = next(dataset.digests for dataset in current_catalog() if dataset.slug == board.dataset_key)
    names = digests if board.is_quick else board.tasks.names
    return "sha256:" + hash_lines({digest for name in names for digest in digests.get(name, ())})


def _freeze(board: Board, entries: Sequence[Entry]) -> list[int]:
    """The id of each one's `FrozenEntry`."""
    parts, voided = _parts_of(entries), defaultdict(list)
    with_voids = Entry.objects.filter(pk__in=[pk for each in parts.values() for pk, _ in each], n_voided__gt=0)
    for pk, key in Trial.objects.filter(entry__in=list(with_voids), is_voided=True).values_list("entry", "key"):
        voided[pk].append(key)
    scores = TaskScores.objects.filter(pk__in=parts).values_list("pk", "tasks_key", "columns")
    results = {pk: (key, bytes(columns)) for pk, key, columns in scores}

    wanted: dict[str, tuple[dict[str, Any], bytes]] = {}
    for entry in entries:
        (tasks_key, columns), own = results[entry.pk], parts[entry.pk]
        figures = {name: getattr(entry, name) for name in FIGURES}
        figures |= {"witnessed": entry.is_witnessed, "example": entry.latest_job.is_example}
        figures |= {"other_model": entry.has_other_model}
        figures |= {"started_at": f"{entry.started_at:%Y-%m-%dT%H:%M:%SZ}"}
        values = {"entry_id": entry.pk, "parts": own, "marks": marks_of(entry), "figures": figures}
        values |= {"voided": sorted(key for pk, _ in own for key in voided[pk]), "tasks_key": tasks_key}
        wanted[fingerprint([values, sha256_of([columns])])] = values, columns
    ids = dict(FrozenEntry.objects.filter(fingerprint__in=wanted).values_list("fingerprint", "pk"))
    new = (
        FrozenEntry(fingerprint=key, columns=zlib.compress(columns, 1), **values)
        for key, (values, columns) in wanted.items()
        if key not in ids
    )
    ids |= {each.fingerprint: each.pk for each in FrozenEntry.objects.bulk_create(new)}
    if board.is_known:
        lists = TaskScores.objects.task_lists({key: pk for pk, (key, _) in results.items()})
        names = [FrozenTasks(key=key, names=tasks.names) for key, tasks in lists.items()]
        FrozenTasks.objects.bulk_create(names, ignore_conflicts=True)
    return [ids[key] for key in wanted]


def _parts_of(entries: Sequence[Entry]) -> dict[int, list[tuple[int, int]]]:
    """As `Entry.parts`, for many at once."""
    parts = {entry.pk: [(entry.pk, entry.job_id)] if entry.job_id else [] for entry in entries}
    if pooled := [entry.pk for entry in entries if not entry.job_id]:
        for link in ("carried_into", "pooled_in"):
            found = Entry.objects.filter(**{f"{link}__in": pooled}).order_by("pk")
            for holder, pk, job_id in found.values_list(link, "pk", "job"):
                parts[holder].append((pk, job_id))
    return parts

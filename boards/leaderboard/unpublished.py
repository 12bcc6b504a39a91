"""Counts the runs that an account started with the plugin and did not publish. The caller holds `exclusive_write`."""

from collections.abc import Collection

from boards.jobfiles.values import fingerprint
from boards.models import Board, Entry, Job, PlannedEntry


def reported_key(name: str, version: str, registry: str) -> str:
    """It stays the same when the dataset becomes known, and whichever of its tasks are run."""
    return fingerprint([name, version, registry])


def count_unpublished(owner_id: int, run_keys: Collection[str]) -> None:
    entries = Entry.objects.filter(job__owner=owner_id, run_key__in=run_keys, is_witnessed=True)
    fields = ("pk", "board", "n_unpublished_runs", "job__public_id", "run_key", "board__dataset_key")
    if not (rows := list(entries.values_list(*fields, "dataset_name", "dataset_version", "detail__registry"))):
        return
    published = Job.objects.filter(state=Job.State.PUBLIC).values("public_id")
    planned = PlannedEntry.objects.filter(check_in__owner=owner_id, run_key__in=run_keys)
    jobs: dict[tuple[str, str], set[str]] = {}
    unpublished = planned.exclude(check_in__job_key__in=published)
    for job_id, run_key, *keys in unpublished.values_list(
        "check_in__job_key", "run_key", "dataset_key", "reported_key"
    ):
        for key in keys:
            jobs.setdefault((run_key, key), set()).add(job_id)
    boards = set()
    for pk, board, stored, job_id, run_key, dataset_key, *reported in rows:
        others = jobs.get((run_key, dataset_key), set()) | jobs.get((run_key, reported_key(*reported)), set())
        if (n := len(others - {job_id})) != stored:
            Entry.objects.filter(pk=pk).update(n_unpublished_runs=n)
            boards.add(board)
    Board.objects.filter(pk__in=boards).renew_versions()

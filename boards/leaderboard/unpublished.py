"""Counts the runs with the plugin that an owner or uploader did not publish. The caller holds `exclusive_write`."""

from collections import defaultdict
from collections.abc import Collection
from itertools import product

from django.db.models import Exists, OuterRef, Q

from boards.jobfiles.values import fingerprint
from boards.models import Binding, Board, CheckIn, Entry, Job, PlannedEntry
from boards.models.check_ins import binding
from boards.models.jobs import NO_END


def reported_key(name: str, version: str, registry: str) -> str:
    """It stays the same when the dataset becomes known, and whichever of its tasks are run."""
    return fingerprint([name, version, registry])


def count_unpublished(owners: Q, agents: Collection[str]) -> None:
    """An agent is the same if it is configured alike, or reports the same name."""
    entries = Entry.objects.filter(Q(run_key__in=agents) | Q(name_key__in=agents), owners, is_witnessed=True)
    fields = ("pk", "board", "n_unpublished_runs", "job__public_id", "run_key", "name_key", "board__dataset_key")
    if not (rows := list(entries.values_list(*fields, "dataset_name", "dataset_version", "detail__registry"))):
        return
    ends = {pk: {owner_id: NO_END} for pk, owner_id in entries.values_list("pk", "owner")}
    for path in ("job__entries", "job__entries__pooled_in"):
        bindings = Binding.objects.filter(**{f"{path}__in": entries}).order_by("until")
        for pk, owner_id, until in bindings.values_list(path, "owner", "until"):
            ends[pk][owner_id] = until
    public = Job.objects.filter(public_id=OuterRef("check_in__job_key"), owner=OuterRef("check_in__owner"))
    bound = set().union(*ends.values())
    moved = CheckIn.objects.filter(former_owners__in=bound).values("pk")
    runs = CheckIn.objects.filter(binding(bound) | Q(pk__in=moved))
    started = PlannedEntry.objects.filter(check_in__in=runs).exclude(name_key="")
    unpublished = started.exclude(Exists(public.filter(state=Job.State.PUBLIC)), check_in__is_in_its_job=True)
    jobs = defaultdict(set)
    for job_id, at, *keys in unpublished.values_list(
        *(
            "check_in__job_key",
            "check_in__registered_at",
            "check_in__owner",
            "check_in__uploader",
            "check_in__former_owners",
        ),
        *("run_key", "name_key", "dataset_key", "reported_key"),
    ):
        for key in product(keys[:3], keys[3:5], keys[5:]):
            jobs[key].add((job_id, at.timestamp()))
    boards = set()
    for pk, board, stored, job_id, run_key, name_key, dataset_key, *reported in rows:
        wanted = product(ends[pk], (run_key, name_key), (dataset_key, reported_key(*reported)))
        others = {other for key in wanted for other, at in jobs[key] if at < ends[pk][key[0]]}
        if (n := len(others - {job_id})) != stored:
            Entry.objects.filter(pk=pk).update(n_unpublished_runs=n)
            boards.add(board)
    Board.objects.filter(pk__in=boards).renew_versions()

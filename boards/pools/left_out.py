"""The jobs whose attempts a pooled entry leaves out, as its page lists them."""

import math
import time
from collections import Counter
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from django.db.models import Min, Q

from boards.attempts.keys import job_key
from boards.attempts.lookups import LeftOut, attempts_outside, left_out_of
from boards.entries.carrying import carried_to, carried_trials
from boards.entries.counting import replaced
from boards.models import Binding, Entry, Job, Trial, bulk
from catalog.changes import current_catalog


class LeftOutJob(NamedTuple):
    # None once it is deleted, where only receipts came, or if it is another owner's and not public.
    job: Job | None
    is_public: bool
    # The job's, or else that of its run with the plugin.
    name: str
    started_at: datetime
    n_attempts: int
    unranks: bool


def jobs_left_out(entry: Entry) -> list[LeftOutJob]:
    """Those that unrank it first, and then the latest."""
    parts, catalog = list(entry.parts.as_parts().order_by("job", "pk")), current_catalog()
    carried = carried_to(entry.board.dataset_key, parts, catalog)
    if not (left_out := left_out_of(parts, catalog, carried) if len(parts) > len(carried) else []):
        return []
    unranking = set()
    if entry.n_jobs > 1 and any(found["code"] == "rerolled" for found in entry.findings):
        trials, counted = bulk.read_trials(parts), set(entry.counted_trials.values_list("pk", flat=True))
        held = [each for each in carried_trials(trials, carried) if each.id in counted]
        unranking = {each.job for each in replaced(left_out, trials, held)}
    return _by_job(parts, left_out, unranking)


def jobs_in_the_way(parts: Sequence[Entry], beside: Sequence[Entry], tasks: Collection[str]) -> list[LeftOutJob]:
    """Those that would unrank a pool of these parts if the further tasks were run into it now."""
    earliest = Trial.objects.filter(entry__in=parts).aggregate(start=Min("start_time"))["start"] or math.inf
    outside = attempts_outside(parts, current_catalog(), beside, tasks)
    jobs = {each.job for each in outside if each.task in tasks and each.start > earliest}
    # Once those are in the pool, their attempts could replace any that came before them.
    end = max((each.start for each in outside if each.job in jobs), default=0)
    later = [each for each in outside if earliest < each.start <= end]
    return _by_job(parts, later, {each.job for each in later}) if later else []


def _by_job(parts: Sequence[Entry], left_out: Sequence[LeftOut], unranking: Collection[str]) -> list[LeftOutJob]:
    starts, owner = {each.job: each.start for each in sorted(left_out, key=lambda each: -each.start)}, parts[0].owner
    bound = {owner.pk, *Binding.objects.filter(job__entries__in=parts).values_list("owner", flat=True)}
    theirs = Job.objects.filter(Q(owner__in=bound) | Q(pk__in=Binding.objects.filter(owner__in=bound).values("job")))
    public = set(theirs.public().values_list("pk", flat=True))
    listed = theirs.only("owner", "public_id", "name", "state", "pool")
    jobs = {job_key(job.public_id): job for job in listed if job.owner_id == owner.pk or job.pk in public}
    names = {job_key(key): name or key for key, name in owner.check_ins.values_list("job_key", "job_name")}
    rows = []
    for key, n in Counter(job for job, *_ in {(each.job, each.task, each.start) for each in left_out}).items():
        job, started_at = jobs.get(key), datetime.fromtimestamp(min(max(starts[key], 0), time.time()), UTC)
        name = job.name if job else names.get(key, "")
        rows.append(LeftOutJob(job, bool(job and job.pk in public), name, started_at, n, key in unranking))
    return sorted(rows, key=lambda row: (row.unranks, row.started_at), reverse=True)

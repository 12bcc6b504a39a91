"""Which pool a job may be put in."""

import itertools
from collections.abc import Sequence

from django.conf import settings
from django.db.models import Max, Sum
from django.utils.text import slugify

from boards.jobfiles.refusals import Refusal, too_large
from boards.models import Entry, Job, PoolRecord
from boards.models.jobs import LONGEST_POOL_NAME
from wording import count

MOST_SUGGESTED = 20


def recent_pools(owner_ids: Sequence[int]) -> list[str]:
    pooled = Job.objects.filter(owner__in=owner_ids).exclude(pool="")
    pools = pooled.values("pool").annotate(latest=Max("uploaded_at")).order_by("-latest")
    return [each["pool"] for each in pools[:MOST_SUGGESTED]]


def pool_name(given: str) -> str:
    """Raises Refusal."""
    name = " ".join(given.split())
    if len(name) > LONGEST_POOL_NAME or not name.isprintable():
        raise Refusal("invalid", f"A pool's name must be printable text of at most {LONGEST_POOL_NAME} characters.")
    return name


def check_room(pool: str, jobs: Sequence[Job], n_trials: int) -> None:
    """A change to a pool reads its trials under the write lock, so it may hold no more of them than one job."""
    if not pool:
        return
    entries = Entry.objects.filter(owner=jobs[0].owner_id, job__pool=pool)
    others = entries.exclude(job__in=[job.pk for job in jobs if job.pk]).aggregate(n=Sum("n_trials", default=0))
    if others["n"] + n_trials > (limit := settings.JOB_LIMITS.trials):
        raise too_large("The pool", count(limit, "trial"), "give each agent and dataset a pool of its own")


def new_name(entry: Entry) -> str:
    taken = {*entry.latest_job.owner.jobs.values_list("pool", flat=True)}
    taken |= {*PoolRecord.objects.filter(owner=entry.latest_job.owner_id).values_list("pool", flat=True)}
    stem = slugify(f"{entry.agent} {entry.model.rpartition('/')[2]}")[:60] or "pool"
    return next(name for n in itertools.count(1) if (name := f"{stem}-{n}") not in taken)

"""Whose records bear on an entry: its owner's, and those of whoever uploaded its jobs or moved them."""

import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from django.db.models import Max, Q

from boards.models import Binding, Entry, Job
from boards.models.jobs import NO_END

if TYPE_CHECKING:
    from hbench_site.models import User


def records_for(parts: Sequence[Entry]) -> Q:
    """The attempts that bind a pool of these parts."""
    ends = Binding.objects.filter(job__in=[part.job_id for part in parts]).values_list("owner").annotate(Max("until"))
    others = (Q(owner=owner_id, shown_at__lt=until) for owner_id, until in ends)
    return Q(Q(owner=parts[-1].latest_job.owner_id), *others, _connector=Q.OR)


def may_bind(owner_id: int) -> Q:
    """The entries that this owner's record may bear on."""
    others = Binding.objects.filter(owner=owner_id).values_list("job__owner", flat=True).distinct()
    return Q(owner__in={owner_id, *others})


def settle_bindings(owner: "User") -> list[str]:
    """After members or jobs have come or gone. Returns the ids of the jobs that a member is bound to again."""
    bindings, people = Binding.objects.filter(job__owner=owner), owner.people
    bindings.filter(until=NO_END).exclude(owner__in=people).update(until=time.time())
    reopened = bindings.filter(owner__in=people).exclude(until=NO_END)
    job_ids = list(reopened.values_list("job__public_id", flat=True))
    reopened.update(until=NO_END)
    return job_ids


def bind(job: Job, owner_ids: Iterable[int | None], until: float = NO_END) -> None:
    """`until` is for those who have no access to it."""
    people = {person.pk for person in job.owner.people}
    for owner_id in filter(None, set(owner_ids) - {job.owner_id}):
        job.bindings.get_or_create(owner_id=owner_id, defaults={"until": NO_END if owner_id in people else until})

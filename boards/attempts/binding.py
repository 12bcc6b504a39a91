"""Whose records bear on an entry: its owner's, and those of whoever uploaded its jobs or moved them."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from django.db.models import Max, Q

from boards.models import Binding, Entry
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


def end_bindings(owner: "User") -> None:
    """After a member has left, or jobs have moved in."""
    Binding.objects.filter(job__owner=owner, until=NO_END).exclude(owner__in=owner.people).update(until=time.time())

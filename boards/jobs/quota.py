"""An owner's storage: its archives, the pack of each of its jobs, and its proposals' files."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from django.conf import settings
from django.db.models import Max, QuerySet, Sum

from boards.jobfiles.refusals import Refusal
from boards.models import Job, Proposal, Upload
from wording import size

if TYPE_CHECKING:
    from hbench_site.models import User


def payer_of(owner: "User") -> "User":
    """Whose quota it uses. Or anyone could have as much storage as they make teams."""
    return owner if owner.website else owner.creator or owner


def stored_bytes(*owner_ids: int) -> int:
    proposed: int = Proposal.objects.filter(owner__in=owner_ids).aggregate(n=Sum("size", default=0))["n"]
    return proposed + _size(Upload.objects.filter(owner__in=owner_ids), Job.objects.filter(owner__in=owner_ids))


def _size(uploads: QuerySet[Upload], jobs: QuerySet[Job]) -> int:
    archives = Upload.objects.kept() & uploads
    return int(archives.aggregate(n=Sum("size", default=0))["n"] + jobs.aggregate(n=Sum("pack_size", default=0))["n"])


def sharing_a_quota(owner: "User") -> list[int]:
    payer = payer_of(owner)
    return [payer.pk, *payer.created_teams.filter(website="").values_list("pk", flat=True)]


def check_quota(owner: "User", n_bytes: int) -> None:
    sharing = sharing_a_quota(owner)
    check_fit(len(sharing) > 1, stored_bytes(*sharing), n_bytes)


def check_move(jobs: QuerySet[Job], old: "User", new: "User") -> None:
    if payer_of(old) != payer_of(new) and (n_bytes := _size(Upload.objects.filter(job__in=jobs), jobs)):
        check_quota(new, n_bytes)


def pack_check(owner: "User") -> Callable[[int], None]:
    """For a pack as it is written. Its job is not known yet, so it may be about to replace the largest."""
    sharing = sharing_a_quota(owner)
    largest = Job.objects.filter(owner__in=sharing).aggregate(size=Max("pack_size"))["size"] or 0
    return partial(check_fit, len(sharing) > 1, stored_bytes(*sharing) - largest)


def check_fit(is_shared: bool, stored: int, n_bytes: int) -> None:
    if stored + n_bytes > settings.QUOTA_BYTES:
        raise Refusal(
            "quota-exceeded",
            f"This does not fit into your storage of {size(settings.QUOTA_BYTES)}, which holds each archive and "
            "a second copy of its files; delete a job on your bench, or leave out large artifacts."
            + " Until a maintainer verifies a team, it shares its creator's storage."
            * is_shared,
        )

"""An account's storage: its archives, and the pack of each of its jobs."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from django.conf import settings
from django.db.models import Max, Sum

from boards.jobfiles.refusals import Refusal
from boards.models import Upload
from wording import size

if TYPE_CHECKING:
    from hbench_site.models import User


def stored_bytes(owner: "User") -> int:
    archives = Upload.objects.filter(owner=owner).kept().aggregate(total=Sum("size"))["total"]
    return int(archives or 0) + int(owner.jobs.aggregate(total=Sum("pack_size"))["total"] or 0)


def check_quota(owner: "User", n_bytes: int) -> None:
    check_fit(stored_bytes(owner), n_bytes)


def pack_check(owner: "User") -> Callable[[int], None]:
    """For a pack as it is written. Its job is not known yet, so it may be about to replace the largest."""
    largest = owner.jobs.aggregate(size=Max("pack_size"))["size"] or 0
    return partial(check_fit, stored_bytes(owner) - largest)


def check_fit(stored: int, n_bytes: int) -> None:
    if stored + n_bytes > settings.QUOTA_BYTES:
        raise Refusal(
            "quota-exceeded",
            f"This job does not fit into your storage of {size(settings.QUOTA_BYTES)}, which holds each archive and "
            "a second copy of its files; delete a job on your bench, or leave out large artifacts.",
        )

"""The rules on who sees what that have no queryset of their own. The rest are the models' `visible_to`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from django.db.models import QuerySet

from boards.models import Decision, Job
from catalog.models import Dataset

if TYPE_CHECKING:
    from hbench_site.models import Viewer


def is_maintainer(user: "Viewer") -> bool:
    return user.is_authenticated and user.is_maintainer


def acts_for(user: "Viewer", owner_id: int | None) -> bool:
    """Whether the user is that owner, or a member of it."""
    return user.is_authenticated and owner_id in user.owner_ids


def datasets_visible_to(user: "Viewer") -> QuerySet[Dataset]:
    """Not a method of the catalog's queryset, since the catalog knows nothing of decisions."""
    return Dataset.objects.exclude(slug__in=[] if is_maintainer(user) else Decision.objects.hidden_datasets())


def without_hidden_versions(user: "Viewer", datasets: Iterable[Dataset]) -> None:
    """For display: each seems to follow nothing if its previous version is hidden from the user."""
    if newer := [dataset for dataset in datasets if dataset.follows_id]:
        visible = set(datasets_visible_to(user).values_list("pk", flat=True))
        for dataset in (each for each in newer if each.follows_id not in visible):
            dataset.follows = None


def may_see_originals(user: "Viewer", job: Job) -> bool:
    """The archive and binary files, in which no secret can be hidden. The user must be able to see the job."""
    return acts_for(user, job.owner_id) or (is_maintainer(user) and not job.is_draft)

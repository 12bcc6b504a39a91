from typing import TYPE_CHECKING

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest

from boards.access.lookups import find_dataset, signed_in
from boards.access.visibility import acts_for, is_maintainer
from boards.models import Decision
from catalog.models import Dataset, Edit

if TYPE_CHECKING:
    from hbench_site.models import User, Viewer


def may_curate(user: "Viewer", dataset: Dataset) -> bool:
    """The user must be able to see the dataset."""
    if is_maintainer(user):
        return True
    suspensions = Decision.objects.suspended_accounts().filter(account__in=[user.pk, dataset.curator_id])
    return bool(dataset.curator_id) and acts_for(user, dataset.curator_id) and not suspensions.exists()


def may_read(user: "Viewer", edit: Edit) -> bool:
    return is_maintainer(user) or not edit.is_hidden


def find_curated(request: HttpRequest, slug: str) -> Dataset:
    user = signed_in(request)
    is_hidden = Decision.objects.hidden_datasets().filter(dataset_key=slug).exists()
    if is_hidden and not user.is_maintainer and Dataset.objects.filter(slug=slug, curator__in=user.owner_ids).exists():
        raise PermissionDenied("A maintainer has hidden this dataset. It cannot be curated until it is restored.")
    dataset = find_dataset(request, slug)
    if may_curate(user, dataset):
        return dataset
    if acts_for(user, dataset.curator_id):
        raise PermissionDenied("A suspended account or team cannot curate.")
    raise PermissionDenied("Only the dataset's curator can change it.")


def teams_to_hand_to(user: "User", dataset: Dataset) -> "list[User]":
    """Only an account hands a dataset over. A team's goes elsewhere by a maintainer's decision."""
    if dataset.curator_id != user.pk:
        return []
    suspended = set(Decision.objects.suspended_accounts().values_list("account", flat=True))
    return [team for team in user.teams if team.pk not in suspended]

"""Which runs make a history."""

from typing import TYPE_CHECKING, Any

from django.db.models import Case, Count, F, Max, Q, QuerySet, When

from boards.access.visibility import acts_for
from boards.models import Entry
from boards.models.entry_queries import EntryQuerySet

if TYPE_CHECKING:
    from hbench_site.models import Viewer


def runs_like(entry: Entry, user: "Viewer") -> EntryQuerySet:
    """Its history, latest first. A pooled entry stands for its members, except for the entry's own pool."""
    whole = Q(pooled_in=None)
    if entry.pooled_in_id:
        whole = (whole & ~Q(pk=entry.pooled_in_id)) | Q(pooled_in=entry.pooled_in_id)
    return _alike(entry, user).filter(whole)


def earlier_jobs(entry: Entry, user: "Viewer") -> EntryQuerySet:
    """Jobs' own entries, latest first: another run may have come between two jobs of a pool."""
    return _alike(entry, user).filter(job__isnull=False, started_at__lt=entry.started_at).exclude(pooled_in=entry)


def _alike(entry: Entry, user: "Viewer") -> EntryQuerySet:
    # An unreviewed dataset is known by the digests of a job's tasks, so each selection of it has another key.
    dataset = Q(board__dataset_key=entry.board.dataset_key)
    if not entry.board.is_known:
        dataset = Q(board__dataset=None, dataset_name=entry.dataset_name)
    same = Q(owner=entry.owner_id, agent=entry.agent, model_key=entry.model_key, score__isnull=entry.score is None)
    runs = Entry.objects.filter(same, dataset)
    if not acts_for(user, entry.owner_id):
        # A maintainer may have opened one that is withdrawn.
        runs = runs.public() if entry.is_public else runs.public() | runs.filter(pk=entry.pk)
    return runs.for_display().latest_first()


def histories_of(agent: str, user: "Viewer") -> QuerySet[Entry, dict[str, Any]]:
    """Those of several runs, the user's own first and then the most recent. `entry` is the id of one of each."""
    own = user.owner_ids if user.is_authenticated else [0]
    runs = Entry.objects.public() | Entry.objects.filter(owner__in=own)
    dataset = Case(When(board__dataset=None, then=F("dataset_name")))
    groups = runs.filter(agent=agent, pooled_in=None, score__isnull=False)
    return (
        groups.values("owner", "model_key", "board__dataset", name=dataset)
        .annotate(n_runs=Count("pk"), entry=Max("pk"), latest=Max("started_at"))
        .filter(n_runs__gt=1)
        .order_by(Case(When(owner__in=own, then=0), default=1), "-latest", "-entry")
    )

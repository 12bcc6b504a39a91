"""Which entries are public, and which part of its board lists each."""

from typing import TYPE_CHECKING, Self

from django.db import models
from django.db.models import Q

from boards.models.jobs import Job
from boards.models.moderation import Decision
from boards.models.secret_links import SecretLink, keys_held_by

if TYPE_CHECKING:
    from boards.models.entries import Entry  # noqa: F401
    from hbench_site.models import Viewer


class Section(models.IntegerChoices):
    """The part of its board that lists an entry, in the page's order."""

    RANKING = 0
    HISTORY = 1
    BASELINE = 2
    UNRANKED = 3
    UNSCORED = 4
    POOLED = 5
    NOT_PUBLIC = 9


BEST_FIRST = ("section", "-score", "pk")
# Not as a range: SQLite would search the index by it even where one section is asked for too.
_PUBLIC = ~Q(section=Section.NOT_PUBLIC)


class EntryQuerySet(models.QuerySet["Entry"]):
    def publishable(self) -> Self:
        """The one rule for what is public. Ranking stores its result in `section`, which the other methods read."""
        return self.filter(Decision.objects.leave_public("latest_job__")).exclude(
            board__dataset_key__in=Decision.objects.hidden_datasets()
        )

    def public(self) -> Self:
        """What lists, counts and feeds show, whoever asks."""
        return self.filter(_PUBLIC)

    def visible_to(self, user: "Viewer") -> Self:
        """Owners also see their own entries, maintainers all but others' drafts, and a link's holder its draft."""
        seen = _PUBLIC
        if user.is_authenticated:
            seen = Q(owner__in=user.owner_ids) | (~Q(job__state=Job.State.DRAFT) if user.is_maintainer else _PUBLIC)
        if keys := keys_held_by(user):
            shared = SecretLink.objects.filter(~Decision.objects.hide("job__"), key__in=keys).values("job")
            seen |= Q(job__in=shared) & ~Q(board__dataset_key__in=Decision.objects.hidden_datasets())
        return self.filter(seen)

    def results(self) -> Self:
        """The public entries, without those that a pooled entry stands for."""
        return self.public().exclude(section=Section.POOLED)

    def ranking(self) -> Self:
        return self.filter(section=Section.RANKING)

    def ranked_runs(self) -> Self:
        """The ranking and the earlier runs of its entries."""
        return self.filter(section__lte=Section.HISTORY)

    def below_ranking(self) -> Self:
        return self.public().filter(section__gt=Section.HISTORY)

    def scored(self) -> Self:
        """The public entries that have a score."""
        return self.filter(section__lt=Section.UNSCORED)

    def best_first(self) -> Self:
        return self.order_by(*BEST_FIRST)

    def latest_first(self) -> Self:
        """The latest run is the one that started last."""
        return self.order_by("-started_at", "-latest_job__uploaded_at", "-pk")

    def between(self, start: int, stop: int) -> Self:
        """A slice that sorts ids alone. At thousands of entries, sorting whole rows takes several times as long."""
        return self.filter(pk__in=self.values("pk")[start:stop])

    def as_parts(self) -> Self:
        """With all that computing an entry from them reads."""
        return self.select_related("latest_job", "board", "detail").defer("board__facets")

    def for_display(self) -> Self:
        return self.select_related("latest_job", "owner", "board")

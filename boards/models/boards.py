from typing import TYPE_CHECKING, Self

from django.apps import apps
from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.urls import reverse
from django.utils import timezone

from boards.models.secret_links import keys_held_by
from boards.stats.paired import sign_p, threshold
from catalog.models import Dataset
from catalog.rules import Rules
from catalog.task_sets import Kind

if TYPE_CHECKING:
    from hbench_site.models import Viewer


class BoardQuerySet(models.QuerySet["Board"]):
    def public(self) -> Self:
        """Those with a public entry, and the empty ones that the catalog defines."""
        return self.filter(Q(n_entries__gt=0) | Q(is_predefined=True, is_hidden=False))

    def visible_to(self, user: "Viewer") -> Self:
        if not (user.is_authenticated or keys_held_by(user)):
            return self.public()
        entries = apps.get_model("boards", "Entry").objects.visible_to(user)
        others = self.filter(Exists(entries.filter(board=OuterRef("pk"))))
        return others | (
            self.filter(is_predefined=True) if user.is_authenticated and user.is_maintainer else self.public()
        )

    def listed(self) -> Self:
        """Those that pages offer unasked. A selection that one owner ran is mostly its debugging."""
        return self.public().exclude(kind=Kind.SELECTION, dataset__isnull=False, n_accounts__lt=2)

    def in_use(self) -> Self:
        """Without the empty quick and subset boards."""
        return self.filter(Q(n_entries__gt=0) | Q(kind=Kind.FULL))

    def featured(self) -> Self:
        return self.listed().filter(featured_order__isnull=False).order_by("featured_order", "pk")

    def matching(self, words: str) -> Self:
        boards = self
        for word in words.split()[:8]:
            boards = boards.filter(Q(label__icontains=word) | Q(slug__icontains=word) | Q(digest__icontains=word))
        return boards

    def in_listing_order(self) -> Self:
        return self.order_by(models.F("featured_order").asc(nulls_last=True), "-n_entries", "slug")

    def largest_first(self) -> Self:
        return self.order_by("-is_predefined", "-n_tasks", "slug")

    def renew_versions(self) -> None:
        self.update(updated_at=timezone.now())


class Board(models.Model):
    """One dataset and one task set. Without `dataset`, the dataset is unreviewed."""

    key = models.CharField(max_length=64, unique=True)
    slug = models.CharField(max_length=160, unique=True)
    dataset = models.ForeignKey(Dataset, models.SET_NULL, null=True, blank=True, related_name="boards")
    dataset_key = models.CharField(max_length=80, db_index=True)
    label = models.TextField()
    digest = models.CharField(max_length=71, blank=True, help_text="An unreviewed dataset's digest.")
    kind = models.CharField(max_length=10, choices=[(kind.value, kind.value) for kind in Kind])
    task_set = models.CharField(max_length=60)
    n_tasks = models.PositiveIntegerField()
    n_dataset_tasks = models.PositiveIntegerField(default=0, help_text="All that its known dataset has.")
    is_predefined = models.BooleanField(default=False, help_text="The catalog defines it, so it is listed while empty.")
    featured_order = models.PositiveSmallIntegerField(
        null=True, blank=True, help_text="Its place on the home page, lowest first. Leave empty to not feature it."
    )

    moved_to = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="moved_from")

    # Kept by `boards.leaderboard.ranking`, so that no page counts entries.
    n_entries = models.PositiveIntegerField(default=0)
    n_ranked = models.PositiveIntegerField(default=0)
    n_accounts = models.PositiveIntegerField(default=0, help_text="Those with a public entry on it, counted up to two.")
    n_leaders = models.PositiveIntegerField(default=0, help_text="The entries that share the highest score.")
    leader_ids = models.JSONField(default=list, blank=True, help_text="Those that the others are tested against.")
    n_ties = models.PositiveIntegerField(default=0, help_text="The others that cannot be told from a leader.")
    facets = models.JSONField(default=dict, blank=True, help_text="The commonest values of each filter.")
    refresh_id = models.UUIDField(null=True, blank=True, help_text="Set while its ranks and ties are out of date.")
    is_hidden = models.BooleanField(default=False)
    has_warning = models.BooleanField(default=False, help_text="A maintainer has put one on its dataset.")
    updated_at = models.DateTimeField(auto_now=True)

    objects = BoardQuerySet.as_manager()

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(featured_order__isnull=True) | Q(dataset__isnull=False),
                name="only_reviewed_boards_are_featured",
                violation_error_message="A board of an unreviewed dataset cannot be featured.",
            )
        ]

    def __str__(self) -> str:
        return self.label if self.kind == Kind.FULL else f"{self.label} · {self.task_set}"

    def get_absolute_url(self) -> str:
        return reverse("board", args=[self.slug])

    @property
    def task_path(self) -> str:
        """With `?name=`, a task's page."""
        return (
            reverse("dataset-task", args=[self.dataset_key])
            if self.is_known
            else reverse("board-task", args=[self.slug])
        )

    @property
    def full_label(self) -> str:
        """The dataset's label where there is only plain text."""
        return self.label if self.is_known else f"{self.label} {self.short_digest}, unreviewed dataset"

    @property
    def is_known(self) -> bool:
        return self.dataset_id is not None

    @property
    def rules(self) -> Rules:
        return self.dataset.rules if self.dataset else Rules()

    @property
    def is_quick(self) -> bool:
        return self.kind == Kind.QUICK

    @property
    def is_partial(self) -> bool:
        """Whether it has only some of a known dataset's tasks."""
        return self.is_known and self.kind != Kind.FULL

    @property
    def n_shared_tasks(self) -> int:
        """Each entry of a quick board draws half of its own."""
        return self.n_tasks // 2 if self.is_quick else self.n_tasks

    @property
    def can_test_a_lead(self) -> bool:
        """Whether an entry that won every task would be clearly ahead."""
        return sign_p(self.n_shared_tasks) < threshold(self.n_ranked)

    def is_tie(self, leader_p: float | None) -> bool:
        return leader_p is not None and leader_p >= threshold(self.n_ranked) and self.can_test_a_lead

    @property
    def shown_task_set(self) -> str:
        """In a list, where a selection's hash says nothing."""
        is_selection = self.is_known and self.kind == Kind.SELECTION
        return f"{self.n_tasks:,} of {self.n_dataset_tasks:,} tasks" if is_selection else self.task_set

    @property
    def is_featured(self) -> bool:
        return self.featured_order is not None

    @property
    def version(self) -> str:
        """Changes with its entries, notices, checklist review and other task sets, so they can be cached under it."""
        return f"{self.pk}-{self.updated_at.isoformat()}"

    @property
    def short_digest(self) -> str:
        return self.digest.removeprefix("sha256:")[:8]


class BoardTasks(models.Model):
    """A board's task names, kept apart because there can be thousands and few pages need them."""

    board = models.OneToOneField(Board, models.CASCADE, primary_key=True, related_name="tasks")
    names = models.JSONField()

    def __str__(self) -> str:
        return f"Tasks of {self.board}"

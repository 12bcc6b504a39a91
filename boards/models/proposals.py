import uuid
from typing import TYPE_CHECKING, Self

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from boards.jobfiles.values import fingerprint
from boards.models.boards import Board
from catalog.models import Dataset
from catalog.models.datasets import zero_to_one
from catalog.models.runs import Leased
from catalog.rules import Rules

if TYPE_CHECKING:
    from hbench_site.models import User

UP_TO_1000 = [MinValueValidator(1), MaxValueValidator(1000)]


class ProposalQuerySet(models.QuerySet["Proposal"]):
    def of(self, user: "User") -> Self:
        return self.filter(owner__in=user.owner_ids)

    def sent(self) -> Self:
        return self.exclude(state=Proposal.State.DRAFT)

    def visible_to(self, user: "User") -> Self:
        return self.of(user) | self.sent() if user.is_maintainer else self.of(user)

    def file_names(self) -> set[str]:
        return {name for names in self.values_list("file", "reading__file") for name in names if name}


class Proposal(models.Model):
    """A request to add a dataset to the catalog. Only its owner and, once it is sent, the maintainers read it."""

    class State(models.TextChoices):
        DRAFT = "draft", "draft"
        OPEN = "open", "waits for a maintainer"
        RETURNED = "returned", "back with its author"
        ADDED = "added", "added"
        DECLINED = "declined", "declined"

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="proposals")
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    board = models.ForeignKey(Board, models.SET_NULL, null=True, related_name="proposals")
    ref = models.CharField("name and version", max_length=500)
    source = models.CharField("address", max_length=1000, blank=True)
    file = models.CharField(max_length=100, blank=True, help_text="The attached file's name in storage.")
    filename = models.CharField(max_length=255, blank=True, help_text="The name that it was attached under.")
    file_size = models.PositiveBigIntegerField(default=0)
    size = models.PositiveBigIntegerField(default=0, help_text="Of the attached file and its reading's.")

    title = models.CharField(max_length=200, blank=True)
    description = models.TextField(max_length=4000, blank=True)
    licence = models.CharField(max_length=200, blank=True)
    follows = models.ForeignKey(Dataset, models.SET_NULL, null=True, blank=True, related_name="+")
    reward_range = models.JSONField(null=True, default=zero_to_one, help_text="Null where it is unbounded.")
    min_attempts = models.PositiveSmallIntegerField("fewest attempts", default=1, blank=True, validators=UP_TO_1000)
    trajectories_required = models.BooleanField(default=False)
    max_timeout_multiplier = models.FloatField(
        "largest timeout multiplier", default=1, blank=True, validators=UP_TO_1000
    )
    note = models.TextField(max_length=4000, blank=True)

    state = models.CharField(max_length=10, choices=State, default=State.DRAFT, db_index=True)
    answer = models.TextField(blank=True)
    dataset = models.ForeignKey(Dataset, models.SET_NULL, null=True, related_name="+", help_text="Once it is added.")
    created_at = models.DateTimeField(default=timezone.now)

    objects = ProposalQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.title or self.ref

    def get_absolute_url(self) -> str:
        return reverse("proposal", args=[self.pk])

    @property
    def rules(self) -> Rules:
        return Rules(self.min_attempts, self.trajectories_required, self.max_timeout_multiplier)

    @property
    def is_closed(self) -> bool:
        return self.state in (self.State.ADDED, self.State.DECLINED)

    @property
    def is_with_author(self) -> bool:
        return self.state in (self.State.DRAFT, self.State.RETURNED)

    @property
    def last_reading(self) -> "ProposalReading | None":
        return getattr(self, "reading", None)

    @property
    def is_read(self) -> bool:
        return bool(self.last_reading and self.last_reading.file)

    @property
    def version(self) -> str:
        """Changes with anything that a maintainer is shown and would approve."""
        words = [self.ref, self.source, self.file, self.title, self.description, self.licence, self.note]
        tasks = self.last_reading.file if self.last_reading else ""
        return fingerprint([*words, self.owner_id, self.follows_id, self.reward_range, self.rules, tasks])


class ProposalReading(Leased):
    """One reading of a proposal's tasks. It waits until it has a file or a fault, and another source replaces it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    proposal = models.OneToOneField(Proposal, models.CASCADE, related_name="reading")
    # Copies, so that a worker contacts only what the maintainer was shown.
    ref = models.CharField(max_length=500)
    source = models.CharField(max_length=1000, blank=True, help_text="Empty for the attached file.")
    n_done = models.PositiveIntegerField(default=0)
    n_tasks = models.PositiveIntegerField(default=0)
    fault = models.TextField(blank=True)
    file = models.CharField(max_length=100, blank=True, help_text="The name in storage of the pack of what was read.")
    contents_at = models.PositiveBigIntegerField(default=0)

    def __str__(self) -> str:
        return f"Reading of {self.ref}"

    @property
    def is_waiting(self) -> bool:
        return not (self.file or self.fault)

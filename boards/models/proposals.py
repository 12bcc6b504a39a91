from typing import Any

from django.conf import settings
from django.db import models
from django.db.models.functions import Concat
from django.urls import reverse
from django.utils import timezone

from boards.models.boards import Board
from catalog.models import Release


class ProposalQuerySet(models.QuerySet["Proposal"]):
    def with_dataset(self) -> "models.QuerySet[Any]":
        """Adds `known_as`: the title of the known dataset that has a release of the proposed name, if one has."""
        releases = Release.objects.alias(ref=Concat("name", models.Value("@"), "version"))
        titles = releases.filter(ref=models.OuterRef("ref")).values("dataset__title")
        return self.annotate(known_as=models.Subquery(titles[:1]))


class Proposal(models.Model):
    """A request to add an unreviewed dataset to the catalog. Only its author and the maintainers read it."""

    class State(models.TextChoices):
        OPEN = "open"
        ADDED = "added"
        DECLINED = "declined"

    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="proposals")
    board = models.ForeignKey(Board, models.SET_NULL, null=True, related_name="proposals")
    ref = models.CharField("Dataset", max_length=500, help_text="As name@version, the way jobs name it.")
    source = models.CharField(
        max_length=1000, help_text="Where its tasks are published: a JSON registry's URL, or oci://host/namespace."
    )
    note = models.TextField(max_length=4000, help_text="Who made it, what it measures, and any rules for its board.")
    state = models.CharField(max_length=10, choices=State, default=State.OPEN, db_index=True)
    answer = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    objects = ProposalQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.ref

    @property
    def import_url(self) -> str:
        return reverse("admin:catalog_catalogrun_add", query={"ref": self.ref, "source": self.source})

from functools import cached_property
from typing import TYPE_CHECKING, Self

from django.conf import settings
from django.db import models
from django.utils import timezone

from catalog import checklist
from catalog.models.datasets import Dataset

if TYPE_CHECKING:
    from hbench_site.models import Viewer


class AssessmentQuerySet(models.QuerySet["Assessment"]):
    def public(self) -> Self:
        return self.exclude(status=Assessment.Status.DRAFT)

    def visible_to(self, user: "Viewer") -> Self:
        return self if user.is_authenticated and user.is_maintainer else self.public()


class Assessment(models.Model):
    """One state of a dataset's checklist review. Every save adds a row, and the rows are its history."""

    class Status(models.TextChoices):
        SHIPPED = "shipped", "model-labelled draft"
        DRAFT = "draft", "draft, for maintainers only"
        CONFIRMED = "confirmed", "confirmed"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="assessments")
    status = models.CharField(max_length=10, choices=Status)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    labelled_by = models.TextField(blank=True, help_text="How the draft that it started from was made.")
    date = models.DateField(default=timezone.localdate)
    outcome_groups = models.JSONField(default=list)
    answers = models.JSONField(default=dict, help_text="By item: answer, reason and source.")

    objects = AssessmentQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Assessment of {self.dataset}"

    @cached_property
    def scores(self) -> checklist.Scores:
        return checklist.score({item: given["answer"] for item, given in self.answers.items()}, self.outcome_groups)

    @property
    def public_status(self) -> str:
        return "confirmed" if self.status == self.Status.CONFIRMED else "draft"

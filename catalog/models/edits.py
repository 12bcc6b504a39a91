from django.conf import settings
from django.db import models
from django.utils import timezone

from catalog.models.datasets import Dataset


class Edit(models.Model):
    """A line of a dataset's public history. `catalog.edits` writes it."""

    class Role(models.TextChoices):
        CURATOR = "curator"
        MAINTAINER = "maintainer"
        FILE = "file", "Loaded from a catalog file"
        SOURCE = "source", "Taken from its source"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="edits")
    role = models.CharField(max_length=10, choices=Role)
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    curator = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+", help_text="For whom it was made."
    )
    summary = models.TextField(help_text="Which parts it changed.")
    reason = models.TextField(blank=True)
    changes = models.JSONField(default=list, help_text="Each is a `Difference`.")
    first_changes = models.JSONField(default=list, help_text="So that a list need not load thousands.")
    n_changes = models.PositiveIntegerField(default=0)
    is_hidden = models.BooleanField(default=False, help_text="Only maintainers see its values.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Edit of {self.dataset}"

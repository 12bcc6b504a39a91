"""A board's figures at one moment. No row here holds an uploader's text, and none is ever changed."""

import secrets

from django.db import models
from django.urls import reverse
from django.utils import timezone


def new_id() -> str:
    return secrets.token_hex(8)


class Snapshot(models.Model):
    """It names its board and dataset by key, and so outlasts them."""

    # Not its fingerprint, against which a guess at a deleted name could be checked.
    id = models.CharField(primary_key=True, max_length=16, default=new_id)
    fingerprint = models.CharField(max_length=64, unique=True, help_text="Equal while its board is unchanged.")
    taken_at = models.DateTimeField(default=timezone.now)
    board_key = models.CharField(max_length=64, db_index=True)
    dataset_key = models.CharField(max_length=80)
    title = models.TextField(blank=True, help_text="The catalog's. Empty for an unreviewed dataset.")
    digest = models.CharField(max_length=71)
    task_set = models.CharField(max_length=60)
    n_tasks = models.PositiveIntegerField()
    n_entries = models.PositiveIntegerField()
    ranking = models.JSONField(help_text="Best first: a `FrozenEntry`'s id, its rank, and whether it ties the leader.")

    def __str__(self) -> str:
        return f"Snapshot {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("snapshot", args=[self.pk])

    @property
    def is_known(self) -> bool:
        return bool(self.title)


class FrozenEntry(models.Model):
    """An entry's figures. Snapshots share it while the entry stays the same, whatever its rank."""

    fingerprint = models.CharField(max_length=64, unique=True)
    entry_id = models.PositiveBigIntegerField()
    parts = models.JSONField(help_text="The id of each job's own entry that it was made of, and that job's.")
    voided = models.JSONField(help_text="The keys of their voided trials.")
    marks = models.JSONField(help_text="A short hash of each of its names, to tell whether that has changed.")
    figures = models.JSONField()
    tasks_key = models.CharField(max_length=32, help_text="As `TaskScores.tasks_key`.")
    columns = models.BinaryField(help_text="`TaskScores.columns`, compressed by zlib.")

    class Meta:
        verbose_name_plural = "frozen entries"

    def __str__(self) -> str:
        return f"Figures of entry {self.entry_id}"


class FrozenTasks(models.Model):
    """The catalog's names for a frozen entry's tasks. An unreviewed dataset's are read from its jobs."""

    key = models.CharField(primary_key=True, max_length=32)
    names = models.JSONField()

    class Meta:
        verbose_name_plural = "frozen tasks"

    def __str__(self) -> str:
        return f"Tasks {self.key}"

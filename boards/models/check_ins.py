import secrets
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Self

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from catalog.identity import hash_lines

# For this long an open draw counts against its account's limit.
LIFE_OF_A_DRAW = timedelta(days=7)


def binding(owner_ids: Collection[int | None]) -> models.Q:
    """The draws or check-ins of these owners, also those that they made for a team."""
    return models.Q(owner__in=owner_ids) | models.Q(uploader__in=owner_ids)


class DrawQuerySet(models.QuerySet["Draw"]):
    def of(self, owner_ids: Collection[int | None]) -> Self:
        """A team's check-in may have been given the draw that its uploader had."""
        given = CheckIn.objects.filter(binding(owner_ids), draw__isnull=False).values("draw")
        return self.filter(binding(owner_ids) | models.Q(pk__in=given))


class Draw(models.Model):
    """The 20 tasks of a quick run. An owner keeps one for an agent and model until it publishes a result."""

    # A draw outlives its account if its job has gone to another.
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="draws")
    uploader = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    dataset_key = models.CharField(max_length=80)
    agent = models.CharField(max_length=255)
    model = models.CharField(max_length=255, blank=True)
    fixed_tasks = models.JSONField(help_text="The dataset's fixed tasks at the time.")
    drawn_tasks = models.JSONField()
    job_name = models.CharField(max_length=120, unique=True, help_text="Ties a job that cannot check in to the draw.")
    is_open = models.BooleanField(default=True)
    created_at = models.DateTimeField(default=timezone.now)

    objects = DrawQuerySet.as_manager()

    def __str__(self) -> str:
        return self.job_name

    def get_absolute_url(self) -> str:
        return reverse("draw", args=[self.job_name])

    @property
    def expires_at(self) -> datetime:
        return self.created_at + LIFE_OF_A_DRAW

    @property
    def task_names(self) -> list[str]:
        return sorted([*self.fixed_tasks, *self.drawn_tasks])

    @property
    def digest(self) -> str:
        return f"sha256:{hash_lines(self.task_names)}"


class CheckIn(models.Model):
    """A job that was announced before it ran."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="check_ins")
    uploader = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    former_owners = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="former_check_ins")
    job_key = models.CharField("job id", max_length=64, unique=True)
    job_name = models.TextField(blank=True)
    nonce = models.CharField(max_length=64, unique=True, default=secrets.token_hex)
    announced = models.JSONField()
    draw = models.ForeignKey(Draw, models.SET_NULL, null=True, related_name="check_ins")
    registered_at = models.DateTimeField(default=timezone.now)

    # Of a run with the plugin.
    clock_offset = models.FloatField(
        null=True, help_text="Seconds by which the site's clock was ahead of the runner's."
    )
    is_late = models.BooleanField(default=False, help_text="A trial had started before the runner got its response.")
    n_planned = models.PositiveIntegerField(default=0)
    n_receipts = models.PositiveIntegerField(default=0)
    n_ended = models.PositiveIntegerField(default=0)
    n_passed = models.PositiveIntegerField(default=0)
    n_errors = models.PositiveIntegerField(default=0)
    heard_at = models.DateTimeField(null=True, help_text="When its latest receipt came.")
    is_in_its_job = models.BooleanField(default=False, help_text="Its owner's job of this id holds its trials.")

    def __str__(self) -> str:
        return self.job_name or self.job_key

    @property
    def bound_ids(self) -> list[int]:
        """Of those whom its receipts bind, the owner first."""
        return list(dict.fromkeys(filter(None, (self.owner_id, self.uploader_id))))


class PlannedEntry(models.Model):
    """An agent and a dataset of a run with the plugin."""

    check_in = models.ForeignKey(CheckIn, models.CASCADE, related_name="planned")
    run_key = models.CharField(max_length=64, db_index=True, help_text="As `Entry.run_key`.")
    dataset_key = models.CharField(max_length=80, help_text="As its board's at the time.")
    reported_key = models.CharField(max_length=64, help_text="Of the dataset's name, version and registry.")
    name_key = models.CharField(max_length=64, blank=True, help_text="As `Entry.name_key`. Empty until a trial starts.")
    setup_key = models.CharField(max_length=16, blank=True, help_text="As `Attempt.setup`.")
    changes = models.JSONField(null=True, help_text="As `Attempt.changes`.")

    def __str__(self) -> str:
        return f"Part of {self.check_in}"


class Receipt(models.Model):
    """That a trial has started or ended. It is never changed."""

    check_in = models.ForeignKey(CheckIn, models.CASCADE, related_name="receipts", db_index=False)
    trial_id = models.CharField(max_length=64)
    is_end = models.BooleanField()
    task = models.CharField(max_length=255)
    run_key = models.CharField(max_length=64, help_text="As `Entry.run_key`.")
    name_key = models.CharField(max_length=64, default="", help_text="As `Entry.name_key`, or else `run_key`.")
    reward = models.FloatField(null=True)
    error = models.CharField(max_length=100, blank=True)
    happened = models.FloatField(help_text="By the runner's clock, in seconds since 1970.")
    received = models.FloatField(help_text="By the site's.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["check_in", "trial_id", "is_end"], name="one_receipt_of_a_kind")]

    def __str__(self) -> str:
        return f"{'End' if self.is_end else 'Start'} of {self.trial_id}"

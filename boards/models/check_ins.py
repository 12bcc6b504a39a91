import secrets

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from catalog.identity import hash_lines


class Draw(models.Model):
    """The 20 tasks of a quick run. An account keeps one for an agent and model until it publishes a result."""

    # A draw outlives its account if its job has gone to another.
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="draws")
    dataset_key = models.CharField(max_length=80)
    agent = models.CharField(max_length=255)
    model = models.CharField(max_length=255, blank=True)
    fixed_tasks = models.JSONField(help_text="The dataset's fixed tasks at the time.")
    drawn_tasks = models.JSONField()
    job_name = models.CharField(max_length=120, unique=True, help_text="Ties a job that cannot check in to the draw.")
    is_open = models.BooleanField(default=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.job_name

    def get_absolute_url(self) -> str:
        return reverse("draw", args=[self.job_name])

    @property
    def task_names(self) -> list[str]:
        return sorted([*self.fixed_tasks, *self.drawn_tasks])

    @property
    def anchors(self) -> list[str]:
        """hbench's word for the fixed tasks."""
        return list(self.fixed_tasks)

    @property
    def rotation(self) -> list[str]:
        """hbench's word for the drawn tasks."""
        return list(self.drawn_tasks)

    @property
    def digest(self) -> str:
        return f"sha256:{hash_lines(self.task_names)}"


class CheckIn(models.Model):
    """A job that was announced before it ran."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="check_ins")
    job_key = models.CharField("job id", max_length=64, unique=True)
    job_name = models.TextField(blank=True)
    nonce = models.CharField(max_length=64, unique=True, default=secrets.token_hex)
    announced = models.JSONField()
    draw = models.ForeignKey(Draw, models.SET_NULL, null=True, related_name="check_ins")
    registered_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.job_name or self.job_key

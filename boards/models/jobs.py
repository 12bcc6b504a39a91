import uuid
from typing import TYPE_CHECKING, Self

from django.apps import apps
from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.core.validators import URLValidator
from django.db import models
from django.db.models import Exists, OuterRef
from django.urls import reverse
from django.utils import timezone

from boards.models.check_ins import Draw
from catalog.models.runs import Leased

if TYPE_CHECKING:
    from hbench_site.models import User, Viewer

# Raise it when stored jobs must be read again: `setup` rebuilds each job that has a lower one.
RULES_VERSION = 12
LONGEST_POOL_NAME = 80
NO_END = 1e18


class JobQuerySet(models.QuerySet["Job"]):
    def public(self) -> Self:
        return self.visible_to(AnonymousUser())

    def visible_to(self, user: "Viewer") -> Self:
        entries = apps.get_model("boards", "Entry").objects.visible_to(user)
        return self.filter(Exists(entries.filter(job=OuterRef("pk"))))


class Job(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft"
        PUBLIC = "public"
        WITHDRAWN = "withdrawn"

    public_id = models.CharField("job id", max_length=64, unique=True)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="jobs")
    bound: "models.ManyToManyField[User, Binding]" = models.ManyToManyField(
        settings.AUTH_USER_MODEL, through="Binding", related_name="bound_jobs"
    )
    name = models.TextField()
    runner = models.CharField(max_length=40)
    runner_version = models.TextField(blank=True)
    results_epoch = models.TextField(blank=True, help_text="hbench changes it when its results stop being comparable.")
    rules_version = models.PositiveSmallIntegerField(default=1, help_text="Of the site when it last read the job.")
    is_example = models.BooleanField(default=False)
    uploaded_at = models.DateTimeField(db_index=True, help_text="When its current results were uploaded or published.")
    state = models.CharField(max_length=10, choices=State, default=State.PUBLIC)
    registered_at = models.DateTimeField(null=True, help_text="When it checked in, if it did so before it ran.")
    draw = models.ForeignKey(Draw, models.SET_NULL, null=True, related_name="jobs")
    pool = models.CharField(max_length=LONGEST_POOL_NAME, blank=True, help_text="The name of its owner's pool.")
    n_results_removed = models.PositiveBigIntegerField(default=0, help_text="Counted as completed, but not there.")

    display_name = models.CharField(max_length=80, blank=True, help_text="Shown on the board, beside agent and model.")
    link = models.CharField(
        max_length=500, blank=True, validators=[URLValidator(["http", "https"])], help_text="To its code or a write-up."
    )
    note = models.TextField(max_length=2000, blank=True, help_text="Plain text, shown on the job's page.")

    # The current revision's files: the pack's name in storage, and offsets in it.
    pack = models.CharField(max_length=60)
    pack_version = models.PositiveSmallIntegerField(default=1)
    pack_size = models.PositiveBigIntegerField(default=0)
    files_at = models.PositiveBigIntegerField()
    secrets_at = models.PositiveBigIntegerField()
    has_secrets = models.BooleanField(default=True, help_text="A key, or a named value other than a home folder.")

    objects = JobQuerySet.as_manager()

    def __str__(self) -> str:
        return self.display_name or self.name

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.public_id])

    @property
    def bound_ids(self) -> set[int]:
        """Of all whom its attempts bind."""
        return {self.owner_id, *Binding.objects.filter(job=self.pk).values_list("owner", flat=True)}

    @property
    def is_draft(self) -> bool:
        return self.state == self.State.DRAFT

    @property
    def n_unranked(self) -> int:
        return self.entries.filter(status="unranked").count()

    @property
    def runner_name(self) -> str:
        return f"{'Harbor' if self.runner == 'harbor' else self.runner} {self.runner_version}".strip()


class Binding(models.Model):
    """Ties a job to whoever uploaded it for another owner, or moved it away. Their record and suspension apply."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="bindings", db_index=False)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="bindings")
    until = models.FloatField(
        default=NO_END, help_text="When they lost access to it. No run that they show later can harm it."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "owner"], name="one_binding_of_an_owner")]

    def __str__(self) -> str:
        return f"{self.owner} and {self.job}"


class UploadQuerySet(models.QuerySet["Upload"]):
    def kept(self) -> Self:
        """Those whose archive is in storage."""
        return self.exclude(state__in=(Upload.State.REFUSED, Upload.State.DUPLICATE))

    def without_drafts(self) -> Self:
        """What may be counted for anyone but the owner."""
        return self.exclude(job__state=Job.State.DRAFT)


class Upload(Leased):
    """An archive as it was received, and what became of it."""

    class State(models.TextChoices):
        QUEUED = "queued"
        PROCESSING = "processing"
        ACCEPTED = "accepted"
        DUPLICATE = "duplicate"
        REFUSED = "refused"
        FAILED = "failed"

    UNFINISHED = (State.QUEUED, State.PROCESSING)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="uploads")
    uploader = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    filename = models.TextField(blank=True)
    size = models.PositiveBigIntegerField()
    is_example = models.BooleanField(default=False)
    is_draft = models.BooleanField(null=True, default=False, help_text="Null leaves it to the job's owner.")
    may_move = models.BooleanField(default=False, help_text="It may take its uploader's own job into its team.")
    has_quota = models.BooleanField(default=False, help_text="False for the site's own commands.")
    pool = models.CharField(max_length=LONGEST_POOL_NAME, blank=True, help_text="Empty leaves a job where it is.")
    joined_pool = models.BooleanField(default=False, help_text="It was a duplicate, and moved its job to that pool.")
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    code = models.CharField(max_length=30, blank=True)
    detail = models.TextField(blank=True)
    job = models.ForeignKey(Job, models.CASCADE, null=True, blank=True, related_name="uploads")
    created_at = models.DateTimeField(default=timezone.now)
    deleted_jobs = models.JSONField(default=list, help_text="Ids of the jobs that its owner deleted while it waited.")

    objects = UploadQuerySet.as_manager()

    def __str__(self) -> str:
        return self.filename or str(self.id)

    def get_absolute_url(self) -> str:
        return reverse("upload-status", args=[self.pk])

    @property
    def is_finished(self) -> bool:
        return self.state not in self.UNFINISHED

    @property
    def owner_ids(self) -> list[int]:
        """Whose job it may turn out to be."""
        return [self.owner_id, *(self.uploader.owner_ids if self.uploader else ())]

    @property
    def archive_name(self) -> str:
        return f"archives/{self.pk}"


class Revision(models.Model):
    """One state of a job's files. The last is the one on the boards."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="revisions")
    number = models.PositiveIntegerField()
    upload = models.OneToOneField(Upload, models.CASCADE, related_name="revision")
    fingerprint = models.CharField(max_length=64, help_text="Of its trials' result.json files.")
    outcomes_fingerprint = models.CharField(
        max_length=64, blank=True, help_text="Of its own trials' rewards and errors."
    )
    files_fingerprint = models.CharField(max_length=64, blank=True, help_text="Empty until it is first needed.")
    kept_reasons = models.JSONField(default=dict, help_text="Once superseded: by entry id, those that it hands on.")
    scores = models.JSONField(help_text="Each entry's agent, model, dataset and score, as first computed.")

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["job", "number"], name="one_revision_of_a_number")]

    def __str__(self) -> str:
        return f"{self.job}, revision {self.number}"

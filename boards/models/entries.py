from typing import TYPE_CHECKING, Any

from django.apps import apps
from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from boards.findings.base import Finding
from boards.findings.codes import unranks
from boards.models.boards import Board
from boards.models.entry_queries import EntryQuerySet, Section
from boards.models.jobs import LONGEST_POOL_NAME, Job
from catalog.identity import short_reference, shown_version

if TYPE_CHECKING:
    from boards.models.trials import TrialQuerySet


class Entry(models.Model):
    """A set of trials of one agent on one dataset, from a job or a pool's jobs: a row on a board."""

    class Status(models.TextChoices):
        RANKED = "ranked"
        UNRANKED = "unranked"
        BASELINE = "baseline"

    job = models.ForeignKey(Job, models.CASCADE, null=True, related_name="entries", help_text="None if it is pooled.")
    key = models.CharField(max_length=64, help_text="Equal for the same agent and dataset in every revision.")
    pool = models.CharField(max_length=LONGEST_POOL_NAME, blank=True, help_text="Set on a pooled entry alone.")
    pooled_in = models.ForeignKey("self", models.SET_NULL, null=True, related_name="members")
    carried = models.ManyToManyField(
        "self", symmetrical=False, related_name="carried_into", help_text="Its pool's entries of an older version."
    )

    # As the files name them.
    dataset_name = models.CharField(max_length=255)
    dataset_version = models.CharField(max_length=255, blank=True)
    agent = models.CharField(max_length=255, db_index=True)
    agent_version = models.CharField(max_length=255, blank=True)
    model = models.CharField(max_length=255, blank=True, db_index=True)
    model_key = models.CharField(max_length=255, blank=True, db_index=True, help_text="One for all its spellings.")
    model_served_by = models.CharField(max_length=64, blank=True)
    model_quantization = models.CharField(max_length=64, blank=True)
    series = models.CharField(max_length=64, help_text="Equal for runs of one agent, version, model and kwargs.")
    agent_key = models.CharField(
        max_length=64, default="", db_index=True, help_text="`series`, with any skills and MCP servers hashed in."
    )
    run_key = models.CharField(
        max_length=64, default="", db_index=True, help_text="Of its agent and model, as configured."
    )
    name_key = models.CharField(max_length=64, default="", help_text="Likewise, by the name that the agent reports.")
    reported_score = models.FloatField(null=True)
    prices = models.JSONField(null=True, help_text="Its model's, as `boards.prices.Prices`.")

    # Computed by `boards.entries.compute`.
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="entries")
    # When that job is deleted, the same transaction gives a pooled entry another.
    latest_job = models.ForeignKey(Job, models.DO_NOTHING, related_name="+")
    display_name = models.CharField(max_length=80, blank=True)
    variant = models.CharField(
        max_length=255, blank=True, help_text="The settings that tell it from others of its agent and model, in short."
    )
    started_at = models.DateTimeField(default=timezone.now)
    board = models.ForeignKey(Board, models.PROTECT, related_name="entries", db_index=False)
    dataset_digest = models.CharField(max_length=71)
    release = models.TextField(blank=True, help_text="The known release that its digests match.")
    status = models.CharField(max_length=10, choices=Status)
    findings = models.JSONField(default=list)
    has_warning = models.BooleanField(default=False)
    is_read = models.BooleanField(default=False)
    n_jobs = models.PositiveIntegerField(default=1)
    n_set_aside = models.PositiveIntegerField(default=0)

    # Computed by `boards.entries.figures`.
    score = models.FloatField(null=True)
    interval_low = models.FloatField(null=True)
    interval_high = models.FloatField(null=True)
    fixed_score = models.FloatField(null=True, help_text="On the fixed half of a quick set.")
    drawn_score = models.FloatField(null=True, help_text="On the drawn half of a quick set.")
    pass_at_k = models.JSONField(default=dict)
    reward_means = models.JSONField(default=dict)
    attempts = models.PositiveIntegerField(default=0, help_text="The fewest planned trials of any task.")
    n_trials = models.PositiveIntegerField(default=0)
    n_ungraded = models.PositiveIntegerField(default=0)
    n_never_reached_model = models.PositiveIntegerField(default=0)
    n_passed = models.PositiveIntegerField(default=0)
    n_errors = models.PositiveIntegerField(default=0)
    mean_steps = models.FloatField(null=True)
    mean_seconds = models.FloatField(null=True, help_text="The mean time of the trials that report one.")
    cost_usd = models.FloatField(null=True)
    n_costed = models.PositiveIntegerField(default=0, help_text="Trials that report a cost.")
    estimated_cost_usd = models.FloatField(null=True, help_text="Its tokens at list prices.")
    n_estimated = models.PositiveIntegerField(default=0, help_text="Trials in that estimate.")
    cost_per_trial = models.FloatField(
        null=True, help_text="The mean of each trial's reported cost, or else its estimate."
    )
    cost_is_estimated = models.BooleanField(default=False, help_text="Some of `cost_per_trial` is an estimate.")
    n_in_cost = models.PositiveIntegerField(default=0, help_text="Trials in `cost_per_trial`.")
    n_mispriced = models.PositiveIntegerField(
        default=0, help_text="Trials that report a cost at another model's prices."
    )
    n_voided = models.PositiveIntegerField(default=0)
    unvoided_score = models.FloatField(null=True, help_text="What its score would be if no trial were voided.")
    n_unseen = models.PositiveIntegerField(default=0, help_text="Passes without a trajectory.")
    n_partial_trajectories = models.PositiveIntegerField(default=0, help_text="Passes with only a part of one.")
    n_missing_evidence = models.PositiveIntegerField(default=0, help_text="Rewards that the audit cannot vouch for.")
    n_flagged = models.PositiveIntegerField(null=True, help_text="Flagged passes. Null until the audit has run.")
    unflagged_score = models.FloatField(null=True, help_text="Its score with those at 0.")
    is_witnessed = models.BooleanField(default=False)

    # Kept by `boards.leaderboard.unpublished`, as it changes with the account's other runs.
    n_unpublished_runs = models.PositiveIntegerField(null=True, help_text="Null unless it is witnessed.")

    # Kept by `boards.leaderboard.ranking` and `catching_up`, as they change with the board's other entries.
    section = models.PositiveSmallIntegerField(choices=Section, default=Section.NOT_PUBLIC)
    rank = models.PositiveIntegerField(null=True)
    n_runs = models.PositiveIntegerField(default=1)
    trend = models.TextField(blank=True, help_text="The scores of its latest runs, oldest first, between spaces.")
    leader_p = models.FloatField(null=True, help_text="The p-value of its paired test against the leader.")

    objects = EntryQuerySet.as_manager()
    # Set by `boards.analysis.covering`, where it stands for only some of its tasks: its rank and score on all.
    whole: tuple[int | None, float] | None = None

    class Meta:
        verbose_name_plural = "entries"
        constraints = [models.UniqueConstraint(fields=["job", "key"], name="one_entry_of_a_key")]
        indexes = [
            models.Index(fields=["board", "section", "-score", "id"], name="entries_best_first"),
            models.Index(fields=["board", "series"], name="entries_by_series"),
            models.Index(fields=["board", "section", "agent", "model_key"], name="entries_by_agent_and_model"),
        ]

    def __str__(self) -> str:
        return " · ".join(filter(None, (self.agent, self.model, self.variant)))

    def get_absolute_url(self) -> str:
        return reverse("entry", args=[self.pk])

    @property
    def full_name(self) -> str:
        parts = (f"{self.agent} {self.agent_version}".strip(), self.full_model, self.variant)
        return " · ".join(filter(None, parts))

    @property
    def full_model(self) -> str:
        served = ", ".join(filter(None, (self.model_served_by, self.model_quantization)))
        return f"{self.model} ({served})".strip() if served else self.model

    @property
    def is_public(self) -> bool:
        return self.section != Section.NOT_PUBLIC

    @property
    def standing_label(self) -> str:
        # Alone on some of the tasks, it is ahead of nobody.
        if self.rank and not (self.board.is_partial and self.board.n_ranked == 1):
            return f"rank {self.rank:,} of {self.board.n_ranked:,}"
        if not self.is_public:
            return "hidden" if self.latest_job.state == Job.State.PUBLIC else self.latest_job.state
        return "earlier run" if self.section == Section.HISTORY else str(self.standing)

    @property
    def standing(self) -> str | None:
        """The part of its board that lists it."""
        if not self.is_public:
            return None
        if self.is_member:
            return "pooled"
        return "history" if self.section == Section.HISTORY else self.status

    @property
    def is_member(self) -> bool:
        return self.section == Section.POOLED

    @property
    def parts(self) -> EntryQuerySet:
        """The jobs' own entries that its trials come from."""
        if self.job_id:
            return Entry.objects.filter(pk=self.pk)
        return Entry.objects.filter(pk__in=self.members.values("pk").union(self.carried.values("pk")))

    @property
    def jobs(self) -> "models.QuerySet[Job]":
        """Those that its trials come from, oldest first."""
        return Job.objects.filter(pk__in=self.parts.values("job")).select_related("owner").order_by("uploaded_at", "pk")

    @property
    def counted_trials(self) -> "TrialQuerySet":
        """`trials` are only those that its own job's files give it."""
        trials: TrialQuerySet = apps.get_model("boards", "Trial").objects.all()
        return trials.held_by(self.pk, is_set_aside=False)

    @property
    def passes(self) -> dict[str, Any]:
        passes = {"n_passes": self.n_passed, "n_passes_with_trajectory": self.n_passed - self.n_unseen}
        return passes | {"n_passes_flagged": self.n_flagged, "score_without_flagged": self.unflagged_score}

    @property
    def audit(self) -> dict[str, Any] | None:
        return None if self.n_flagged is None else self.passes

    @property
    def has_failed_audit(self) -> bool:
        pending = apps.get_model("boards", "PendingAudit")
        return bool(pending.objects.filter(job__in=self.jobs, attempts__gte=pending.MOST_ATTEMPTS).exists())

    @property
    def ties_leader(self) -> bool:
        """Whether it scores less than the leaders, and the paired test cannot tell it from one of them."""
        return self.rank != 1 and self.board.is_tie(self.leader_p)

    @property
    def interval(self) -> tuple[float, float] | None:
        if self.interval_low is None or self.interval_high is None:
            return None
        return self.interval_low, self.interval_high

    @property
    def shown_dataset_version(self) -> str:
        return shown_version(self.dataset_version or self.release.rpartition("@")[2])

    @property
    def shown_release(self) -> str:
        name, _, version = self.release.rpartition("@")
        return short_reference(name, version)

    @property
    def lacks_lock(self) -> bool:
        return any(found["code"] == "no-lock" for found in self.findings)

    @property
    def has_other_model(self) -> bool:
        return any(found["code"] == "other-model" for found in self.findings)

    @property
    def cost_in_all(self) -> float | None:
        return None if self.cost_per_trial is None else self.cost_per_trial * self.n_in_cost

    @property
    def cost_is_partial(self) -> bool:
        return 0 < self.n_in_cost < self.n_trials - self.n_never_reached_model

    @property
    def pass_at_k_pairs(self) -> list[tuple[int, float]]:
        return sorted((int(k), chance) for k, chance in self.pass_at_k.items())

    @property
    def reward_mean_pairs(self) -> list[tuple[str, float]]:
        return sorted(self.reward_means.items())

    @property
    def reasons(self) -> list[Finding]:
        return [found for found in self.findings if unranks(found)]

    @property
    def remarks(self) -> list[Finding]:
        return [found for found in self.findings if not unranks(found)]

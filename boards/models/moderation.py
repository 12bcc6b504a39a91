from typing import TYPE_CHECKING, Self

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from boards.models.boards import Board
from boards.models.jobs import Binding, Job

if TYPE_CHECKING:
    from hbench_site.models import Viewer


class About(models.Model):
    """What a report or decision is about. It holds keys, not rows, so that it applies again to a job uploaded anew."""

    dataset_key = models.CharField(max_length=80, blank=True, db_index=True)
    job_key = models.CharField(max_length=64, blank=True, db_index=True)
    entry_key = models.CharField(max_length=64, blank=True)
    trial_key = models.CharField(max_length=16, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True


class Action(models.TextChoices):
    DISMISS = "dismiss", "Dismissed a report"
    WARN = "warn", "Added a warning"
    HIDE = "hide", "Hid"
    SUSPEND = "suspend", "Suspended"
    VOID = "void", "Voided"
    CLEAR = "clear", "Cleared"
    REASSIGN = "reassign", "Reassigned"
    READ = "read", "Read"
    VERIFY = "verify", "Verified"
    RULES = "rules", "Changed the rules"
    UNDO = "undo", "Reversed a decision"


class DecisionQuerySet(models.QuerySet["Decision"]):
    def in_force(self, action: Action) -> Self:
        return self.filter(action=action, is_undone=False)

    def notices(self) -> Self:
        """Those that a page shows above its content."""
        return self.filter(action__in=[Action.WARN, Action.HIDE, Action.SUSPEND], is_undone=False)

    def hidden_datasets(self) -> "models.QuerySet[Decision, dict[str, str]]":
        return self.in_force(Action.HIDE).filter(job_key="").values("dataset_key")  # type: ignore[return-value]

    def hidden_jobs(self) -> "models.QuerySet[Decision, dict[str, str]]":
        return self.in_force(Action.HIDE).exclude(job_key="").values("job_key")  # type: ignore[return-value]

    def suspended_accounts(self) -> "models.QuerySet[Decision, dict[str, int]]":
        return self.in_force(Action.SUSPEND).exclude(account=None).values("account")  # type: ignore[return-value]

    def hide(self, to_job: str = "") -> Q:
        """Holds where the job at that path is hidden, or its owner or an uploader of it is suspended."""
        suspended = self.suspended_accounts()
        return (
            Q(**{f"{to_job}public_id__in": self.hidden_jobs()})
            | Q(**{f"{to_job}owner__in": suspended})
            | Q(**{f"{to_job}id__in": Binding.objects.filter(owner__in=suspended).values("job")})
        )

    def leave_public(self, to_job: str) -> Q:
        return Q(**{f"{to_job}state": Job.State.PUBLIC}) & ~self.hide(to_job)


class Decision(About):
    """A line of the public log. It holds until another line reverses it."""

    action = models.CharField(max_length=10, choices=Action, db_index=True)
    reason = models.TextField()
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    is_by_curator = models.BooleanField(default=False, help_text="Otherwise a maintainer made it.")
    is_undone = models.BooleanField(default=False)
    undoes = models.OneToOneField("self", models.CASCADE, null=True, related_name="undone_by")
    copy_of = models.ForeignKey(
        "self",
        models.CASCADE,
        null=True,
        related_name="copies",
        help_text="The one on a dataset that its job has left, or on a deleted account that uploaded it.",
    )
    account = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+", help_text="The owner that it is about."
    )
    change = models.TextField(blank=True, help_text="A score or rules before and after, or a team's website.")
    signals_key = models.CharField(max_length=64, blank=True, help_text="Of the signals that a Clear is for.")
    old_owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    new_owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")

    objects = DecisionQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.get_action_display()

    def get_absolute_url(self) -> str:
        return reverse("decision", args=[self.pk])

    def is_about(self, action: Action) -> bool:
        """Whether it is that action, or reverses one."""
        return action == (self.undoes or self).action

    @property
    def reversal(self) -> "Decision | None":
        """A copy is reversed with its original, or by itself."""
        return Decision.objects.filter(undoes__in=[self.pk, self.copy_of_id]).last()


class Reply(models.Model):
    """What a job's owner, or a maintainer, says to a decision."""

    decision = models.ForeignKey(Decision, models.CASCADE, related_name="replies")
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    text = models.TextField("Your reply", max_length=4000, help_text="Anyone who can see the job can read it.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Reply of {self.author}"


def _boards_beyond_drafts() -> models.QuerySet[Board]:
    return Board.objects.filter(Q(is_predefined=True) | Q(entries__job__in=Job.objects.exclude(state=Job.State.DRAFT)))


class ReportQuerySet(models.QuerySet["Report"]):
    def open(self) -> Self:
        return self.filter(decision=None)

    def queued(self) -> Self:
        """The open reports whose job or dataset is still there. The queue, its count and the metric share it."""
        jobs = Job.objects.exclude(state=Job.State.DRAFT).values("public_id")
        return self.open().filter(
            Q(job_key__in=jobs) | Q(dataset_key__in=_boards_beyond_drafts().values("dataset_key"))
        )

    def closed(self) -> Self:
        """Those that have been decided on, or whose subject is gone. Those on a draft stay private."""
        drafts = Job.objects.filter(state=Job.State.DRAFT)
        others = _boards_beyond_drafts().values("dataset_key")
        of_drafts = Board.objects.filter(entries__job__in=drafts).exclude(dataset_key__in=others)
        is_private = Q(job_key__in=drafts.values("public_id")) | Q(dataset_key__in=of_drafts.values("dataset_key"))
        return self.exclude(pk__in=self.queued()).exclude(is_private, decision=None)

    def visible_to(self, user: "Viewer") -> Self:
        """Only maintainers see reports, and only those on what they can see."""
        if not (user.is_authenticated and user.is_maintainer):
            return self.none()
        on_a_job = Q(job_key__in=Job.objects.visible_to(user).values("public_id"))
        return self.filter(on_a_job | Q(dataset_key__in=Board.objects.visible_to(user).values("dataset_key")))


class Report(About):
    """Only maintainers read it. It is open until it has a decision."""

    class Concern(models.TextChoices):
        IMITATION = "imitation", "It poses as another benchmark"
        LEAK = "leak", "The agent saw the answer"
        GAMED = "gamed", "The agent gamed the test"
        FABRICATED = "fabricated", "The results look made up or edited"
        PRIVATE = "private", "It shows a key or private data"
        OTHER = "other", "Something else"

    concern = models.CharField(max_length=10, choices=Concern)
    text = models.TextField("What did you see?", max_length=4000)
    reporter = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    decision = models.ForeignKey(Decision, models.SET_NULL, null=True, related_name="reports")

    objects = ReportQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.get_concern_display()

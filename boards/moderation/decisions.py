"""Makes and reverses decisions. Their effects are derived from the log, so reversing one undoes them fully."""

from typing import TYPE_CHECKING, Any

from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet

from boards.attempts.binding import bind
from boards.attempts.record import hand_over
from boards.entries.refresh import changing_jobs, places_of, refresh_entries, refresh_jobs
from boards.formatting import score
from boards.leaderboard.ranking import rank_series
from boards.models import Action, Board, Decision, Entry, Job, PendingReading, Report, Trial, Upload
from boards.moderation.subjects import Subject, keys_of
from catalog.changes import exclusive_write

if TYPE_CHECKING:
    from hbench_site.models import User

ACTIONS_ON = {
    "dataset": [Action.WARN, Action.HIDE],
    "job": [Action.WARN, Action.HIDE, Action.SUSPEND, Action.REASSIGN],
    "entry": [Action.READ],
    "trial": [Action.VOID],
}
STATES = {Action.HIDE.value: "hidden", Action.SUSPEND.value: "suspended", Action.VOID.value: "voided"}


def open_reports(subject: Subject) -> QuerySet[Report]:
    """Those on the subject itself. A job also has those on its trials that a revision has replaced."""
    reports = Report.objects.open().filter(**subject.keys)
    if subject.job and subject.kind == "job":
        trials, entries = Trial.objects.filter(entry__job=subject.job), subject.job.entries
        reports |= reports_within(subject).exclude(
            Q(trial_key__in=trials.values("key")) | Q(entry_key__in=entries.values("key"))
        )
    return reports


def reports_within(subject: Subject) -> QuerySet[Report]:
    """A job's include those on its entries and trials, which a Hide settles too."""
    keys = {"job_key": subject.keys["job_key"]} if subject.kind == "job" else subject.keys
    return Report.objects.open().filter(**keys)


def reports_settled_by(action: str, subject: Subject) -> QuerySet[Report]:
    return reports_within(subject) if action in (Action.HIDE, Action.SUSPEND) else open_reports(subject)


def _about(subject: Subject, account: "User | None") -> dict[str, Any]:
    """A suspension is decided on one job, but is about its owner or an uploader."""
    return {"account": account} if account else dict(subject.keys)


def holding(subject: Subject, action: str, account: "User | None" = None) -> Decision | None:
    """The decision that is in force already, where a second would change nothing."""
    same = Decision.objects.filter(action=action, is_undone=False, copy_of=None, **_about(subject, account))
    return same.first() if action in STATES else None


def decide(
    *,
    subject: Subject,
    action: str,
    reason: str,
    by: "User",
    account: "User | None" = None,
    new_owner: "User | None" = None,
) -> Decision:
    """It closes no report, since only the caller knows which of them the maintainer was shown."""
    with exclusive_write():
        if not (decision := holding(subject, action, account)):
            decision = Decision(action=action, reason=reason, by=by, **_about(subject, account))
            if action == Action.CLEAR and subject.trial:
                decision.signals_key = subject.trial.signals_key
            if action == Action.REASSIGN:
                decision.old_owner, decision.new_owner = Job.objects.get(public_id=decision.job_key).owner, new_owner
            _apply(decision)
        # Its rightful owner may have checked it in, or drawn its tasks.
        if new_owner and (new_owner.check_ins.filter(job_key=decision.job_key) or new_owner.draws.exists()):
            for job in Job.objects.filter(public_id=decision.job_key):
                PendingReading.objects.create(job=job)
    return decision


def verify(*, team: "User", website: str, reason: str, by: "User") -> Decision:
    """Call it inside `exclusive_write`."""
    _apply(decision := Decision(action=Action.VERIFY, account=team, change=website, reason=reason, by=by))
    return decision


def undo(*, decision: Decision, reason: str, by: "User") -> Decision:
    """Raises ValidationError where a job cannot go back to its old owner."""
    with exclusive_write():
        if not Decision.objects.filter(pk=decision.pk, is_undone=False).update(is_undone=True):
            return decision.reversal or decision
        reversal = Decision(action=Action.UNDO, reason=reason, by=by, undoes=decision, **keys_of(decision))
        reversal.account = decision.account
        if decision.action == Action.REASSIGN:
            held = Job.objects.filter(public_id=decision.job_key, owner=decision.new_owner)
            if not decision.old_owner or not held.exclude(state=Job.State.DRAFT):
                raise ValidationError("The job has since been deleted or reassigned, or its old account is gone.")
            reversal.old_owner, reversal.new_owner = decision.new_owner, decision.old_owner
        if decision.action == Action.DISMISS:
            decision.reports.update(decision=None)
        elif decision.action in (Action.HIDE, Action.SUSPEND):
            decision.reports.exclude(entry_key="", trial_key="").update(decision=None)
        _apply(reversal)
        decision.copies.update(is_undone=True)
        refresh_jobs(list(decision.copies.values_list("job_key", flat=True)))
    return reversal


def _apply(decision: Decision) -> None:
    decision.save()
    if (owner := decision.account) and decision.is_about(Action.VERIFY):
        latest = Decision.objects.in_force(Action.VERIFY).filter(account=owner).first()
        owner.website = latest.change if latest else ""
        owner.save(update_fields=["website"])
        Board.objects.filter(pk__in=owner.entries.values("board")).renew_versions()
    elif owner:
        refresh_jobs(list(owner.jobs.values_list("public_id", flat=True).union(owner.bound_jobs.values("public_id"))))
    elif not decision.job_key:
        boards = list(Board.objects.filter(dataset_key=decision.dataset_key).values_list("pk", flat=True))
        rank_series((pk, "") for pk in boards)
        refresh_entries((), places_of(Entry.objects.filter(board__in=boards)))
    else:
        before = _entry_counting(decision)
        with changing_jobs([decision.job_key]):
            if decision.new_owner:
                _reassign(decision, decision.new_owner)
        if before and (after := _entry_counting(decision)):
            decision.change = f"from {score(before)} to {score(after)}" * (after.n_voided != before.n_voided)
            decision.save(update_fields=["change"])


def _reassign(decision: Decision, new_owner: "User") -> None:
    for job in Job.objects.filter(public_id=decision.job_key):
        hand_over(job, new_owner.pk)
        # A pool's name is its owner's own.
        job.owner, job.pool = new_owner, ""
        job.save(update_fields=["owner", "pool"])
        job.uploads.update(owner=new_owner)
        job.bound.clear()
        if undone := decision.undoes:
            uploads = job.uploads.filter(state=Upload.State.ACCEPTED, created_at__lt=undone.created_at)
            if earlier := Decision.objects.in_force(Action.REASSIGN).filter(job_key=job.public_id).first():
                uploads = uploads.filter(created_at__gt=earlier.created_at)
            bind(job, uploads.values_list("uploader", flat=True), undone.created_at.timestamp())


def _entry_counting(decision: Decision) -> Entry | None:
    """The one that can hold a rank with its trial: the pooled entry if there is one."""
    own = Entry.objects.filter(job__public_id=decision.job_key, trials__key=decision.trial_key).first()
    return own and (own.pooled_in or own)

"""Makes and reverses decisions. What a decision does is derived from the log, so reversing one leaves no trace."""

from typing import TYPE_CHECKING

from django.db.models import Q, QuerySet

from boards.models import Action, Board, Decision, Job, Report
from boards.moderation.marks import mark_job
from boards.moderation.subjects import Subject, keys_of
from boards.ranking import refresh_boards
from catalog.changes import exclusive_write

if TYPE_CHECKING:
    from hbench_site.models import User

ACTIONS_ON = {
    "dataset": [Action.WARN, Action.HIDE],
    "job": [Action.WARN, Action.HIDE],
}


def open_reports(subject: Subject) -> QuerySet[Report]:
    return Report.objects.filter(decision=None, **subject.keys)


def decide(*, subject: Subject, action: str, reason: str, by: "User") -> Decision:
    """The decision also answers every open report on its subject."""
    with exclusive_write():
        decision = Decision.objects.create(action=action, reason=reason, by=by, **subject.keys)
        open_reports(subject).update(decision=decision)
        _apply(decision)
    return decision


def undo(*, decision: Decision, reason: str, by: "User") -> Decision:
    with exclusive_write():
        if not Decision.objects.filter(pk=decision.pk, is_undone=False).update(is_undone=True):
            return Decision.objects.get(undoes=decision)
        reversal = Decision.objects.create(
            action=Action.UNDO, reason=reason, by=by, undoes=decision, **keys_of(decision)
        )
        if decision.action == Action.DISMISS:
            decision.reports.update(decision=None)
        _apply(decision)
    return reversal


def _apply(decision: Decision) -> None:
    for job in Job.objects.filter(public_id=decision.job_key):
        mark_job(job)
    touched = Q(entries__job__public_id=decision.job_key) if decision.job_key else Q(dataset_key=decision.dataset_key)
    refresh_boards(Board.objects.filter(touched).values_list("pk", flat=True))

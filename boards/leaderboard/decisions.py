"""Copies the effects of maintainers' decisions onto a job's rows, so that no list has to look them up."""

from boards.leaderboard.flags import clear_trials, count_flagged
from boards.leaderboard.ranking import refresh_entries
from boards.leaderboard.rescore import void_trials
from boards.models import Action, Board, Decision, Job, Report


def apply_decisions(job: Job) -> None:
    """Call it inside `exclusive_write`, and refresh the job's boards afterwards."""
    decisions = Decision.objects.filter(job_key=job.public_id)
    if not decisions.exists():
        return
    # "Read by a maintainer" applies only to the revision that was read.
    revised_at = max([job.uploaded_at, *job.revisions.values_list("upload__created_at", flat=True)])
    read = decisions.in_force(Action.READ).filter(created_at__gte=revised_at).values("entry_key")
    job.entries.update(has_warning=decisions.in_force(Action.WARN).exists(), is_read=False)
    job.entries.filter(key__in=read).update(is_read=True)
    void_trials(job, set(decisions.in_force(Action.VOID).values_list("trial_key", flat=True)))
    clear_trials(job)
    for entry in job.entries.unpooled().filter(n_flagged__isnull=False):
        count_flagged(entry, is_audited=True)


def carry_decisions(job: Job, old: Board, new: Board) -> None:
    """A job that the site moves out of a dataset takes that dataset's Hide and Warn along, as copies."""
    if old.dataset_key == new.dataset_key:
        return
    copies = []
    for decision in Decision.objects.notices().filter(dataset_key=old.dataset_key, job_key=""):
        if not decision.copies.filter(is_undone=False, job_key=job.public_id).exists():
            same = {field: getattr(decision, field) for field in ("action", "reason", "by", "created_at")}
            copies.append(decision.copies.create(job_key=job.public_id, **same))
    if copies:
        apply_decisions(job)
        refresh_entries(job.entries.all())


def carry_reports(old: Board, new: Board) -> None:
    """Open reports on a dataset that has nothing left to show go where its entries went."""
    on_old = Report.objects.open().filter(dataset_key=old.dataset_key)
    if not on_old.queued().exists():
        on_old.update(dataset_key=new.dataset_key)

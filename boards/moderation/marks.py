"""Carries the decisions in force onto a job's rows, so that no list has to look them up."""

from collections.abc import Collection

from django.db.models import F, Q

from boards import scoring
from boards.models import Action, Board, Decision, Entry, Job, Trial
from boards.ranking import refresh_boards
from boards.rows import set_figures


def mark_job(job: Job) -> None:
    """Call it inside `exclusive_write`, and refresh the job's boards afterwards."""
    decisions = Decision.objects.filter(job_key=job.public_id)
    if not decisions.exists():
        return
    # What a maintainer read says nothing about a later revision.
    revised_at = max([job.uploaded_at, *job.revisions.values_list("upload__created_at", flat=True)])
    read = decisions.in_force(Action.READ).filter(created_at__gte=revised_at).values("entry_key")
    job.entries.update(has_warning=decisions.in_force(Action.WARN).exists(), is_read=False)
    job.entries.filter(key__in=read).update(is_read=True)
    _void(job, set(decisions.in_force(Action.VOID).values_list("trial_key", flat=True)))


def carry_decisions(job: Job, old: Board, new: Board) -> None:
    """A job that the site moves out of an unreviewed dataset takes that dataset's Hide and Warn along."""
    if not old.digest or old.dataset_key == new.dataset_key or job.state == Job.State.DRAFT:
        return
    copies = []
    for decision in Decision.objects.notices().filter(dataset_key=old.dataset_key, job_key=""):
        same = {"job_key": job.public_id, "action": decision.action, "reason": decision.reason}
        if not Decision.objects.filter(is_undone=False, **same).exists():
            copies.append(Decision.objects.create(by=decision.by, **same))
    if copies:
        mark_job(job)
        refresh_boards(job.entries.values_list("board", flat=True))


def _void(job: Job, keys: Collection[str]) -> None:
    trials = Trial.objects.filter(entry__job=job)
    newly, no_longer = Q(key__in=keys, is_voided=False), Q(is_voided=True) & ~Q(key__in=keys)
    changed = set(trials.filter(newly | no_longer).values_list("entry", flat=True))
    trials.filter(no_longer).update(is_voided=False, reward=F("voided_reward"), voided_reward=None)
    trials.filter(newly, reward__isnull=False).update(voided_reward=F("reward"), reward=0)
    trials.filter(newly).update(is_voided=True)
    for entry in job.entries.filter(pk__in=changed).select_related("detail"):
        _score_again(entry)


def _score_again(entry: Entry) -> None:
    trials = list(entry.trials.order_by("pk"))
    set_figures(entry, entry.detail, trials)
    entry.n_voided = sum(trial.is_voided for trial in trials)
    rewards = ((trial.task, trial.voided_reward if trial.is_voided else trial.reward) for trial in trials)
    has_both = entry.n_voided and entry.score is not None
    entry.unvoided_score = scoring.compute_figures(rewards).score if has_both else None
    entry.save()
    entry.detail.save(update_fields=["results"])

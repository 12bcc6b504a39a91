"""An entry's flagged passes. The caller holds `exclusive_write`."""

from collections.abc import Collection

from boards import scoring
from boards.models import Action, Decision, Entry, Job, PendingAudit, Trial


def request_audits(job_ids: Collection[int]) -> None:
    PendingAudit.objects.filter(job__in=job_ids).delete()
    PendingAudit.objects.bulk_create(PendingAudit(job_id=pk) for pk in job_ids)


def clear_trials(job: Job) -> None:
    """A Clear holds while the trial has the signals that the maintainer read."""
    clears = set(
        Decision.objects.in_force(Action.CLEAR).filter(job_key=job.public_id).values_list("trial_key", "signals_key")
    )
    trials = Trial.objects.filter(entry__job=job).with_signals()
    trials.filter(is_cleared=True).update(is_cleared=False)
    named = trials.filter(key__in=[key for key, _ in clears]).only("key", "signals")
    trials.filter(pk__in=[each.pk for each in named if (each.key, each.signals_key) in clears]).update(is_cleared=True)


def count_flagged(entry: Entry, is_audited: bool) -> None:
    flagged = set(entry.counted_trials.flagged().values_list("pk", flat=True)) if is_audited else set()
    entry.n_flagged, entry.unflagged_score = (len(flagged), entry.score) if is_audited else (None, None)
    if flagged and entry.score is not None:
        trials = entry.counted_trials.values_list("pk", "task", "reward")
        rewards = ((task, 0 if pk in flagged else reward) for pk, task, reward in trials)
        entry.unflagged_score = scoring.compute_figures(rewards).score
    entry.save(update_fields=["n_flagged", "unflagged_score"])

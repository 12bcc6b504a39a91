"""Carries the decisions in force onto a job's rows, so that no list has to look them up."""

from boards.models import Action, Decision, Job


def mark_job(job: Job) -> None:
    """Call it inside `exclusive_write`, and refresh the job's boards afterwards."""
    decisions = Decision.objects.filter(job_key=job.public_id)
    job.entries.update(has_warning=decisions.in_force(Action.WARN).exists())

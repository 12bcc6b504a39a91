"""Derives a job's rows again from its stored archives."""

from boards.checks.trials import settled_trials
from boards.ingest import save_job, settled_in
from boards.models import Job
from boards.reading import read_upload
from catalog.changes import exclusive_write


def rebuild_job(job: Job) -> None:
    """Ids, owner, description and moderation stay. A job that is revised or deleted meanwhile is left alone."""
    revisions = list(job.revisions.select_related("upload"))
    secrets: list[str] = []
    for revision in revisions:
        with read_upload(revision.upload, secrets) as reading:
            secrets = reading.secrets.values
            revision.fingerprint, revision.settled_trials = reading.fingerprint, settled_trials(reading.source)
            if revision is not revisions[-1]:
                continue
            with exclusive_write():
                if job.revisions.count() == len(revisions):
                    job.refresh_from_db()
                    job.revisions.bulk_update(revisions, ["fingerprint", "settled_trials"])
                    save_job(job, reading, settled_in(revisions[:-1]))

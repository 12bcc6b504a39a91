"""Derives a job's rows again from its stored archives."""

from collections.abc import Iterable, Iterator

from tqdm import tqdm

from boards.ingest import save_job, set_fingerprints
from boards.jobfiles.refusals import Refusal
from boards.models import Job
from boards.reading import read_upload
from catalog.changes import exclusive_write


def rebuild_jobs(jobs: Iterable[Job]) -> Iterator[tuple[Job, str]]:
    """Yields each job that cannot be rebuilt, and why. It keeps its old rows."""
    for job in tqdm(jobs, unit="job", leave=False, disable=None):
        try:
            rebuild_job(job)
        except Refusal as refusal:
            yield job, refusal.detail
        except FileNotFoundError:
            yield job, "An archive of it is missing."


def rebuild_job(job: Job) -> None:
    """Ids, owner, description and moderation stay. A job that is revised or deleted meanwhile is left alone."""
    revisions = list(job.revisions.select_related("upload"))
    secrets: list[str] = []
    for revision in revisions:
        with read_upload(revision.upload, secrets) as reading:
            secrets = reading.secrets.values
            set_fingerprints(revision, reading)
            if revision is not revisions[-1]:
                continue
            with exclusive_write():
                if job.revisions.count() == len(revisions):
                    job.refresh_from_db()
                    job.revisions.bulk_update(revisions, ["fingerprint", "outcomes_fingerprint", "settled_trials"])
                    save_job(job, reading, revision, revisions[:-1])

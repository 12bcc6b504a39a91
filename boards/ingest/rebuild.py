"""Derives a job's rows again from its stored archives."""

from collections.abc import Iterable, Iterator

from tqdm import tqdm

from boards.ingest.read import read_upload
from boards.ingest.save import save_rebuilt, set_fingerprints
from boards.jobfiles.refusals import Refusal
from boards.jobs.storage import Pack
from boards.models import Job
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
    if not (revisions := list(job.revisions.select_related("upload"))):
        return
    *earlier, latest = revisions
    secrets: list[str] = []
    for revision in earlier:
        try:
            with read_upload(revision.upload, secrets) as parsed:
                secrets = parsed.secrets.values
                set_fingerprints(revision, parsed)
        except Refusal:
            # Newer rules refuse it. What was recorded of it stays, and the pack has the secrets that it named.
            secrets += Pack(job).secrets.values
    with read_upload(latest.upload, secrets) as parsed, exclusive_write():
        if job.revisions.count() == len(revisions):
            job.refresh_from_db()
            set_fingerprints(latest, parsed)
            job.revisions.bulk_update(revisions, ["fingerprint", "outcomes_fingerprint", "settled_trials"])
            save_rebuilt(job, parsed, latest, earlier)

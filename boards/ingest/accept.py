"""Decides what an upload becomes: a new job, a revision, a duplicate or a refusal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from boards.access.owners import Sender
from boards.ingest import revisions
from boards.ingest.read import ParsedUpload, read_upload
from boards.ingest.save import save_job, set_fingerprints
from boards.jobfiles.refusals import Refusal
from boards.jobs.actions import set_pool
from boards.jobs.moving import claim
from boards.jobs.quota import check_quota
from boards.models import Job, Revision, Upload
from boards.pools.names import check_room
from catalog.changes import exclusive_write

if TYPE_CHECKING:
    from hbench_site.models import User


def ingest(upload: Upload) -> None:
    """Raises Refusal. Safe to run twice at once: only the first to finish changes anything."""
    with read_upload(upload) as parsed:
        while True:
            # This reads archives, so it runs outside the lock. Repeat it if an upload with equal results lands first.
            files_fingerprint = revisions.fingerprint_files(upload, parsed)
            with exclusive_write():
                alike = list(revisions.with_equal_results(upload, parsed).values_list("files_fingerprint", flat=True))
                if alike and not (files_fingerprint and all(alike)):
                    continue
                if waiting := Upload.objects.filter(pk=upload.pk, state__in=Upload.UNFINISHED).first():
                    _accept(waiting, parsed, files_fingerprint)
                return


def _accept(upload: Upload, parsed: ParsedUpload, files_fingerprint: str) -> None:
    source = parsed.source
    upload.owner = _owner_of(upload, source.id)
    is_draft = upload.owner.drafts_by_default if upload.is_draft is None else upload.is_draft
    state = Job.State.DRAFT if is_draft else Job.State.PUBLIC
    job = Job.objects.filter(public_id=source.id).first() or Job(public_id=source.id, owner=upload.owner, state=state)
    earlier = list(job.revisions.all()) if job.pk else []
    if earlier and revisions.is_duplicate(job, upload, parsed, files_fingerprint):
        upload.state, upload.joined_pool = Upload.State.DUPLICATE, upload.pool not in ("", job.pool)
        set_pool([job], upload.pool or job.pool)
    else:
        _check_is_wanted(upload, job, earlier)
        if upload.has_quota:
            # Exactly, now that the job is known and no other upload can take the room.
            Upload.objects.filter(pk=upload.pk).update(owner=upload.owner)
            check_quota(upload.owner, parsed.pack.size - job.pack_size)
        revision = Revision(number=len(earlier) + 1, upload=upload, files_fingerprint=files_fingerprint)
        set_fingerprints(revision, parsed)
        job.is_example, job.pool = upload.is_example, upload.pool or job.pool
        check_room(job.pool, [job], sum(len(entry.trials) for entry in source.entries))
        # The latest run holds the rank, so repairing an old run's files must not make it the latest.
        if not revisions.same_results(revision, earlier[-1:]):
            job.uploaded_at = upload.created_at
        if earlier:
            revisions.record_reasons(earlier[-1])
        save_job(job, parsed, revision, earlier)
        revision.job, revision.scores = job, revisions.scores_of(job)
        revision.save()
        upload.state = Upload.State.ACCEPTED
    upload.job, upload.code, upload.detail = job, "", ""
    upload.save(update_fields=["owner", "state", "joined_pool", "job", "code", "detail"])


def _owner_of(upload: Upload, job_id: str) -> "User":
    if not upload.uploader:
        raise Refusal("not-a-member", "The account that sent it was deleted before it was read; send it again.")
    if owner := claim(job_id, Sender(upload.uploader, upload.owner, upload.may_move)):
        return owner
    raise Refusal(
        "job-taken",
        f"Another account or team has already uploaded the job {job_id}; "
        "if it is yours, move it on its page or ask a maintainer.",
    )


def _check_is_wanted(upload: Upload, job: Job, earlier: Sequence[Revision]) -> None:
    """An upload that is read late must not undo what its owner has done since."""
    if job.public_id in upload.deleted_jobs or (earlier and upload.created_at < earlier[-1].upload.created_at):
        raise Refusal(
            "superseded", "You have since deleted this job or sent newer results; send it again if you want it."
        )
    if upload.is_draft and not job.is_draft:
        raise Refusal(
            "already-public",
            "This job has been published, so a revision of it cannot be a draft; upload it without `draft`.",
        )

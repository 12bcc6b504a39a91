"""The one way in: read a stored archive, then place, check, score and save its job in one transaction."""

import tempfile
from collections.abc import Sequence
from typing import Any

from django.conf import settings
from django.core.files.storage import default_storage
from django.dispatch import Signal
from tqdm.utils import CallbackIOWrapper

from boards.checks.trials import JobFacts, SettledTrials, settled_trials
from boards.jobfiles import job as files
from boards.jobfiles.folder import open_job_folder
from boards.jobfiles.reader import read_job, results_fingerprint
from boards.jobfiles.refusals import Refusal
from boards.models import Entry, Job, Revision, Trial, Upload
from boards.moderation.marks import mark_job
from boards.placing import place_entry
from boards.ranking import refresh_boards
from boards.rows import EntryRows, entry_rows
from catalog.changes import current_catalog, exclusive_write

# Sent with `n_bytes` as an archive is read.
archive_read = Signal()


def ingest(upload: Upload) -> None:
    """Raises Refusal. Safe to run twice at once: only the first to finish changes anything."""
    source = read_upload(upload)
    fingerprint = results_fingerprint(source.entries)
    with exclusive_write():
        if not Upload.objects.filter(pk=upload.pk, state__in=Upload.UNFINISHED).exists():
            return
        job = Job.objects.filter(public_id=source.id).first() or Job(public_id=source.id, owner=upload.owner)
        if job.owner_id != upload.owner_id:
            raise Refusal(
                "job-taken",
                f"Another account has already uploaded the job {source.id}; if it is yours, ask a maintainer.",
            )
        earlier = list(job.revisions.all()) if job.pk else []
        if any(revision.fingerprint == fingerprint for revision in earlier):
            upload.state = Upload.State.DUPLICATE
        else:
            job.uploaded_at, job.is_example = upload.created_at, upload.is_example
            entries = save_job(job, source, settled_in(earlier))
            Revision.objects.create(
                job=job,
                number=len(earlier) + 1,
                upload=upload,
                fingerprint=fingerprint,
                scores=list(map(_score_record, entries)),
                settled_trials=settled_trials(source),
            )
            upload.state = Upload.State.ACCEPTED
        upload.job = job
        upload.save(update_fields=["state", "job"])


def read_upload(upload: Upload) -> files.Job:
    with (
        default_storage.open(upload.archive_name) as archive,
        tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR) as pack_file,
    ):
        watched: Any = CallbackIOWrapper(lambda n_bytes: archive_read.send(Upload, n_bytes=n_bytes), archive)
        return read_job(open_job_folder(watched, pack_file, settings.JOB_LIMITS), settings.JOB_LIMITS)


def settled_in(revisions: Sequence[Revision]) -> SettledTrials:
    return {mark: trial for revision in revisions for mark, trial in revision.settled_trials.items()}


def save_job(job: Job, source: files.Job, settled_before: SettledTrials) -> list[Entry]:
    """Replace the job's rows. An entry that was there before keeps its id, and so its links."""
    job.name, job.runner, job.runner_version = source.name, source.runner, source.runner_version
    job.save()
    before = {key: (pk, board) for key, pk, board in job.entries.values_list("key", "pk", "board")}
    Trial.objects.filter(entry__job=job).delete()
    job.entries.exclude(key__in=[entry.key for entry in source.entries]).delete()
    facts = JobFacts(source, settled_before)
    entries = []
    for rows in (entry_rows(facts, entry) for entry in source.entries):
        rows.entry.job = job
        if rows.entry.key in before:
            rows.entry.pk = before[rows.entry.key][0]
        _save_entry(rows)
        entries.append(rows.entry)
    mark_job(job)
    refresh_boards([*(board for _, board in before.values()), *(entry.board_id for entry in entries)])
    return entries


def _save_entry(rows: EntryRows) -> None:
    place_entry(rows.entry, rows.detail, current_catalog())
    rows.entry.save()
    rows.detail.entry = rows.entry
    rows.detail.save()
    for trial in rows.trials:
        trial.entry_id = rows.entry.pk
    Trial.objects.bulk_create(rows.trials, batch_size=2000)


def _score_record(entry: Entry) -> dict[str, object]:
    return {"entry": str(entry), "dataset": entry.dataset_name, "score": entry.score, "bounded": bool(entry.interval)}

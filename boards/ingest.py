"""The one way in: read a stored archive, then place, check, score and save its job in one transaction."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import TemporaryUploadedFile
from django.db import Error, transaction
from django.dispatch import Signal
from tqdm.utils import CallbackIOWrapper

from boards.check_ins import close_draw, drawn_of, recognise
from boards.checks.trials import JobFacts, SettledTrials, settled_trials
from boards.jobfiles import job as files
from boards.jobfiles.folder import open_job_folder
from boards.jobfiles.reader import read_job, results_fingerprint
from boards.jobfiles.refusals import Refusal
from boards.jobfiles.secrets import Secrets, private_values
from boards.models import Entry, Job, Revision, Trial, Upload
from boards.moderation.marks import mark_job
from boards.packs import Pack, SavedPack, save_pack
from boards.placing import place_entry
from boards.ranking import refresh_boards
from boards.redacting import redact_entry, redact_job
from boards.rows import EntryRows, entry_rows
from catalog.changes import current_catalog, exclusive_write

# Sent with `n_bytes` as an archive is read.
archive_read = Signal()


@dataclass(frozen=True)
class Reading:
    source: files.Job
    secrets: Secrets
    pack: SavedPack

    @property
    def has_secrets(self) -> bool:
        return bool(self.secrets.values or self.source.files_with_keys)


def ingest(upload: Upload) -> None:
    """Raises Refusal. Safe to run twice at once: only the first to finish changes anything."""
    with read_upload(upload) as reading:
        fingerprint = results_fingerprint(reading.source.entries)
        with exclusive_write():
            if Upload.objects.filter(pk=upload.pk, state__in=Upload.UNFINISHED).exists():
                _accept(upload, reading, fingerprint)


def _accept(upload: Upload, reading: Reading, fingerprint: str) -> None:
    source = reading.source
    state = Job.State.DRAFT if upload.is_draft else Job.State.PUBLIC
    job = Job.objects.filter(public_id=source.id).first() or Job(public_id=source.id, owner=upload.owner, state=state)
    if job.owner_id != upload.owner_id:
        raise Refusal(
            "job-taken", f"Another account has already uploaded the job {source.id}; if it is yours, ask a maintainer."
        )
    earlier = list(job.revisions.all()) if job.pk else []
    if _is_duplicate(source, fingerprint, earlier):
        upload.state = Upload.State.DUPLICATE
    elif upload.is_draft and job.state == Job.State.PUBLIC:
        raise Refusal(
            "already-public",
            "This job is public, so new results for it cannot be a draft; "
            "upload them without `draft`, or withdraw the job first.",
        )
    else:
        job.uploaded_at, job.is_example = upload.created_at, upload.is_example
        entries = save_job(job, reading, settled_in(earlier))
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


def _is_duplicate(source: files.Job, fingerprint: str, earlier: Sequence[Revision]) -> bool:
    """An old archive that is sent again must not undo a resume. One that restores what was dropped since may."""
    if not any(revision.fingerprint == fingerprint for revision in earlier):
        return False
    settled = settled_in(earlier).keys()
    restores = settled <= settled_trials(source).keys() and not settled <= earlier[-1].settled_trials.keys()
    return not restores


@contextmanager
def read_upload(upload: Upload) -> Iterator[Reading]:
    """The pack is stored first, so that no row ever lacks it, and deleted if no job takes it."""
    pack_file: Any
    with (
        default_storage.open(upload.archive_name) as archive,
        TemporaryUploadedFile("pack", None, 0, None) as pack_file,
    ):
        watched: Any = CallbackIOWrapper(lambda n_bytes: archive_read.send(Upload, n_bytes=n_bytes), archive)
        folder = open_job_folder(watched, pack_file, settings.JOB_LIMITS)
        source = read_job(folder, settings.JOB_LIMITS)
        secrets = Secrets([*source.named_secrets, *private_values(source.config), *_earlier_secrets(source, upload)])
        reading = Reading(source, secrets, save_pack(folder, secrets))
    del folder
    try:
        yield reading
    finally:
        with suppress(Error):
            if not Job.objects.filter(public_id=source.id, pack=reading.pack.name).exists():
                default_storage.delete(reading.pack.name)


def _earlier_secrets(source: files.Job, upload: Upload) -> list[str]:
    """An owner who takes a key out of config.json and uploads again may have left it in a log."""
    job = Job.objects.filter(public_id=source.id, owner=upload.owner_id).first()
    with suppress(FileNotFoundError, EOFError):
        return Pack(job).secrets.values if job else []
    return []


def settled_in(revisions: Sequence[Revision]) -> SettledTrials:
    return {mark: trial for revision in revisions for mark, trial in revision.settled_trials.items()}


def save_job(job: Job, reading: Reading, settled_before: SettledTrials) -> list[Entry]:
    """Replace the job's rows. An entry that was there before keeps its id, and so its links."""
    source, pack = reading.source, reading.pack
    if old_pack := job.pack:
        transaction.on_commit(lambda: default_storage.delete(old_pack), robust=True)
    job.name, job.runner, job.runner_version = source.name, source.runner, source.runner_version
    job.pack, job.files_at, job.secrets_at = pack.name, pack.files_at[""], pack.secrets_at
    announced = recognise(job, source)
    redact_job(job, reading.secrets)
    job.save()
    before = {key: (pk, board) for key, pk, board in job.entries.values_list("key", "pk", "board")}
    Trial.objects.filter(entry__job=job).delete()
    job.entries.exclude(key__in=[entry.key for entry in source.entries]).delete()
    facts = JobFacts(source, settled_before, announced, drawn_of(job.draw))
    entries = []
    for rows in (entry_rows(facts, entry, reading.secrets, pack.files_at) for entry in source.entries):
        if reading.has_secrets:
            redact_entry(rows, reading.secrets, current_catalog())
        rows.entry.job = job
        if rows.entry.key in before:
            rows.entry.pk = before[rows.entry.key][0]
        _save_entry(rows)
        entries.append(rows.entry)
    mark_job(job)
    close_draw(job)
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

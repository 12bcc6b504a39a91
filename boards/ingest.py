"""The one way in: read a stored archive, then place, check, score and save its job in one transaction."""

from collections.abc import Sequence

from django.core.files.storage import default_storage
from django.db import transaction

from boards.bulk import insert_trials
from boards.check_ins import close_draw, drawn_of, recognise
from boards.checks.trials import JobFacts, SettledTrials, settled_trials
from boards.jobfiles import job as files
from boards.jobfiles.refusals import Refusal
from boards.models import Entry, Job, Revision, Trial, Upload
from boards.moderation.marks import mark_job
from boards.placing import place_entry
from boards.ranking import refresh_boards
from boards.reading import Reading, read_upload
from boards.redacting import redact_entry, redact_job
from boards.rows import EntryRows, entry_rows
from catalog.changes import current_catalog, exclusive_write


def ingest(upload: Upload) -> None:
    """Raises Refusal. Safe to run twice at once: only the first to finish changes anything."""
    with read_upload(upload) as reading, exclusive_write():
        if waiting := Upload.objects.filter(pk=upload.pk, state__in=Upload.UNFINISHED).first():
            _accept(waiting, reading)


def _accept(upload: Upload, reading: Reading) -> None:
    source, fingerprint = reading.source, reading.fingerprint
    state = Job.State.DRAFT if upload.is_draft else Job.State.PUBLIC
    job = Job.objects.filter(public_id=source.id).first() or Job(public_id=source.id, owner=upload.owner, state=state)
    if job.owner_id != upload.owner_id:
        raise Refusal(
            "job-taken", f"Another account has already uploaded the job {source.id}; if it is yours, ask a maintainer."
        )
    earlier = list(job.revisions.all()) if job.pk else []
    if _is_duplicate(source, fingerprint, earlier):
        upload.state = Upload.State.DUPLICATE
    else:
        _check_is_wanted(upload, job, earlier)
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
    upload.job, upload.code, upload.detail = job, "", ""
    upload.save(update_fields=["state", "job", "code", "detail"])


def _check_is_wanted(upload: Upload, job: Job, earlier: Sequence[Revision]) -> None:
    """An upload that is read late must not undo what its owner has done since."""
    if job.public_id in upload.deleted_jobs or (earlier and upload.created_at < earlier[-1].upload.created_at):
        raise Refusal(
            "superseded", "You have since deleted this job or sent newer results; send it again if you want it."
        )
    if upload.is_draft and job.state != Job.State.DRAFT:
        raise Refusal(
            "already-public",
            "This job has been published, so new results for it cannot be a draft; upload them without `draft`.",
        )


def _is_duplicate(source: files.Job, fingerprint: str, earlier: Sequence[Revision]) -> bool:
    """An old archive that is sent again must not undo a resume. One that restores what was dropped since may."""
    if not any(revision.fingerprint == fingerprint for revision in earlier):
        return False
    settled = settled_in(earlier).keys()
    restores = settled <= settled_trials(source).keys() and not settled <= earlier[-1].settled_trials.keys()
    return not restores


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
    before = list(job.entries.values_list("key", "pk", "board"))
    # The revisions remember the ids too, for a rebuild that finds the rows gone.
    recorded = job.revisions.values_list("scores", flat=True)
    ids = {each["key"]: each["id"] for scores in recorded for each in scores} | {key: pk for key, pk, _ in before}
    Trial.objects.filter(entry__job=job).delete()
    job.entries.exclude(key__in=[entry.key for entry in source.entries]).delete()
    facts = JobFacts(source, settled_before, announced, drawn_of(job.draw))
    entries = []
    for rows in (entry_rows(facts, entry, reading.secrets, pack.files_at) for entry in source.entries):
        if reading.has_secrets:
            redact_entry(rows, reading.secrets, current_catalog())
        rows.entry.job, rows.entry.pk = job, ids.get(rows.entry.key)
        _save_entry(rows)
        entries.append(rows.entry)
    mark_job(job)
    close_draw(job)
    refresh_boards([*(board for _, _, board in before), *(entry.board_id for entry in entries)])
    return entries


def _save_entry(rows: EntryRows) -> None:
    place_entry(rows.entry, rows.detail, current_catalog())
    rows.entry.save()
    rows.detail.entry = rows.entry
    rows.detail.save()
    for trial in rows.trials:
        trial.entry_id = rows.entry.pk
    insert_trials(rows.trials)


def _score_record(entry: Entry) -> dict[str, object]:
    shown = {"entry": str(entry), "dataset": entry.dataset_name, "score": entry.score, "bounded": bool(entry.interval)}
    return {"id": entry.pk, "key": entry.key, **shown}

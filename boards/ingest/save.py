"""Replaces a job's rows with those of its latest revision. The caller holds `exclusive_write`."""

from collections.abc import Sequence

from django.core.files.storage import default_storage
from django.db import transaction

from boards.attempts.binding import bind
from boards.attempts.uploads import ShownAttempts
from boards.entries.refresh import changing_jobs
from boards.findings.trials import JobContext, check_trials, n_results_removed
from boards.ingest import revisions
from boards.ingest.build import EntryRows, entry_rows
from boards.ingest.read import ParsedUpload
from boards.ingest.redact import redact_entry, redact_job
from boards.jobfiles.fingerprints import outcomes_fingerprint
from boards.jobfiles.job import JobEntry
from boards.jobfiles.pack import VERSION as PACK_VERSION
from boards.jobfiles.values import fingerprint
from boards.jobs.check_ins import close_draw, match_check_in, quick_draw_of
from boards.jobs.receipts import note_upload, receipts_of, receipts_of_originals
from boards.leaderboard.boards import board_for
from boards.models import Job, PendingAudit, Revision, Trial, Upload, bulk
from boards.models.jobs import RULES_VERSION
from catalog.changes import current_catalog
from catalog.task_sets import place


def set_fingerprints(revision: Revision, parsed: ParsedUpload) -> None:
    revision.fingerprint, revision.outcomes_fingerprint = parsed.fingerprint, outcomes_fingerprint(parsed.source)


def record_attempts(job: Job, upload: Upload, parsed: ParsedUpload) -> ShownAttempts:
    shown = ShownAttempts(job, upload, parsed.source, receipts_of(job, parsed.source, upload.created_at))
    shown.record(parsed.secrets.hide if parsed.has_secrets else str)
    return shown


def save_job(job: Job, parsed: ParsedUpload, revision: Revision, earlier: Sequence[Revision]) -> None:
    """For an upload's new revision, or for a stored one that is read again."""
    source, pack = parsed.source, parsed.pack
    with changing_jobs([job.public_id]):
        if old_pack := job.pack:
            transaction.on_commit(lambda: default_storage.delete(old_pack), robust=True)
        job.name, job.runner, job.runner_version = source.name, source.runner, source.runner_version
        job.results_epoch, job.rules_version, job.pack_version = source.results_epoch, RULES_VERSION, PACK_VERSION
        job.pack, job.files_at, job.secrets_at = pack.name, pack.files_at[""], pack.secrets_at
        job.pack_size, job.n_results_removed = pack.size, n_results_removed(source)
        job.has_secrets = parsed.has_secrets
        announced = match_check_in(job, source, uploader_id := revision.upload.uploader_id)
        redact_job(job, parsed.secrets)
        if not revision.upload.is_finished:
            bind(job, [uploader_id])
            for starter, at in job.owner.check_ins.filter(job_key=job.public_id).values_list(
                "uploader", "registered_at"
            ):
                bind(job, [starter], at.timestamp())

        shown = record_attempts(job, revision.upload, parsed)
        source = shown.source
        context = JobContext(source, announced, quick_draw_of(job.draw), shown.receipts, receipts_of_originals(shown))
        rows = [_rows(shown, context, entry, parsed) for entry in source.entries]
        revisions.keep_entry_ids(job, rows)
        if same := revisions.same_results(revision, earlier):
            revisions.keep_reasons(same, rows)
        Trial.objects.filter(entry__job=job).delete()
        job.entries.exclude(pk__in=[each.entry.pk for each in rows if each.entry.pk]).delete()
        for each in rows:
            redact_entry(each, parsed.secrets, current_catalog(), parsed.has_secrets)
            _insert(each)
        note_upload(job)
        close_draw(job)
        PendingAudit.request([job.pk])


def _rows(shown: ShownAttempts, context: JobContext, source: JobEntry, parsed: ParsedUpload) -> EntryRows:
    findings = [*check_trials(context, source), *shown.check(source), *context.unannounced]
    rows = entry_rows(shown.job, context, source, parsed.secrets, findings)
    # While a fair attempt is missing no trial is witnessed, so that no pool can count one as such.
    witnessed = context.receipts.witnessed(source) if context.receipts and shown.is_whole(source) else []
    for position, (row, trial) in enumerate(zip(rows.trials, source.trials, strict=True)):
        # Made from the trial's id if that is unique, so that links and decisions survive a renamed folder.
        has_id = trial.result and context.trial_ids[trial.result.id] == 1
        named = {"id": trial.result.id} if trial.result and has_id else trial.folder or [source.key, position]
        row.key, row.is_witnessed = fingerprint(named)[:16], bool(witnessed) and witnessed[position]
        if trial.folder:
            row.files_at, row.parts_at = parsed.pack.files_at[trial.folder], parsed.pack.parts_at.get(trial.folder)
        if attempt := shown.by_folder.get(trial.folder):
            row.attempt, row.start_time = attempt.key, attempt.start
    return rows


def _insert(rows: EntryRows) -> None:
    """`changing_jobs` computes the rest of the entry."""
    reported = rows.detail.reported_dataset
    rows.entry.board = board_for(place(reported, current_catalog(), rows.detail.drawn_from), reported.digest)
    rows.entry.save()
    rows.detail.entry = rows.entry
    rows.detail.save()
    for trial in rows.trials:
        trial.entry_id = rows.entry.pk
    bulk.insert(Trial, rows.trials)

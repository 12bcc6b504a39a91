"""The one way in: read a stored archive, then place, check, score and save its job in one transaction."""

from collections.abc import Sequence

from django.core.files.storage import default_storage
from django.db import transaction

from boards.checks.findings import is_kept
from boards.checks.rerolls import settled_trials
from boards.checks.trials import JobContext
from boards.ingest import revisions
from boards.ingest.build import EntryRows, entry_rows
from boards.ingest.read import ParsedUpload, read_upload
from boards.ingest.redact import redact_entry, redact_job
from boards.jobfiles.fingerprints import outcomes_fingerprint
from boards.jobfiles.refusals import Refusal
from boards.jobs.check_ins import close_draw, match_check_in, quick_draw_of
from boards.jobs.settled import settled_before
from boards.leaderboard.decisions import apply_decisions, carry_decisions
from boards.leaderboard.placement import place_entry, redirect_board
from boards.leaderboard.ranking import refresh_boards
from boards.models import Entry, Job, Revision, Trial, Upload
from boards.models.bulk import insert_trials
from boards.models.jobs import RULES_VERSION
from catalog.changes import current_catalog, exclusive_write


def ingest(upload: Upload) -> None:
    """Raises Refusal. Safe to run twice at once: only the first to finish changes anything."""
    with read_upload(upload) as parsed:
        while True:
            # It reads archives, so it comes before the lock, and again if a like upload has landed meanwhile.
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
    state = Job.State.DRAFT if upload.is_draft else Job.State.PUBLIC
    job = Job.objects.filter(public_id=source.id).first() or Job(public_id=source.id, owner=upload.owner, state=state)
    if job.owner_id != upload.owner_id:
        raise Refusal(
            "job-taken", f"Another account has already uploaded the job {source.id}; if it is yours, ask a maintainer."
        )
    earlier = list(job.revisions.all()) if job.pk else []
    if revisions.is_duplicate(parsed, files_fingerprint, earlier):
        upload.state = Upload.State.DUPLICATE
    else:
        _check_is_wanted(upload, job, earlier)
        revision = Revision(number=len(earlier) + 1, upload=upload, files_fingerprint=files_fingerprint)
        set_fingerprints(revision, parsed)
        job.is_example = upload.is_example
        # The latest run holds the rank, so repairing an old run's files must not make it the latest.
        if not revisions.same_results(revision, earlier[-1:]):
            job.uploaded_at = upload.created_at
        save_job(job, parsed, revision, earlier)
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
            "This job has been published, so a revision of it cannot be a draft; upload it without `draft`.",
        )


def set_fingerprints(revision: Revision, parsed: ParsedUpload) -> None:
    revision.fingerprint, revision.settled_trials = parsed.fingerprint, settled_trials(parsed.source)
    revision.outcomes_fingerprint = outcomes_fingerprint(parsed.source)


def save_job(job: Job, parsed: ParsedUpload, revision: Revision, earlier: Sequence[Revision]) -> None:
    """Replace the job's rows with those of its latest revision, which is new or is being rebuilt."""
    source, pack, is_new = parsed.source, parsed.pack, revision.pk is None
    if old_pack := job.pack:
        transaction.on_commit(lambda: default_storage.delete(old_pack), robust=True)
    job.name, job.runner, job.runner_version = source.name, source.runner, source.runner_version
    job.results_epoch, job.rules_version = source.results_epoch, RULES_VERSION
    job.pack, job.files_at, job.secrets_at = pack.name, pack.files_at[""], pack.secrets_at
    announced = match_check_in(job, source)
    redact_job(job, parsed.secrets)
    job.save()

    context = JobContext(source, settled_before(job, earlier), announced, quick_draw_of(job.draw))
    rows = [entry_rows(context, entry, parsed.secrets, pack.files_at) for entry in source.entries]
    before = list(job.entries.select_related("board"))
    if is_new and earlier:
        revisions.record_reasons(earlier[-1], before)
    revisions.keep_entry_ids(job, before, rows)
    remaining = {each.entry.pk for each in rows if each.entry.pk}
    Trial.objects.filter(entry__job=job).delete()
    job.entries.exclude(pk__in=remaining).delete()
    same = revisions.same_results(revision, earlier)
    for each in rows:
        if not is_new:
            each.entry.findings += revision.kept_reasons.get(str(each.entry.pk), [])
        elif same:
            each.entry.findings += revisions.reasons_to_keep(same, each.entry.pk, remaining)
        if parsed.has_secrets:
            redact_entry(each, parsed.secrets, current_catalog())
        each.entry.job = job
        _save_entry(each)

    entries = [each.entry for each in rows]
    if is_new:
        revision.job, revision.scores = job, list(map(_score_record, entries))
        revision.kept_reasons = {e.pk: kept for e in entries if (kept := list(filter(is_kept, e.findings)))}
        revision.save()
    boards = {entry.pk: entry.board for entry in entries}
    # In a rebuild, it is new rules that move an entry, not its owner.
    moves = [(old.board, boards[old.pk]) for old in before if not is_new and boards.get(old.pk, old.board) != old.board]
    for old_board, board in moves:
        carry_decisions(job, old_board, board)
    apply_decisions(job)
    close_draw(job)
    refresh_boards(entry.board_id for entry in (*before, *entries))
    for old_board, board in moves:
        redirect_board(old_board.pk, board.pk)


def _save_entry(rows: EntryRows) -> None:
    renamed = place_entry(rows.entry, rows.detail, current_catalog())
    rows.entry.save()
    rows.detail.entry = rows.entry
    rows.detail.save()
    for trial in rows.trials:
        trial.entry_id, trial.task = rows.entry.pk, renamed.get(trial.task, trial.task)
    insert_trials(rows.trials)


def _score_record(entry: Entry) -> dict[str, object]:
    shown = {"entry": str(entry), "dataset": entry.dataset_name, "score": entry.score, "bounded": bool(entry.interval)}
    return {"id": entry.pk, "key": entry.key, **shown}

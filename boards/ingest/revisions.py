"""Compares an upload with its job's earlier revisions: finds duplicates, and carries over entry ids and reasons."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from django.db.models import QuerySet

from boards.attempts.uploads import ShownAttempts
from boards.findings.codes import CODES
from boards.ingest.build import EntryRows
from boards.ingest.read import ParsedUpload, read_files_fingerprint
from boards.jobs.receipts import receipts_of
from boards.models import Entry, Job, Revision, Trial, Upload


def with_equal_results(upload: Upload, parsed: ParsedUpload) -> QuerySet[Revision]:
    """The revisions with the very same result.json files. Only their other files can show a duplicate."""
    own = Revision.objects.filter(job__public_id=parsed.source.id, job__owner__in=upload.owner_ids)
    return own.filter(fingerprint=parsed.fingerprint).exclude(upload=upload)


def fingerprint_files(upload: Upload, parsed: ParsedUpload) -> str:
    """Fingerprint the files of those revisions, and return the upload's own. Few uploads need this second pass."""
    if not (revisions := list(with_equal_results(upload, parsed).select_related("upload"))):
        return ""
    for revision in (revision for revision in revisions if not revision.files_fingerprint):
        Revision.objects.filter(pk=revision.pk).update(files_fingerprint=read_files_fingerprint(revision.upload))
    return read_files_fingerprint(upload)


def is_duplicate(job: Job, upload: Upload, parsed: ParsedUpload, files_fingerprint: str) -> bool:
    """An old archive sent again is a duplicate, so it cannot undo a resume, unless it restores dropped attempts."""
    if not files_fingerprint or not (twin := job.revisions.filter(files_fingerprint=files_fingerprint).last()):
        return False
    kinds = {found.get("facts", {}).get("kind") for entry in job.entries.all() for found in entry.reasons}
    if kinds.isdisjoint({"dropped", "witnessed"}) or twin == job.revisions.last():
        return True
    return bool(ShownAttempts(job, upload, parsed.source, receipts_of(job, parsed.source, upload.created_at)).dropped)


def keep_entry_ids(job: Job, rows: Sequence[EntryRows]) -> None:
    """Give each entry the id, and so the URL, of the one that it replaces. Match by key, then trials, then names."""
    before = list(job.entries.all())
    taken: set[int] = set()

    def match(candidates: Callable[[EntryRows], Iterable[int | None]]) -> None:
        for each in rows:
            if not each.entry.pk and (pk := next((pk for pk in candidates(each) if pk and pk not in taken), None)):
                each.entry.pk = pk
                taken.add(pk)

    by_key = {old.key: old.pk for old in before}
    match(lambda each: [by_key.get(each.entry.key)])
    if left := [old for old in before if old.pk not in taken]:
        owners = dict(Trial.objects.filter(entry__in=left).values_list("key", "entry"))
        match(lambda each: (pk for pk, _ in Counter(owners.get(trial.key) for trial in each.trials).most_common()))
        match(lambda each: (old.pk for old in left if _names(old) == _names(each.entry)))
    # The revisions remember ids too, for an entry that comes back and for a rebuild that finds the rows gone.
    recorded = {each["key"]: each["id"] for scores in job.revisions.values_list("scores", flat=True) for each in scores}
    match(lambda each: [recorded.get(each.entry.key)])


def _names(entry: Entry) -> tuple[str, str, str]:
    return entry.dataset_name, entry.agent, entry.model


def same_results(revision: Revision, earlier: Sequence[Revision]) -> Revision | None:
    """The latest earlier revision with equal results. One that an upgrade could not read has only `fingerprint`."""
    for each in reversed(earlier):
        if each.outcomes_fingerprint == revision.outcomes_fingerprint or each.fingerprint == revision.fingerprint:
            return each
    return None


def record_reasons(superseded: Revision) -> None:
    superseded.kept_reasons = {
        entry.pk: [found for found in entry.reasons if CODES[found["code"]].lasts]
        for entry in superseded.job.entries.all()
    }
    superseded.save(update_fields=["kept_reasons"])


def keep_reasons(same: Revision, rows: Sequence[EntryRows]) -> None:
    """Each entry gets those that it had in the revision `same`, and those of entries that were merged or split."""
    remaining = {str(each.entry.pk) for each in rows}
    for each in rows:
        own = str(each.entry.pk)
        for pk, reasons in same.kept_reasons.items():
            if pk == own or pk not in remaining or own not in same.kept_reasons:
                # The record of attempts knows what was dropped, and by today's rules.
                kept = (found for found in reasons if found.get("facts", {}).get("kind") != "dropped")
                each.detail.findings += [found | {"kept": True} for found in kept]


def scores_of(job: Job) -> list[dict[str, object]]:
    return [
        {"id": entry.pk, "key": entry.key, "entry": str(entry), "dataset": entry.dataset_name}
        | {"score": entry.score, "bounded": bool(entry.interval)}
        for entry in job.entries.order_by("pk")
    ]

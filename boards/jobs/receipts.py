"""Stores the plan and receipts of a run with the plugin, and finds them when its job is uploaded."""

from collections.abc import Sequence
from datetime import datetime
from itertools import product
from typing import NamedTuple

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q
from django.utils import timezone

from boards.attempts.binding import may_bind
from boards.attempts.keys import attempt_key, job_key, task_key, version_key
from boards.attempts.record import lock_records, remember, tell
from boards.attempts.uploads import ShownAttempts
from boards.entries.refresh import pools_open_to, refresh_entries, refresh_jobs
from boards.findings.errors import is_fair
from boards.findings.receipts import ON_TIME_SECONDS, Receipts, Seen
from boards.jobfiles import job as files
from boards.jobfiles.refusals import too_large
from boards.jobs.check_ins import came_before_trials
from boards.models import Attempt, CheckIn, Entry, Job, PlannedEntry, Receipt, Trial
from boards.models.check_ins import binding
from catalog.changes import exclusive_write
from wording import count

# A job's trials may each be tried this often, on average.
TRIES_OF_A_TRIAL = 3


class Sent(NamedTuple):
    """A receipt, and what only the record of attempts keeps of it."""

    receipt: Receipt
    digest: str
    version: str
    never_reached_model: bool


def add_receipts(check_in: CheckIn, sent: Sequence[Sent]) -> int:
    """Returns how many were new. The first of a trial and kind stands. Few batches need the site's write lock."""
    now = timezone.now()
    with transaction.atomic():
        lock_records(check_in.bound_ids)
        check_in.refresh_from_db(fields=["owner", "uploader", "n_receipts", "n_ended"])
        bound = check_in.bound_ids
        stored = check_in.receipts.filter(trial_id__in={each.receipt.trial_id for each in sent})
        known = set(stored.values_list("trial_id", "is_end"))
        new = {
            key: each for each in reversed(sent) if (key := (each.receipt.trial_id, each.receipt.is_end)) not in known
        }
        if not new:
            return 0
        if check_in.n_receipts + len(new) > (limit := 2 * TRIES_OF_A_TRIAL * settings.JOB_LIMITS.trials):
            raise too_large("The run", count(limit, "receipt"), "start a new job")
        for receipt, *_ in new.values():
            receipt.check_in, receipt.received = check_in, now.timestamp()
        ends = [each for each in Receipt.objects.bulk_create(each.receipt for each in new.values()) if each.is_end]
        CheckIn.objects.filter(pk=check_in.pk).update(
            n_receipts=F("n_receipts") + len(new),
            n_ended=F("n_ended") + len(ends),
            n_passed=F("n_passed") + sum((each.reward or 0) >= 1 for each in ends),
            n_errors=F("n_errors") + sum(bool(each.error) for each in ends),
            heard_at=now,
        )
        # Starts come before ends, which know less of when a trial started.
        attempts = remember(bound[0], (_attempt(check_in, *new[key]) for key in sorted(new)))
        tell(bound[1:], attempts.values())
        is_due = _follow_plan(check_in) | _note_job(check_in)
    earliest = {each.agent: each.start for each in sorted(attempts.values(), key=_latest_first) if each.is_fair}
    pools = {
        pk
        for owner_id, each in product(bound, earliest.items())
        for pk in pools_open_to(owner_id, *each, with_notes=not check_in.n_ended)
    }
    if pools:
        with exclusive_write():
            refresh_entries(pools)
    if is_due:
        refresh_jobs([check_in.job_key])
    return len(new)


def _latest_first(attempt: Attempt) -> float:
    return -(attempt.start or 0)


def _attempt(check_in: CheckIn, receipt: Receipt, digest: str, version: str, never_reached_model: bool) -> Attempt:
    key = attempt_key(check_in.job_key, receipt.trial_id)
    fair = is_fair(receipt.error, receipt.is_end, never_reached_model)
    is_on_time = abs(receipt.received - (check_in.clock_offset or 0) - receipt.happened) <= ON_TIME_SECONDS
    return Attempt(
        key=key,
        job=job_key(check_in.job_key),
        shown_at=receipt.received,
        task=digest or task_key(receipt.task),
        agent=receipt.name_key,
        version=version_key(version) * receipt.is_end,
        start=receipt.happened,
        is_fair=fair,
        outcome=key * (fair and is_on_time),
        is_reported=True,
    )


def add_plan(check_in: CheckIn, planned: Sequence[PlannedEntry], n_trials: int) -> None:
    """The first plan stands."""
    with transaction.atomic():
        lock_records(check_in.bound_ids)
        if check_in.planned.exists():
            return
        PlannedEntry.objects.bulk_create(planned)
        CheckIn.objects.filter(pk=check_in.pk).update(n_planned=n_trials)
        is_due = _follow_plan(check_in)
    if is_due:
        refresh_jobs([check_in.job_key])


def _follow_plan(check_in: CheckIn) -> bool:
    """Joins the plan and the receipts, whichever came first. Returns whether an entry may count this run from now."""
    planned, has_started = list(check_in.planned.all()), False
    for each in planned:
        if not each.name_key and (receipt := check_in.receipts.filter(run_key=each.run_key).first()):
            each.name_key, has_started = receipt.name_key, True
            each.save(update_fields=["name_key"])
    unknown = Attempt.objects.filter(job=job_key(check_in.job_key), owner__in=check_in.bound_ids, setup="")
    for each in planned:
        # A receipt cannot tell apart two agents that differ only in their settings.
        alike = (other for other in planned if other.name_key == each.name_key)
        if each.name_key and all((other.setup_key, other.changes) == (each.setup_key, each.changes) for other in alike):
            unknown.filter(agent=each.name_key).update(setup=each.setup_key, changes=each.changes)
    witnessed = Entry.objects.filter(is_witnessed=True)
    return has_started and any(witnessed.filter(may_bind(each)).exists() for each in check_in.bound_ids)


def _note_job(check_in: CheckIn) -> bool:
    """Its job holds a run if it has every fair attempt that was reported. Returns whether that has changed."""
    if not (job := Job.objects.filter(public_id=check_in.job_key, owner=check_in.owner_id or 0).first()):
        return False
    reported = Attempt.objects.filter(job=job_key(job.public_id), owner=job.owner_id, is_reported=True)
    is_held = Exists(Trial.objects.filter(attempt=OuterRef("key"), entry__job=job))
    holds = reported.filter(is_held).exists() and not reported.filter(~is_held, is_fair=True).exists()
    return bool(CheckIn.objects.filter(pk=check_in.pk).exclude(is_in_its_job=holds).update(is_in_its_job=holds))


def note_upload(job: Job) -> None:
    for check_in in job.owner.check_ins.filter(job_key=job.public_id, n_receipts__gt=0):
        _note_job(check_in)
        # A receipt need not say what the agent calls itself.
        for run_key, name_key in job.entries.values_list("run_key", "name_key"):
            check_in.planned.filter(run_key=run_key, name_key=run_key).update(name_key=name_key)


def receipts_of(job: Job, source: files.Job, uploaded_at: datetime) -> Receipts | None:
    is_its_own = Q() if job.registered_at else Q(owner=job.owner_id)
    check_in = CheckIn.objects.filter(is_its_own, job_key=job.public_id, clock_offset__isnull=False).first()
    return _receipts(check_in, source, uploaded_at) if check_in else None


def receipts_of_originals(shown: ShownAttempts) -> list[Receipts]:
    """Receipts go by a trial's id, so those of its owner's and uploaders' runs count under any other job id too."""
    others = shown.job_keys - {job_key(shown.source.id)}
    runs = CheckIn.objects.filter(binding(shown.job.bound_ids), n_receipts__gt=0).defer("announced") if others else ()
    return [_receipts(run, shown.source, shown.upload.created_at) for run in runs if job_key(run.job_key) in others]


def _receipts(check_in: CheckIn, source: files.Job, uploaded_at: datetime) -> Receipts:
    """Later ones may be of a resumed run, which these files cannot have."""
    seen: dict[bool, dict[str, Seen]] = {False: {}, True: {}}
    rows = check_in.receipts.filter(received__lte=uploaded_at.timestamp())
    for is_end, trial_id, received, *rest in rows.values_list("is_end", "trial_id", "received", *Seen._fields[:-1]):
        seen[is_end][trial_id] = Seen._make([*rest, received - (check_in.clock_offset or 0)])
    return Receipts(source, came_before_trials(check_in, source), starts=seen[False], ends=seen[True])

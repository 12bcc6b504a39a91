"""Writes the record. What it was told first stands, so no later edit makes an attempt another. Use a transaction."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from operator import attrgetter
from typing import Any

from django.contrib.auth import get_user_model
from django.db.models import Q, QuerySet

from boards.attempts.keys import job_key
from boards.jobfiles.values import fingerprint
from boards.models import Attempt, Job, Trial, bulk

TOLD = ("name", "task", "agent", "version", "setup", "start", "is_fair", "outcome", "changes")
MERGED = (*TOLD, "was_public", "is_reported", "shown_at")
KEYS_IN_A_QUERY = 10_000


def lock_records(owner_ids: Collection[int]) -> None:
    """Receipts come without the site's write lock. The order keeps two members of a team from a deadlock."""
    list(get_user_model().objects.select_for_update(no_key=True).filter(pk__in=owner_ids).order_by("pk").only("pk"))


def remember(owner_id: int, shown: Iterable[Attempt]) -> dict[str, Attempt]:
    """Returns them by key, as the record now has them. The caller has locked it."""
    attempts: dict[str, Attempt] = {}
    for each in shown:
        each.owner_id = owner_id
        _merge(attempts.setdefault(each.key, each), each)
    keys, values, changed = list(attempts), attrgetter(*MERGED, "pk"), []
    for start in range(0, len(keys), KEYS_IN_A_QUERY):
        for old in Attempt.objects.filter(owner=owner_id, key__in=keys[start : start + KEYS_IN_A_QUERY]):
            before, new = values(old), attempts[old.key]
            # A rebuild reads the same upload by today's rules.
            for field in TOLD if new.agent and new.upload and old.upload == new.upload and not old.is_reported else ():
                setattr(old, field, getattr(new, field))
            attempts[old.key] = _merge(old, new)
            changed += [values(old)] * (values(old) != before)
    bulk.update(Attempt, MERGED, changed)
    bulk.insert(Attempt, (each for each in attempts.values() if not each.pk))
    return attempts


def tell(owner_ids: Iterable[int], attempts: Collection[Attempt]) -> None:
    """Puts copies into each of these records."""
    for owner_id in owner_ids:
        remember(owner_id, map(_unsaved, attempts))


def _unsaved(attempt: Attempt) -> Attempt:
    (copied := copy(attempt)).pk = None
    return copied


def share(job_ids: Iterable[str], attempt_keys: Iterable[str], owner_ids: Collection[int]) -> None:
    """What one of these owners has shown of the jobs, or of those that first showed the attempts, all of them have."""
    lock_records(owner_ids)
    if len(owner_ids) > 1:
        known, jobs = Attempt.objects.filter(owner__in=owner_ids), set(map(job_key, job_ids))
        keys = list(attempt_keys)
        for start in range(0, len(keys), KEYS_IN_A_QUERY):
            jobs.update(known.filter(key__in=keys[start : start + KEYS_IN_A_QUERY]).values_list("job", flat=True))
        tell(owner_ids, list(known.filter(job__in=jobs).order_by("shown_at")))


def fair_among(owner_id: int, keys: Sequence[str], condition: Q) -> set[str]:
    fair = Attempt.objects.filter(condition, owner=owner_id, is_fair=True).values_list("key", flat=True)
    starts = range(0, len(keys), KEYS_IN_A_QUERY)
    return {key for start in starts for key in fair.filter(key__in=keys[start : start + KEYS_IN_A_QUERY])}


def _merge(old: Attempt, new: Attempt) -> Attempt:
    if old is not new:
        # An upload says more exactly than a receipt what is to be kept.
        if old.outcome == old.key:
            old.outcome = new.outcome or old.outcome
        # No changes is an answer too, once the setup is known.
        changes, shown_at = old.changes if old.setup else new.changes, min(old.shown_at, new.shown_at)
        for field in MERGED:
            setattr(old, field, getattr(old, field) or getattr(new, field))
        old.changes, old.shown_at = changes, shown_at
    return old


def attempts_of(jobs: QuerySet[Job], job_ids: Iterable[str]) -> QuerySet[Attempt]:
    """Those that jobs of these ids first showed or now hold, of any account."""
    held = Trial.objects.filter(entry__job__in=jobs).values("attempt")
    first_shown = Attempt.objects.filter(job__in=list(map(job_key, job_ids))).values("key")
    return Attempt.objects.filter(Q(key__in=held.union(first_shown, all=True)))


def note_published(job: Job) -> None:
    own = attempts_of(Job.objects.filter(pk=job.pk), [job.public_id]).filter(owner__in=job.bound_ids)
    own.filter(was_public=False).update(was_public=True)


def hand_over(job: Job, new_owner_id: int) -> None:
    """Its new owner counts as the first to have shown its trials, but is not bound by what the other sent."""
    theirs = attempts_of(Job.objects.filter(pk=job.pk), [job.public_id]).filter(owner=job.owner_id)
    rows = theirs.values_list("key", "job", "shown_at")
    lock_records([new_owner_id])
    remember(new_owner_id, (Attempt(key=key, job=first, upload="-", shown_at=at - 1) for key, first, at in rows))


def erase_names(job: Job) -> None:
    attempts_of(Job.objects.filter(pk=job.pk), [job.public_id]).filter(owner__in=job.bound_ids).update(name="")


def with_earlier_signals(job: Job, found: Mapping[int, list[Any]]) -> dict[int, list[Any]]:
    """`found` has this revision's signals by trial. Notes the codes that flag, and adds those of earlier ones."""
    upload, trials = job.revisions.latest("number").upload_id.hex, Trial.objects.filter(entry__job=job)
    attempts = Attempt.objects.filter(owner__in=job.bound_ids, key__in=trials.values("attempt"))
    known: defaultdict[str | None, tuple[list[int], dict[str, Any]]] = defaultdict(lambda: ([], {}))
    for attempt, pk, noted in attempts.values_list("key", "pk", "signals"):
        known[attempt][0].append(pk)
        known[attempt][1].update(noted or {})
    signals, changed = dict(found), []
    for trial, key in trials.values_list("pk", "attempt"):
        if key in known and (trial in found or known[key][1]):
            (pks, codes), own = known[key], found.get(trial, [])
            seen = fingerprint([[each["code"], each["excerpt"]] for each in own])
            now = {each["code"]: [upload, seen] for each in own if "excuse" not in each}
            earlier = {code: last for code, last in codes.items() if code not in now and last[0] != upload}
            changed += [(earlier | now, pk) for pk in pks]
            blank = {"step": 0, "excerpt": "", "trajectory": "", "file": ""}
            signals[trial] = own + [{"code": code, "removed": last[1], **blank} for code, last in earlier.items()]
    bulk.update(Attempt, ["signals"], changed)
    return signals

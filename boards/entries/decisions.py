"""What maintainers' decisions mean for a job's trials and entries."""

from collections.abc import Sequence

from django.db.models import F, OuterRef, Q, Subquery

from boards.attempts.keys import job_key
from boards.models import Action, Attempt, Board, Decision, Entry, Job, Trial


def voids_on(job: Job) -> list[Decision]:
    """Also those on its owner's and uploaders' other copies of its trials, even deleted ones."""
    voids, trials = Decision.objects.in_force(Action.VOID), Trial.objects.filter(entry__job=job)
    first_shown = Attempt.objects.filter(owner=job.owner_id, key=OuterRef("trial_key")).values("job")
    of_copies = voids.filter(trial_key__in=trials.values("attempt")).exclude(job_key=job.public_id)
    theirs = Job.objects.filter(owner__in=job.bound_ids).values("public_id")
    marked = of_copies.annotate(first=Subquery(first_shown), is_own=Q(job_key__in=theirs))
    rows = marked.values_list("pk", "job_key", "first", "is_own")
    own = [pk for pk, job_id, first, is_own in rows if is_own or first == job_key(job_id)]
    return list(voids.filter(Q(job_key=job.public_id) | Q(pk__in=own)))


def mark_trials(job: Job) -> None:
    """A void scores a trial 0. A clear holds while the trial has the signals that the maintainer read."""
    decisions, trials = Decision.objects.filter(job_key=job.public_id), Trial.objects.filter(entry__job=job)
    if not (decisions | Decision.objects.filter(action=Action.VOID, trial_key__in=trials.values("attempt"))).exists():
        return
    voided = [each.trial_key for each in voids_on(job)]
    restored = {"is_voided": False, "reward": F("voided_reward"), "voided_reward": None}
    trials.filter(is_voided=True).exclude(key__in=voided).update(**restored)
    newly = trials.filter(key__in=voided, is_voided=False)
    newly.filter(reward__isnull=False).update(voided_reward=F("reward"), reward=0)
    newly.update(is_voided=True)

    clears = set(decisions.in_force(Action.CLEAR).values_list("trial_key", "signals_key"))
    trials.filter(is_cleared=True).update(is_cleared=False)
    named = trials.with_signals().filter(key__in=[key for key, _ in clears]).only("key", "signals")
    trials.filter(pk__in=[each.pk for each in named if (each.key, each.signals_key) in clears]).update(is_cleared=True)


def decided_on(parts: Sequence[Entry]) -> tuple[bool, bool]:
    """Whether any has a warning, and whether a maintainer has read them all."""
    job_ids = [part.latest_job.public_id for part in parts]
    decisions = list(
        Decision.objects.filter(job_key__in=job_ids, action__in=[Action.WARN, Action.READ], is_undone=False)
    )

    def is_read(part: Entry) -> bool:
        """It holds only for the revision that was read."""
        job = part.latest_job
        return any(
            each.created_at >= job.uploaded_at
            and not job.revisions.filter(upload__created_at__gt=each.created_at).exists()
            for each in decisions
            if (each.job_key, each.entry_key) == (job.public_id, part.key)
        )

    return any(each.action == Action.WARN for each in decisions), all(map(is_read, parts))


def carry_decisions(entry: Entry, old: Board) -> list[str]:
    """Jobs that leave a dataset take its Hide and Warn along, as copies. Returns the ids of those that got one."""
    got = []
    for decision in Decision.objects.notices().filter(dataset_key=old.dataset_key, job_key=""):
        same = {field: getattr(decision, field) for field in ("action", "reason", "by", "created_at")}
        for job in entry.jobs.exclude(public_id__in=decision.copies.filter(is_undone=False).values("job_key")):
            got.append(decision.copies.create(job_key=job.public_id, **same).job_key)
    return got

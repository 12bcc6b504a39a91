"""What the record holds that bears on an entry, beyond the entry's own jobs."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from django.db.models import Exists, Max, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from boards.attempts.binding import records_for
from boards.attempts.keys import AgentKeys, job_key, task_key
from boards.findings.board_rules import allows
from boards.findings.settings import is_rerun
from boards.models import Attempt, Decision, Entry, Trial
from catalog.identity import Catalog, follows_in
from catalog.rules import Rules
from catalog.task_sets import Kind
from catalog.versions import later_versions


class LeftOut(NamedTuple):
    """A fair attempt that a pooled entry could have had."""

    task: str
    start: float
    job: str
    # Its job is in the pool, but without it.
    is_removed: bool
    # The ids of the parts whose trials may have replaced it. Those of a single job replace nothing.
    judged_with: frozenset[int]


def left_out_of(parts: Sequence[Entry], catalog: Catalog, carried: Mapping[int, Mapping[str, str]]) -> list[LeftOut]:
    """The parts of each version of the dataset are judged apart. `carried` has the older ones' newer task names."""
    found = attempts_outside([part for part in parts if part.pk not in carried], catalog, beside=parts)
    for version in {part.board.dataset_key for part in parts if part.pk in carried}:
        older = [part for part in parts if part.board.dataset_key == version]
        names = {old: new for part in older for old, new in carried[part.pk].items()}
        outside = attempts_outside(older, catalog, beside=parts)
        found += [each._replace(task=names[each.task]) for each in outside if each.task in names]
    return found


def attempts_outside(
    parts: Sequence[Entry], catalog: Catalog, beside: Sequence[Entry] = (), more_tasks: Collection[str] = ()
) -> list[LeftOut]:
    """Those of the parts' agent at their tasks, with the tasks' own limits, that were once public or reported.

    The trials of `beside` are in the pool too.
    """
    # Also as its trials were first shown, or an edit could make them another agent's.
    held = Trial.objects.filter(entry__in=parts).values("attempt")
    own = Attempt.objects.filter(owner=parts[-1].latest_job.owner_id, key__in=held)
    agents = {AgentKeys(each.run_key, each.name_key, each.detail.version_key, each.detail.setup_key) for each in parts}
    first_shown = own.exclude(setup="").values_list("agent", "version", "setup").distinct()
    agents |= {AgentKeys(name, name, version, setup) for name, version, setup in first_shown}
    outside = _not_in_the_pool(parts, beside, {key for each in agents for key in each[:2]}, catalog)
    if not (rows := outside.values_list("key", "task", "start", "job", "changes", "agent", "version", "setup")):
        return []
    task_of, jobs = _task_finder(parts, more_tasks, catalog), {job_key(part.latest_job.public_id) for part in parts}
    judged_with = frozenset(part.pk for part in parts if len(jobs) > 1)
    # An attempt may be in several of the records.
    found = {
        attempt: LeftOut(task, start or 0, first_job, first_job in jobs, judged_with)
        for attempt, key, start, first_job, changes, *agent in rows
        if (task := task_of(key)) and any(each.fit(*agent) for each in agents)
        if all(_could_count(code, settings, parts[-1].board.rules) for code, settings in (changes or {}).items())
    }
    return list(found.values())


def _not_in_the_pool(
    parts: Sequence[Entry], beside: Sequence[Entry], agents: Collection[str], catalog: Catalog
) -> QuerySet[Attempt]:
    job = parts[-1].latest_job
    # A quick run gives a pool no trials, so putting it there is all that its owner can do.
    in_the_pool = Entry.objects.publishable().filter(owner=job.owner_id, job__pool=job.pool).exclude(job__pool="")
    is_pooled = Q(entry__in=[*parts, *beside, *in_the_pool.filter(board__kind=Kind.QUICK).values_list("pk", flat=True)])
    # Nor does a later version's run. It is no second try if it came afterwards.
    if later := later_versions(parts[-1].board.dataset_key, follows_in(catalog)):
        end = Trial.objects.filter(entry__in=parts).aggregate(end=Max("start_time", default=0.0))["end"]
        is_pooled |= Q(entry__in=list(in_the_pool.filter(board__dataset_key__in=later).only("pk")), start_time__gt=end)
    own = Attempt.objects.filter(records_for(parts))
    shown = own.filter(Q(was_public=True) | Q(is_reported=True), is_fair=True, agent__in=agents, start__isnull=False)
    # With NOT EXISTS, SQLite would read all of a part's trials for each attempt.
    return own.filter(key__in=shown.values("key").difference(Trial.objects.filter(is_pooled).values("attempt")))


def _task_finder(parts: Sequence[Entry], more_tasks: Collection[str], catalog: Catalog) -> Callable[[str], str | None]:
    """From an `Attempt.task` to the name of one of these tasks, in any release of the dataset."""
    releases = next((each.releases for each in catalog if each.slug == parts[-1].board.dataset_key), ())
    names = {task_key(name): name for name in more_tasks}
    for part in parts:
        for name, digest in part.detail.digests.items():
            names[digest] = names[task_key(name)] = part.detail.renamed.get(name, name)
    tasks = set(names.values())

    @cache
    def task_of(key: str) -> str | None:
        in_any_release = (task for each in releases for task in each.tasks_with(key))
        return names.get(key) or next(filter(tasks.__contains__, in_any_release), None)

    return task_of


def _could_count(code: str, settings: list[list[Any]], rules: Rules) -> bool:
    return allows(rules, settings) if code == "limits-changed" else code == "derived" and is_rerun(settings)


def shown_first_by_others(parts: Sequence[Entry]) -> set[str]:
    """The keys of their attempts that another owner showed earlier, and has in a public job."""
    job, keys = parts[-1].latest_job, Trial.objects.filter(entry__in=parts).values("attempt")
    own = Attempt.objects.filter(owner=job.owner_id, key=OuterRef("key")).values("shown_at")
    public = Trial.objects.filter(
        Decision.objects.leave_public("entry__job__"), attempt=OuterRef("key"), entry__job__owner=OuterRef("owner")
    )
    theirs = Attempt.objects.filter(key__in=keys).exclude(owner=job.owner_id)
    if not theirs.exists():
        return set()
    since = Coalesce(Subquery(own), job.uploaded_at.timestamp())
    # A team and its uploader are shown an attempt at once. It is then the job that tells the copy.
    is_copy = Q(shown_at=since) & ~Q(job__in=[job_key(part.latest_job.public_id) for part in parts])
    earlier = theirs.filter(Exists(public), Q(shown_at__lt=since) | is_copy)
    return set(earlier.values_list("key", flat=True))

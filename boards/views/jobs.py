from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

from django.core.cache import caches
from django.db.models import F, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.views.decorators.http import require_safe

from boards.access.lookups import find_entry, find_entry_with_settings, find_job, pooled_entries, signed_in
from boards.access.visibility import acts_for, may_see_originals
from boards.analysis.task_results import task_page
from boards.history.failures import TrialFilter, failures_of, read_details
from boards.history.progress import progress_of
from boards.leaderboard.run_commands import run_for_entry, settings_left_out
from boards.models import Action, Binding, Decision, Entry, EntryDetail, Job
from boards.pools.offers import offer_for
from boards.views.paging import page_of, render_page, wants_partial
from boards.views.pools import pooled_context

# A job with more entries than this links to each one's results by task.
ENTRIES_WITH_TASKS = 4
GROUPS_LISTED = 15
# The cache limits the number of its values, not their size.
LONGEST_CACHED = 200_000


@require_safe
def job(request: HttpRequest, job_id: str) -> HttpResponse:
    job = find_job(request, job_id)
    entries = Entry.objects.visible_to(request.user).filter(job=job)
    page = page_of(request, entries.for_display().order_by("pk"))
    with_tasks = page.paginator.count <= ENTRIES_WITH_TASKS
    settings = _settings(list(page))
    is_own = acts_for(request.user, job.owner_id)
    context = {
        "job": job,
        "page": page,
        **_decisions(Job.objects.filter(pk=job.pk), job.owner_id),
        **(_for_its_owner(request, job) if is_own else {}),
        "pooled": pooled_entries(request.user, page),
        "offer": next(filter(None, map(offer_for, page[:ENTRIES_WITH_TASKS])), None) if is_own else None,
        "entries": [
            (
                entry,
                settings[entry.pk],
                _results(request, entry) | {"tasks": task_page(entry, None)} if with_tasks else None,
            )
            for entry in page
        ],
        "revisions": job.revisions.select_related("upload").order_by("-number"),
        "sees_originals": may_see_originals(request.user, job),
    }
    return render(request, "jobs/job.html", context)


@require_safe
def entry(request: HttpRequest, entry_id: int) -> HttpResponse:
    entry = find_entry(request, entry_id)
    if entry.pk != entry_id:
        return redirect(entry)
    context: dict[str, Any] = {"entry": entry, "job": entry.latest_job, "task_table": _task_table(request, entry)}
    if not wants_partial(request, "tasks"):
        context |= {
            **_decisions(entry.jobs, entry.owner_id),
            **(_for_its_owner(request, entry.job) if entry.job and acts_for(request.user, entry.owner_id) else {}),
            **(pooled_context(request, entry) if entry.pool else {"pooled": pooled_entries(request.user, [entry])}),
            "results": _results(request, entry),
            "settings": _settings([entry])[entry.pk],
        }
    return render_page(request, "jobs/entry.html", context, "tasks")


@require_safe
def reproduce(request: HttpRequest, entry_id: int) -> HttpResponse:
    entry = find_entry_with_settings(request, entry_id)
    context = {
        "entry": entry,
        "run": replace(run_for_entry(entry), rules=entry.board.rules),
        "left_out": settings_left_out(entry.detail.settings),
    }
    return render(request, "jobs/reproduce.html", context)


def _results(request: HttpRequest, entry: Entry) -> dict[str, Any]:
    def failures() -> str:
        groups = failures_of([entry])
        read_details(groups[:GROUPS_LISTED])
        context = {"entry": entry, "groups": groups[:GROUPS_LISTED], "n_failed": sum(len(it.trials) for it in groups)}
        return render_to_string("jobs/failures.html", context | {"n_more": len(groups[GROUPS_LISTED:])})

    return {"progress": progress_of(entry, request.user), "failures": _cached("failures", entry, failures)}


def _task_table(request: HttpRequest, entry: Entry) -> str:
    """The first page, which most readers stop at, is cached."""

    def table() -> str:
        only = TrialFilter(request.GET, entry.counted_trials.annotate(as_task=F("links__task")))
        is_filtered = only.is_valid() and only.form.has_changed()
        tasks = task_page(entry, request.GET.get("page"), only.qs if is_filtered else None)
        context = {"entry": entry, "tasks": tasks, "only": only.form.cleaned_data if is_filtered else None}
        return render_to_string("jobs/tasks.html", context, request)

    return table() if request.GET else _cached("tasks", entry, table)


def _cached(name: str, entry: Entry, draw: Callable[[], str]) -> str:
    cache, key = caches["boards"], f"{name}-{entry.pk}-{entry.board.version}"
    if (drawn := cache.get(key)) is None and len(drawn := draw()) <= LONGEST_CACHED:
        cache.set(key, drawn)
    return cast(str, drawn)


def _settings(entries: list[Entry]) -> dict[int, list[tuple[str, list[str]]]]:
    tables = EntryDetail.objects.filter(entry__in=entries).values_list("pk", "settings")
    return {entry.pk: [] for entry in entries} | {pk: sorted(table.items()) for pk, table in tables}


def _for_its_owner(request: HttpRequest, job: Job) -> dict[str, Any]:
    user = signed_in(request)
    links = list(job.secret_links.select_related("maker").order_by("maker")) if job.is_draft else []
    return {
        "own_link": next((link for link in links if link.maker == user), None),
        "sharers": [link.maker for link in links],
        "may_move": bool(user.teams) and user.manages(job.owner),
        "uploaders": job.bound.filter(is_team=False).order_by("username") if job.owner.is_team else [],
    }


def _decisions(jobs: QuerySet[Job], owner_id: int) -> dict[str, Any]:
    # Who uploaded a team's job is not public, and while that account is suspended neither is the job.
    suspends = Q(
        action=Action.SUSPEND, is_undone=False, account__in=Binding.objects.filter(job__in=jobs).values("owner")
    )
    of_the_owner = Q(account=owner_id) & ~Q(action=Action.VERIFY) & ~Q(undoes__action=Action.VERIFY)
    decisions = Decision.objects.filter(Q(job_key__in=jobs.values("public_id")) | of_the_owner | suspends)
    # Few jobs have any, and this is the cheapest way to ask.
    if not decisions.exists():
        return {}
    return {"notices": decisions.notices(), "decisions": decisions.select_related("by", "undoes", "account")[:50]}

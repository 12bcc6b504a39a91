"""Putting jobs in a pool, and a pooled entry's pages."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from boards.access.lookups import find_entry, find_entry_with_settings, pooled_entries, signed_in
from boards.access.visibility import acts_for
from boards.jobfiles.refusals import Refusal
from boards.jobs.actions import name_pool, set_pool
from boards.leaderboard.run_commands import settings_left_out
from boards.models import Entry, Job, PoolRecord, Upload
from boards.pools.left_out import jobs_left_out
from boards.pools.names import pool_name
from boards.pools.remaining import remaining_for
from boards.pools.splits import siblings_of
from boards.views.guards import posted, require_get_or_post
from boards.views.paging import page_of
from catalog.stale_forms import RefusesStaleEdits, locked_if_posted
from wording import count

LEFT_OUT_LISTED = 20


@contextmanager
def warning_of_unranked_pools(request: HttpRequest) -> Iterator[None]:
    pooled = Entry.objects.filter(owner__in=signed_in(request).owner_ids, job=None)
    ranked = list(pooled.filter(status=Entry.Status.RANKED).values_list("pk", flat=True))
    yield
    for entry in pooled.filter(pk__in=ranked, status=Entry.Status.UNRANKED):
        why = ", ".join(found["code"] for found in entry.reasons)
        messages.warning(request, f"That unranks {entry} in the pool {entry.pool}, as {why}. Its page says what to do.")


@require_POST
@login_required
def pool_jobs(request: HttpRequest) -> HttpResponse:
    ticked = set(request.POST.getlist("job"))
    jobs = list(Job.objects.filter(owner__in=signed_in(request).owner_ids, public_id__in=ticked))
    entries = Entry.objects.filter(job__in=jobs).only("pooled_in")
    is_leaving, left = "leave" in request.POST, list(entries.all())
    try:
        pool = "" if is_leaving else pool_name(request.POST.get("pool", ""))
        if not ticked:
            return _back(request, jobs, "Tick the jobs first.")
        if len(jobs) < len(ticked):
            return _back(
                request, jobs, "One of those jobs is no longer yours, so nothing has changed. Tick them again."
            )
        if not (pool or is_leaving):
            return _back(request, jobs, "Give the pool a name.")
        with warning_of_unranked_pools(request):
            set_pool(jobs, pool)
            where = f"the pool {pool}" if pool else "no pool"
            messages.success(request, f"{count(len(jobs), 'job is', 'jobs are')} now in {where}.{_waiting(jobs, pool)}")
    except Refusal as refusal:
        return _back(request, jobs, refusal.detail)
    pooled = pooled_entries(request.user, left if is_leaving else entries)
    return redirect(pooled[0]) if len(pooled) == 1 else to_bench(request, jobs)


def _waiting(jobs: list[Job], pool: str) -> str:
    is_all_public = all(job.state == Job.State.PUBLIC for job in jobs)
    return "" if is_all_public or not pool else " A job counts there only while it is published."


def _back(request: HttpRequest, jobs: list[Job], message: str) -> HttpResponse:
    messages.error(request, message)
    return to_bench(request, jobs)


def to_bench(request: HttpRequest, things: Sequence[Job | Upload]) -> HttpResponse:
    """That of their owner or, where nothing was ticked, the one that the form was on."""
    user = signed_in(request)
    named = (team for team in user.teams if team.username == request.POST.get("bench"))
    return redirect((things[0].owner if things else next(named, user)).bench_url)


class PoolForm(RefusesStaleEdits, forms.ModelForm[PoolRecord]):
    class Meta:
        model = PoolRecord
        fields = ["display_name", "pool"]
        labels = {"pool": "Name of the pool"}
        help_texts = {"pool": "The one that you upload its jobs to."}


@require_get_or_post
@login_required
def edit(request: HttpRequest, entry_id: int) -> HttpResponse:
    with locked_if_posted(request):
        entry = find_entry(request, entry_id)
        record = get_object_or_404(PoolRecord, entry_id=entry.pk)
        if not acts_for(request.user, entry.owner_id):
            raise PermissionDenied("Only the pool's owner can change it.")
        form = PoolForm(posted(request), initial={"display_name": record.display_name, "pool": record.pool})
        if form.is_valid():
            try:
                name_pool(entry, pool_name(form.cleaned_data["pool"]), form.cleaned_data["display_name"])
                return redirect(entry)
            except Refusal as refusal:
                form.add_error("pool", refusal.detail)
    return render(request, "pools/edit.html", {"entry": entry, "form": form, **_members(request, entry)})


@require_get_or_post
@login_required
def remaining(request: HttpRequest, entry_id: int) -> HttpResponse:
    entry = find_entry_with_settings(request, entry_id)
    if not acts_for(request.user, entry.owner_id):
        raise PermissionDenied("Only the entry's owner can add to it.")
    asked = request.GET.get("dataset")
    if not (plan := next((each for each in remaining_for(entry) if asked in (None, each.dataset.slug)), None)):
        messages.info(request, "There are no tasks left to run for that.")
        return redirect(entry)
    if request.method == "POST":
        try:
            if plan.jobs_to_add:
                # The name that the page showed, which may be in a running command by now.
                set_pool(
                    plan.jobs_to_add, entry.latest_job.pool or pool_name(request.POST.get("pool", "")) or plan.pool
                )
        except Refusal as refusal:
            messages.error(request, refusal.detail)
        return redirect(request.get_full_path())
    context = {"entry": entry, "plan": plan, "run": plan.run, "release": plan.release}
    return render(request, "pools/remaining.html", context | {"left_out": settings_left_out(entry.detail.settings)})


def pooled_context(request: HttpRequest, entry: Entry) -> dict[str, Any]:
    is_own = acts_for(request.user, entry.owner_id)
    left_out = jobs_left_out(entry) if any(found["code"] == "runs-left-out" for found in entry.findings) else []
    unranking = [each for each in left_out if each.unranks]
    left_out = unranking or left_out
    # Another owner's job would tell who uploads for a team.
    shown = (each for each in left_out if each.is_public and each.job and each.job.owner_id == entry.owner_id)
    return _members(request, entry) | {
        "siblings": siblings_of(entry),
        "left_out": (left_out if is_own else list(shown))[:LEFT_OUT_LISTED],
        "n_left_out": len(left_out),
        "n_not_public": sum(not each.is_public for each in left_out),
        "is_unranked_by_them": bool(unranking),
    }


def _members(request: HttpRequest, entry: Entry) -> dict[str, Any]:
    parts = page_of(request, entry.parts.select_related("job", "board").order_by("started_at", "pk"), "jobs")
    links = entry.links.filter(trial__entry__in=[each.pk for each in parts if _is_cut(each, entry)])
    held = {row[:2]: row[2] for row in links.values_list("trial__entry", "is_set_aside").annotate(Count("trial"))}
    parts.object_list = [
        (each, held.get((each.pk, False), 0), held.get((each.pk, True), 0))
        if _is_cut(each, entry)
        else (each, each.n_trials, 0)
        for each in parts
    ]
    return {"members": parts}


def _is_cut(part: Entry, entry: Entry) -> bool:
    """Whether the pooled entry may count only some of its trials."""
    return bool(entry.n_set_aside) or part.pooled_in_id != entry.pk

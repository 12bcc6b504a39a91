"""Putting jobs in a pool, and what a pooled entry's page says of its jobs."""

from itertools import islice
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from boards.access.lookups import pooled_entries, signed_in
from boards.jobfiles.refusals import Refusal
from boards.jobs.actions import set_pool
from boards.models import Entry, Job, Trial
from boards.pools.left_out import Runs
from boards.pools.names import pool_name
from boards.views.paging import page_of
from wording import count

LEFT_OUT_LISTED = 10


@require_POST
@login_required
def pool_jobs(request: HttpRequest) -> HttpResponse:
    ticked = set(request.POST.getlist("job"))
    jobs = list(signed_in(request).jobs.filter(public_id__in=ticked))
    entries = Entry.objects.filter(job__in=jobs).only("pooled_in")
    is_leaving = "leave" in request.POST
    try:
        pool = "" if is_leaving else pool_name(request.POST.get("pool", ""))
        if not ticked:
            return _back(request, "Tick the jobs first.")
        if len(jobs) < len(ticked):
            return _back(request, "One of those jobs is no longer yours, so nothing has changed. Tick them again.")
        if not (pool or is_leaving):
            return _back(request, "Give the pool a name.")
        left = list(entries.exclude(job__pool=pool))
        set_pool(jobs, pool)
    except Refusal as refusal:
        return _back(request, refusal.detail)
    where = f"the pool {pool}" if pool else "no pool"
    messages.success(request, f"{count(len(jobs), 'job is', 'jobs are')} now in {where}.{_waiting(jobs, pool)}")
    for entry in pooled_entries(request.user, left):
        if any(found.get("facts", {}).get("kind") == "left-the-pool" for found in entry.reasons):
            warning = f"That unranks {entry} in the pool {entry.pool}, as rerolled. To undo it, put the jobs back."
            messages.warning(request, warning)
    pooled = pooled_entries(request.user, entries)
    return redirect(pooled[0] if len(pooled) == 1 else "bench")


def _waiting(jobs: list[Job], pool: str) -> str:
    is_all_public = all(job.state == Job.State.PUBLIC for job in jobs)
    return "" if is_all_public or not pool else " A job counts there only while it is published."


def _back(request: HttpRequest, message: str) -> HttpResponse:
    messages.error(request, message)
    return redirect(reverse("bench"))


def pooled_context(request: HttpRequest, entry: Entry) -> dict[str, Any]:
    members = page_of(request, entry.members.select_related("job").order_by("job__uploaded_at", "pk"), "jobs")
    aside = (
        Trial.objects.filter(entry__in=list(members), is_set_aside=True) if entry.n_set_aside else Trial.objects.none()
    )
    n_aside = dict(aside.values_list("entry").annotate(Count("pk")))
    members.object_list = [(each, each.n_trials - (n := n_aside.get(each.pk, 0)), n) for each in members]
    left_out = []
    if any(found["code"] == "runs-left-out" for found in entry.findings):
        left_out = list(islice(Runs(entry.job.owner_id, [entry.agent_key]).left_out_of(entry.pk), LEFT_OUT_LISTED))
    return {"members": members, "left_out": Entry.objects.filter(pk__in=left_out).for_display().order_by("-pk")}

"""What an owner does with a job or an upload."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from boards.access.lookups import find_own_job, signed_in
from boards.analysis.comparison import FEWEST, MOST
from boards.jobs import actions
from boards.jobs.listing import jobs_of
from boards.models import Job, Upload
from boards.views.guards import posted, require_get_or_post
from boards.views.pools import to_bench, warning_of_unranked_pools
from catalog.stale_forms import RefusesStaleEdits, locked_if_posted
from wording import count


class DescriptionForm(RefusesStaleEdits, forms.ModelForm[Job]):
    class Meta:
        model = Job
        fields = actions.DESCRIPTION
        widgets = {"note": forms.Textarea({"rows": 5}), "link": forms.URLInput}


@require_get_or_post
@login_required
def edit(request: HttpRequest, job_id: str) -> HttpResponse:
    with locked_if_posted(request):
        job = find_own_job(request, job_id)
        form = DescriptionForm(posted(request), initial={field: getattr(job, field) for field in actions.DESCRIPTION})
        if form.is_valid():
            actions.describe(job, form.cleaned_data)
            return redirect(job)
    return render(request, "jobs/edit.html", {"job": job, "form": form})


@require_POST
@login_required
def set_state(request: HttpRequest, job_id: str, state: str) -> HttpResponse:
    job = find_own_job(request, job_id)
    with warning_of_unranked_pools(request):
        actions.set_state([job], state)
    if job.state == Job.State.PUBLIC:
        messages.success(request, "The job is published.")
    return redirect(job)


@require_get_or_post
@login_required
def publish_ticked(request: HttpRequest) -> HttpResponse:
    """It first shows what will become public."""
    jobs = ticked_jobs(request)
    if not (waiting := [job for job in jobs if job.state != Job.State.PUBLIC]):
        messages.info(request, "Those jobs are public already." if jobs else "Tick the jobs to publish first.")
        return to_bench(request, jobs)
    if "confirmed" not in request.POST:
        return render(request, "jobs/publish.html", {"jobs": waiting})
    with warning_of_unranked_pools(request):
        actions.set_state(waiting, Job.State.PUBLIC)
    messages.success(request, f"{count(len(waiting), 'job is', 'jobs are')} published.")
    return to_bench(request, jobs)


@require_get_or_post
@login_required
def compare_ticked(request: HttpRequest) -> HttpResponse:
    jobs = ticked_jobs(request)
    entries = [entry.pk for job in jobs for entry in job.listed_entries]
    if not FEWEST <= len(entries) <= MOST:
        ticked = count(len(entries), "entry", "entries")
        messages.error(request, f"Tick jobs that have {FEWEST} to {MOST} entries in all to compare them, not {ticked}.")
        return to_bench(request, jobs)
    return redirect(reverse("compare", query={"entry": entries}))


def ticked_jobs(request: HttpRequest) -> list[Any]:
    ids = (request.POST or request.GET).getlist("job")
    return list(jobs_of(signed_in(request).owner_ids).filter(public_id__in=ids).select_related("owner"))


@require_get_or_post
@login_required
def delete(request: HttpRequest, job_id: str) -> HttpResponse:
    job = find_own_job(request, job_id)
    if request.method != "POST":
        return render(request, "jobs/delete.html", {"job": job})
    with warning_of_unranked_pools(request):
        actions.delete_jobs(Job.objects.filter(pk=job.pk))
    messages.success(request, "The job and its files are deleted.")
    return to_bench(request, [job])


@require_POST
@login_required
def discard(request: HttpRequest, upload_id: UUID) -> HttpResponse:
    own = Upload.objects.filter(pk=upload_id, owner__in=signed_in(request).owner_ids)
    back = to_bench(request, list(own))
    actions.delete_uploads(own.filter(state__in=(Upload.State.FAILED, Upload.State.REFUSED)))
    messages.success(request, "The upload is removed.")
    return back

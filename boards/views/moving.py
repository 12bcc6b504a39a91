"""Moving jobs into a team, or out of one."""

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from boards.access.lookups import signed_in
from boards.access.owners import OwnerField
from boards.jobfiles.refusals import Refusal
from boards.jobs.moving import move_jobs
from boards.views.guards import require_get_or_post
from boards.views.job_actions import ticked_jobs
from boards.views.pools import to_bench, warning_of_unranked_pools
from wording import count


@require_get_or_post
@login_required
def move(request: HttpRequest) -> HttpResponse:
    user, jobs = signed_in(request), ticked_jobs(request)
    if not jobs or not user.teams:
        messages.info(request, "Tick the jobs to move first." if user.teams else "Create or join a team first.")
        return to_bench(request, jobs)
    old = jobs[0].owner
    form = forms.Form(request.POST if "confirmed" in request.POST else None)
    form.fields["team"] = OwnerField(user, label="New owner", initial="" if old.is_team else user.teams[0].username)
    if form.is_valid():
        new = form.cleaned_data["team"]
        try:
            with warning_of_unranked_pools(request):
                move_jobs(jobs, new, by=user)
        except Refusal as refusal:
            form.add_error(None, refusal.detail)
        else:
            messages.success(request, f"{count(len(jobs), 'job belongs', 'jobs belong')} to {new} now.")
            return redirect(jobs[0] if len(jobs) == 1 else new.bench_url)
    rest_of_pools = old.jobs.filter(pool__in={job.pool for job in jobs} - {""}).exclude(pk__in=[job.pk for job in jobs])
    return render(request, "jobs/move.html", {"jobs": jobs, "old": old, "form": form, "rest_of_pools": rest_of_pools})

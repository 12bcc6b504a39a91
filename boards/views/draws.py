"""Pages that draw a quick set and show its tasks."""

from dataclasses import replace

from django import forms
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from boards.access.lookups import find_dataset, signed_in
from boards.access.owners import OwnerField
from boards.access.rate_limits import check_rate_limit
from boards.jobfiles.refusals import Refusal
from boards.jobs.check_ins import open_draw
from boards.leaderboard.run_commands import best_release, run_for_draw
from boards.models import Board, Draw
from boards.views.guards import posted, require_get_or_post
from catalog.changes import current_catalog
from catalog.quick import has_quick_set
from catalog.task_sets import Kind


class DrawForm(forms.Form):
    agent = forms.CharField(max_length=255, help_text="As you give it to -a, such as terminus-2.")
    model = forms.CharField(max_length=255, required=False, help_text="As you give it to -m: provider/model.")


@require_get_or_post
@login_required
def new_draw(request: HttpRequest, slug: str) -> HttpResponse:
    dataset, form = find_dataset(request, slug), DrawForm(posted(request))
    user = signed_in(request)
    form.fields["owner"] = OwnerField(user, label="For")
    if not dataset.boards.filter(kind=Kind.QUICK, is_predefined=True).exists():
        raise Http404
    if form.is_valid():
        check_rate_limit(request, "check-ins")
        if not (known := next((each for each in current_catalog() if each.slug == slug and has_quick_set(each)), None)):
            raise Http404
        try:
            drawn, owner = open_draw(uploader=user, dataset=known, **form.cleaned_data), form.cleaned_data["owner"]
        except Refusal as refusal:
            form.add_error(None, refusal.detail)
        else:
            # It may be a draw that was first made for another of the user's owners.
            query = None if drawn.owner == owner else {"team": owner.username * owner.is_team}
            return redirect(reverse("draw", args=[drawn.job_name], query=query))
    return render(request, "before_run/new_draw.html", {"dataset": dataset, "form": form})


@require_safe
@login_required
def draw(request: HttpRequest, job_name: str) -> HttpResponse:
    draw = get_object_or_404(Draw.objects.of(signed_in(request).owner_ids), job_name=job_name)
    board = get_object_or_404(Board, dataset__slug=draw.dataset_key, kind=Kind.QUICK)
    release = best_release(board)
    run = run_for_draw(draw, release) if release else None
    if run and (team := request.GET.get("team", str(draw.owner))) in map(str, signed_in(request).teams):
        run = replace(run, upload={"team": team})
    return render(request, "before_run/draw.html", {"draw": draw, "board": board, "run": run, "release": release})

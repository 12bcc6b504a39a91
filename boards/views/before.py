"""Pages for before a run: which board it will reach, and the draw of a quick set."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from boards.allowances import spend
from boards.api.answers import refusal_status
from boards.check_ins import open_draw
from boards.commands import best_release, run_for_draw
from boards.identifying import identify_request
from boards.jobfiles.refusals import Refusal
from boards.lookups import find_dataset, signed_in
from boards.models import Board
from boards.views.guards import form_page, posted
from catalog.changes import current_catalog
from catalog.quick import has_quick_set
from catalog.task_sets import Kind
from registries.wording import size


class DrawForm(forms.Form):
    agent = forms.CharField(max_length=255, help_text="As you give it to -a, such as terminus-2.")
    model = forms.CharField(max_length=255, required=False, help_text="As you give it to -m: provider/model.")


# It changes nothing, and without a token the page is the same for every visitor.
@csrf_exempt
@form_page
def which_board(request: HttpRequest) -> HttpResponse:
    context: dict[str, Any] = {"limit": settings.IDENTIFY_BYTES, "size": size(settings.IDENTIFY_BYTES)}
    status = 200
    if request.method == "POST":
        try:
            context["forecasts"] = identify_request(request)
        except Refusal as refusal:
            context["refusal"], status = refusal.detail, refusal_status(refusal.code)
    return render(request, "before/which_board.html", context, status=status)


@form_page
@login_required
def new_draw(request: HttpRequest, slug: str) -> HttpResponse:
    dataset, form = find_dataset(request, slug), DrawForm(posted(request))
    known = next((each for each in current_catalog() if each.slug == slug and has_quick_set(each)), None)
    if not known:
        raise Http404
    if form.is_valid():
        spend(request, "check-ins")
        return redirect(open_draw(owner=signed_in(request), dataset=known, **form.cleaned_data))
    return render(request, "before/new_draw.html", {"dataset": dataset, "form": form})


@require_safe
@login_required
def draw(request: HttpRequest, job_name: str) -> HttpResponse:
    draw = get_object_or_404(signed_in(request).draws, job_name=job_name)
    board = get_object_or_404(Board, dataset__slug=draw.dataset_key, kind=Kind.QUICK)
    release = best_release(board)
    run = run_for_draw(draw, release) if release else None
    return render(request, "before/draw.html", {"draw": draw, "board": board, "run": run, "release": release})

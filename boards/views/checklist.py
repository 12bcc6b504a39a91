"""A dataset's checklist review: the public page and the maintainers' editor."""

from contextlib import nullcontext
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from boards.access.lookups import find_dataset, signed_in
from boards.analysis.evidence import evidence_by_item
from boards.views.guards import maintainers_only, posted, require_get_or_post
from boards.views.paging import render_page
from catalog import checklist
from catalog.assessment_form import AssessmentForm
from catalog.changes import exclusive_write
from catalog.models import Assessment, Dataset

Status = Assessment.Status


@require_safe
def review(request: HttpRequest, slug: str, version: int | None = None) -> HttpResponse:
    dataset = find_dataset(request, slug)
    history = dataset.assessments.visible_to(request.user).select_related("author")
    assessment = dataset.assessment if version is None else get_object_or_404(history, pk=version)
    published = checklist.published_assessments().get(checklist.PUBLISHED_AS.get(slug, ""))
    rows = _rows(dataset)
    for row in rows:
        item = row["item"]
        row["given"] = assessment.answers.get(item.id) if assessment else None
        row["applies"] = item.applies(assessment.outcome_groups if assessment else checklist.OUTCOME_GROUPS)
        row["published"] = published.answers.get(item.id) if published else None
    context = {"dataset": dataset, "assessment": assessment, "published": published, "rows": rows}
    return render(request, "catalog/checklist.html", context | {"history": history[:50]})


@require_get_or_post
@maintainers_only
def edit(request: HttpRequest, slug: str) -> HttpResponse:
    dataset = find_dataset(request, slug)
    status = request.POST.get("save")
    is_saving = status in (Status.DRAFT, Status.CONFIRMED)
    with exclusive_write() if is_saving else nullcontext():
        latest = dataset.assessments.first()
        form = AssessmentForm(posted(request), latest, confirming=status == Status.CONFIRMED)
        if form.is_valid() and is_saving:
            return _save(request, dataset, form.assessment(), Status(str(status)), latest)
    shown = form.assessment() if form.is_bound else latest or Assessment()
    rows = [row | {"fields": form.fields_of(row["item"])} for row in _rows(dataset)]
    context = {"dataset": dataset, "form": form, "rows": rows, "scores": shown.scores, "latest": latest}
    return render_page(request, "catalog/checklist_edit.html", context, "scores")


def _save(
    request: HttpRequest, dataset: Dataset, assessment: Assessment, status: Status, latest: Assessment | None
) -> HttpResponse:
    assessment.dataset, assessment.status, assessment.author = dataset, status, signed_in(request)
    assessment.labelled_by = latest.labelled_by if latest else ""
    assessment.save()
    if status == Status.DRAFT:
        messages.success(request, "The draft is saved. Only maintainers can see it.")
        return redirect("checklist-edit", dataset.slug)
    messages.success(request, "The review is confirmed and public.")
    return redirect("checklist", dataset.slug)


def _rows(dataset: Dataset) -> list[dict[str, Any]]:
    evidence = evidence_by_item(dataset)
    return [{"item": item, "evidence": evidence.get(item.id)} for item in checklist.ITEMS]

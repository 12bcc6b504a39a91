from itertools import chain, starmap

from django.db.models import Count, prefetch_related_objects
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.functional import SimpleLazyObject
from django.views.decorators.http import require_safe

from boards.access.lookups import find_dataset, origin_of
from boards.access.rate_limits import check_rate_limit
from boards.access.visibility import datasets_visible_to, without_hidden_versions
from boards.analysis.public_trials import COLUMNS, public_trials
from boards.analysis.task_list import TaskListing
from boards.api.exports import csv_line, download
from boards.curating.access import may_curate
from boards.models import Board, Decision
from boards.views.paging import page_of, render_page
from catalog.models import Dataset, Release
from catalog.models.datasets import all_follows
from catalog.task_sets import Kind
from catalog.versions import other_versions


@require_safe
def all_datasets(request: HttpRequest) -> HttpResponse:
    datasets = (
        datasets_visible_to(request.user)
        .annotate(n_tasks=Count("tasks"))
        .prefetch_related("releases")
        .order_by("title")
    )
    return render(request, "catalog/all.html", {"page": page_of(request, datasets)})


@require_safe
def dataset(request: HttpRequest, slug: str) -> HttpResponse:
    dataset = find_dataset(request, slug)
    prefetch_related_objects([dataset], "subsets")
    releases = list(Release.objects.filter(dataset=dataset).with_gaps())
    tasks = TaskListing(dataset, request.GET)
    boards = Board.objects.listed().filter(dataset=dataset).largest_first()
    context = {
        "dataset": dataset,
        "versions": SimpleLazyObject(lambda: _versions(request, dataset)),
        "namesakes": SimpleLazyObject(lambda: _namesakes(request, dataset)),
        "may_curate": may_curate(request.user, dataset),
        "releases": releases,
        "notices": Decision.objects.notices().filter(dataset_key=slug),
        "boards": boards.in_use()[:50],
        "empty_boards": boards.filter(n_entries=0).exclude(kind=Kind.FULL)[:200],
        "tasks": tasks,
        "page": page_of(request, tasks),
        "flags": [(flag, label, n) for flag, label, n in tasks.totals.flag_counts if n],
    }
    return render_page(request, "catalog/dataset.html", context, "tasks")


@require_safe
def trials(request: HttpRequest, slug: str) -> HttpResponseBase:
    dataset = find_dataset(request, slug)
    check_rate_limit(request, "downloads")
    batches = chain([[COLUMNS]], public_trials(dataset.slug, origin_of(request)))
    return download(("".join(starmap(csv_line, rows)) for rows in batches), f"{dataset.slug}-trials", "csv")


def _versions(request: HttpRequest, dataset: Dataset) -> list[Dataset]:
    """Each later version, and then itself if it follows one: those whose `changes` its page shows."""
    without_hidden_versions(request.user, [dataset])
    later = datasets_visible_to(request.user).filter(follows=dataset).select_related("follows")
    return [*later, *[dataset] * bool(dataset.follows_id)]


def _namesakes(request: HttpRequest, dataset: Dataset) -> list[Dataset]:
    slugs = set(dataset.namesakes())
    slugs.difference_update(other_versions(dataset.slug, all_follows()) if slugs else ())
    return list(datasets_visible_to(request.user).filter(slug__in=slugs))

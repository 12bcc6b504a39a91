"""Entries side by side, and an agent's or model's results on every board."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from boards.access.lookups import find_entry
from boards.analysis.comparison import MOST, Comparison, Incomparable
from boards.analysis.task_results import task_rows
from boards.models import Board, Entry
from boards.views.paging import page_of

OFFERED_BOARDS = 6
OFFERED_ENTRIES = 25


@require_safe
def compare(request: HttpRequest) -> HttpResponse:
    ids = list(dict.fromkeys(filter(None, request.GET.getlist("entry"))))
    if not all(each.isdecimal() and len(each) < 19 for each in ids):
        raise Http404
    entries = [find_entry(request, each) for each in list(dict.fromkeys(map(int, ids)))[:50]]
    context: dict[str, Any] = {"entries": entries, "offers": _offers(entries)}
    try:
        comparison = Comparison(entries)
    except Incomparable as reason:
        status = 200 if len(entries) < 2 else 400
        return render(request, "compare/compare.html", context | {"refusal": str(reason)}, status=status)
    page = page_of(request, comparison.solved_by_one)
    found = task_rows(entries, [task for _, task in page])
    rows = [
        (comparison.sides[solver], task, [(entry, found.get((entry.pk, task))) for entry in entries])
        for solver, task in page
    ]
    return render(request, "compare/compare.html", context | {"comparison": comparison, "page": page, "rows": rows})


def _offers(chosen: list[Entry]) -> list[tuple[Board, list[Entry]]]:
    """The best other entries of the dataset, by board."""
    if not 0 < len(chosen) < MOST:
        return []
    home = chosen[0].board
    others = Board.objects.public().filter(dataset_key=home.dataset_key, n_entries__gt=0).exclude(pk=home.pk)
    offers = []
    for board in [home, *others.order_by("-n_entries")[:OFFERED_BOARDS]]:
        entries = Entry.objects.scored().filter(board=board).exclude(pk__in=[entry.pk for entry in chosen])
        if best := list(entries.select_related("board").best_first()[:OFFERED_ENTRIES]):
            offers.append((board, best))
    return offers


@require_safe
def results_of(request: HttpRequest, field: str) -> HttpResponse:
    """`field` is `agent` or `model`."""
    name = request.GET.get("name", "")
    entries = Entry.objects.public().filter(**{field: name}).for_display()
    page = page_of(request, entries.order_by("board__digest", "board__slug", "section", "-score", "pk"))
    if not name or not page:
        raise Http404
    return render(request, "compare/results_of.html", {"field": field, "name": name, "page": page})

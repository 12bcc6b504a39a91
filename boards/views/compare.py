"""Entries side by side."""

from itertools import groupby
from typing import Any

from django.db.models import OuterRef, Q, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from boards.access.lookups import find_asked_board, find_entries
from boards.analysis.comparison import MOST, Comparison, Incomparable
from boards.analysis.task_results import task_rows
from boards.models import Board, Entry
from boards.models.entry_queries import EntryQuerySet
from boards.views.paging import page_of
from catalog.models.datasets import all_follows
from catalog.versions import other_versions

OFFERED_BOARDS = 6
OFFERED_ENTRIES = 25


@require_safe
def compare(request: HttpRequest) -> HttpResponse:
    entries, n_missing = find_entries(request)
    context: dict[str, Any] = {"entries": entries, "n_missing": n_missing, "offers": _offers(entries)}
    try:
        comparison = Comparison(entries, find_asked_board(request))
    except Incomparable as reason:
        status = 200 if len(entries) < 2 else 400
        return render(request, "compare/compare.html", context | {"refusal": str(reason)}, status=status)
    page = page_of(request, comparison.differing_tasks)
    sides = comparison.sides
    found = task_rows(entries, {side.names[at] for side in sides for at in page})
    rows = [(sides[0].names[at], [(side, found.get((side.entry.pk, side.names[at]))) for side in sides]) for at in page]
    return render(request, "compare/compare.html", context | {"comparison": comparison, "page": page, "rows": rows})


def _offers(chosen: list[Entry]) -> list[tuple[Board, list[Entry]]]:
    """The best other entries of the dataset, and the same agent's on datasets like it, by board."""
    if not 0 < len(chosen) < MOST:
        return []
    home = chosen[0].board
    others = Board.objects.public().filter(dataset_key=home.dataset_key, n_entries__gt=0).exclude(pk=home.pk)
    offers = []
    for board in [home, *others.order_by("-n_entries")[:OFFERED_BOARDS]]:
        entries = Entry.objects.scored().filter(board=board).exclude(pk__in=[entry.pk for entry in chosen])
        if best := list(entries.for_display().best_first()[:OFFERED_ENTRIES]):
            offers.append((board, best))
    related = _on_related_datasets(chosen[0]).exclude(pk__in=[entry.pk for entry in chosen])[:OFFERED_ENTRIES]
    return offers + [(board, list(best)) for board, best in groupby(related, key=lambda entry: entry.board)]


def _on_related_datasets(entry: Entry) -> EntryQuerySet:
    """Such as the dataset's next version, or an edited copy."""
    dataset = entry.board.dataset
    slugs = [*dataset.namesakes(), *other_versions(dataset.slug, all_follows())] if dataset else []
    named_alike = Entry.objects.filter(board=OuterRef("pk")).order_by("section").values("dataset_name")[:1]
    boards = Board.objects.filter(n_entries__gt=0).exclude(dataset_key=entry.board.dataset_key)
    boards = boards.alias(name=Subquery(named_alike)).filter(Q(name=entry.dataset_name) | Q(dataset_key__in=slugs))
    others = Entry.objects.scored().filter(board__in=list(boards[:OFFERED_BOARDS]), agent=entry.agent)
    return others.for_display().order_by("board__digest", "board", "section", "-score", "pk")

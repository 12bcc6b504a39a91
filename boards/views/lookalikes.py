"""An unreviewed dataset beside the known one that it resembles, and the way to have it reviewed."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from boards.findings.messages import LINE_ENDINGS_HINT
from boards.models import Board, Entry, EntryDetail
from boards.views.board import board_frame, board_page, filtered_entries
from boards.views.guards import maintainers_only
from boards.views.paging import page_of
from catalog.changes import current_catalog
from catalog.identity import ReportedDataset, last_part, reference
from catalog.lookalikes import Likeness, find_lookalike

ORDER = [Likeness.CHANGED, Likeness.NEW, Likeness.UNCONFIRMED, Likeness.IDENTICAL]


@board_page
def likeness(request: HttpRequest, board: Board) -> HttpResponse:
    reported = _reported_dataset(request, board)
    context = board_frame(board) | {"filtered": filtered_entries(request, board)}
    if lookalike := find_lookalike(reported, current_catalog()):
        known, hash_like = {last_part(name): name for name in lookalike.release.digests}, lookalike.release.hash_like
        counts = lookalike.counts
        page = page_of(
            request, [name for kind in ORDER if counts[kind] for name, its in lookalike.tasks.items() if its is kind]
        )
        page.object_list = [
            (
                name,
                lookalike.tasks[name],
                digest := reported.digests[name],
                hash_like(known.get(last_part(name), ""), digest),
            )
            for name in page.object_list
        ]
        here = set(map(last_part, reported.digests))
        dropped = sorted(name for name in lookalike.dataset.task_names if last_part(name) not in here)
        context |= {
            "lookalike": lookalike,
            "dropped": page_of(request, dropped, "dropped"),
            "counts": [(kind, n) for kind in ORDER if (n := counts[kind]) or kind != Likeness.UNCONFIRMED],
            "hint": LINE_ENDINGS_HINT if lookalike.suggests_line_endings else "",
            "page": page,
        }
    return render(request, "boards/likeness.html", context)


@maintainers_only
@board_page
def start_review(request: HttpRequest, board: Board) -> HttpResponse:
    """Only fills in the form: nothing is contacted until the maintainer sends it."""
    return redirect(reverse("admin:catalog_catalogrun_add", query=import_values(request, board)))


def import_values(request: HttpRequest, board: Board) -> dict[str, str]:
    reported = _reported_dataset(request, board)
    return {"ref": reference(reported.name, reported.version), "source": reported.registry.url}


def _reported_dataset(request: HttpRequest, board: Board) -> ReportedDataset:
    entry = Entry.objects.visible_to(request.user).filter(board=board).order_by("pk").first()
    if board.is_known or not entry:
        raise Http404
    return EntryDetail.objects.defer("checksums").get(entry=entry).reported_dataset

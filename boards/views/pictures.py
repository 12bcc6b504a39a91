"""Badges, a board's picture, and the previews of links."""

from django.core.cache import caches
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from boards.access.lookups import find_entry
from boards.analysis.listing import Listing
from boards.formatting import cautions, n_jobs, score
from boards.jobfiles.values import fingerprint
from boards.models import Board
from boards.pictures import layouts
from boards.pictures.drawing import ACCENT, MUTED, WARN, Drawing
from boards.views.board import board_page
from wording import cut

ROWS_IN_A_PICTURE, PREVIEW_WIDTH = 10, 1200
SVG = "image/svg+xml"


@require_safe
def badge(request: HttpRequest, entry_id: int) -> HttpResponse:
    entry = find_entry(request, entry_id)
    board, name = entry.board, entry.display_name and f"“{cut(entry.display_name, 32)}”"
    label = " · ".join(filter(None, (cut(board.label, 48), "" if board.kind == "full" else board.task_set, name)))
    notes = [*["unreviewed dataset"] * (not board.is_known), *["board warning"] * board.has_warning, *cautions(entry)]
    value = " · ".join([score(entry), entry.standing_label, *[n_jobs(entry)] * bool(entry.pool), *notes])
    left, right = (round(6.4 * len(words)) + 14 for words in (label, value))
    colour = WARN if notes else ACCENT if entry.rank else MUTED
    context = {"entry": entry, "label": label, "value": value, "left": left, "right": right, "colour": colour}
    return render(request, "pictures/badge.svg", context, content_type=SVG)


@board_page
def board_svg(request: HttpRequest, board: Board) -> HttpResponse:
    drawing = layouts.board_picture(Listing(board, request.GET), ROWS_IN_A_PICTURE)
    return HttpResponse(drawing.svg(), f"{SVG}; charset=utf-8")


@board_page
def board_preview(request: HttpRequest, board: Board) -> HttpResponse:
    return _png(layouts.board_picture(Listing(board, request.GET), layouts.ROWS_IN_A_PREVIEW, layouts.PREVIEW_HEIGHT))


@require_safe
def entry_preview(request: HttpRequest, entry_id: int) -> HttpResponse:
    return _png(layouts.entry_picture(find_entry(request, entry_id)))


@require_safe
def site_preview(request: HttpRequest) -> HttpResponse:
    return _png(layouts.site_picture())


def _png(drawing: Drawing) -> HttpResponse:
    """A drawing is quick to lay out and slow to paint, so what it holds is its key."""
    painted = caches["boards"].get_or_set(fingerprint(repr(drawing)), lambda: drawing.png(PREVIEW_WIDTH))
    return HttpResponse(painted, "image/png")

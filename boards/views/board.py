from collections.abc import Callable
from functools import wraps
from typing import Any

from django.core.paginator import Page
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.utils.functional import SimpleLazyObject
from django.views.decorators.http import require_safe

from boards.access.lookups import find_board, origin_of
from boards.access.visibility import without_hidden_versions
from boards.analysis.listing import Listing
from boards.leaderboard.filters import EntryFilter
from boards.leaderboard.run_commands import best_release, run_for_board
from boards.models import Board, Decision
from boards.views.paging import page_of, render_page
from catalog.models import Assessment

OTHER_TASK_SETS = 12
UNREVIEWED_ONLY = ("likeness", "start_review")
# The heading's queries, built once and with few columns: building one takes longer than running it.
OTHERS = Board.objects.listed().in_use().largest_first().defer("facets", "label", "updated_at")
NOTICES = Decision.objects.notices().only("action", "reason")
REVIEWS = Assessment.objects.public().only("status", "outcome_groups", "answers")


def board_page(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """Gives the view its board in place of the slug. An old slug redirects to the board that has its entries now."""

    @require_safe
    @wraps(view)
    def found(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponseBase:
        board = find_board(request, slug)
        if board.slug == slug:
            return view(request, board, **arguments)
        if view.__name__ in UNREVIEWED_ONLY:
            return redirect(board)
        return redirect(request.get_full_path().replace(slug, board.slug, 1))

    return found


def filtered_entries(request: HttpRequest, board: Board) -> EntryFilter:
    return EntryFilter(request.GET, board.entries.public().select_related("latest_job", "owner").best_first())


def board_frame(board: Board) -> dict[str, Any]:
    """What every page of a board shows around its content. Lazy, because the template has it cached most times."""
    return {
        "board": board,
        "others": SimpleLazyObject(lambda: _other_task_sets(board)),
        "notices": SimpleLazyObject(lambda: NOTICES.filter(dataset_key=board.dataset_key)),
        "assessment": SimpleLazyObject(lambda: REVIEWS.filter(dataset=board.dataset_id or 0).first()),
    }


def _other_task_sets(board: Board) -> list[Board]:
    found = OTHERS.filter(dataset_key=board.dataset_key)[: OTHER_TASK_SETS + 1]
    return [other for other in found if other != board][:OTHER_TASK_SETS]


@board_page
def ranking(request: HttpRequest, board: Board) -> HttpResponse:
    listing = Listing(board, request.GET)
    # Lazy, because the template has the tables cached most times.
    context = board_frame(board) | {
        "filtered": listing.filtered,
        "cache_seconds": 300,
        "covering": listing.covering,
        "ranking": SimpleLazyObject(lambda: page_of(request, listing.ranking)),
        "beneath": SimpleLazyObject(lambda: _page_beneath(request, listing)),
    }
    if (board.is_quick or not board.n_ranked) and (release := best_release(board)):
        # The board's version covers neither the release nor the dataset's previous version.
        without_hidden_versions(request.user, [board.dataset] if board.dataset else [])
        context |= {"cache_seconds": 0, "release": release, "run": run_for_board(board, release, origin_of(request))}
    return render_page(request, "boards/ranking.html", context, "view")


def _page_beneath(request: HttpRequest, listing: Listing) -> "Page[Any]":
    page = page_of(request, listing.beneath, "beneath")
    page.has_members = any(entry.is_member for entry in page)  # type: ignore[attr-defined]
    return page

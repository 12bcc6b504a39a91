from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from boards.commands import best_release, run_for_board
from boards.lookups import find_board
from boards.models import Board, Decision, Section
from boards.views.paging import page_of

OTHER_TASK_SETS = 12
UNREVIEWED_ONLY = ("likeness", "start_review")


def board_page(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Gives the view its board in place of the slug. An old link leads on to where the entries are now."""

    @require_safe
    @wraps(view)
    def found(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponse:
        board = find_board(request, slug)
        if board.slug == slug:
            return view(request, board, **arguments)
        if view.__name__ in UNREVIEWED_ONLY:
            return redirect(board)
        return redirect(request.get_full_path().replace(slug, board.slug, 1))

    return found


def board_frame(board: Board) -> dict[str, Any]:
    """What every page of a board shows around its content."""
    others = Board.objects.listed().filter(dataset_key=board.dataset_key).exclude(pk=board.pk)
    return {
        "board": board,
        "others": others.order_by("-is_standing", "-n_tasks", "slug")[:OTHER_TASK_SETS],
        "notices": Decision.objects.notices().filter(dataset_key=board.dataset_key),
    }


@board_page
def ranking(request: HttpRequest, board: Board) -> HttpResponse:
    entries = board.entries.public().select_related("job__owner").best_first()
    context = board_frame(board) | {
        "ranking": page_of(request, entries.ranking(), count=board.n_ranked),
        "beneath": page_of(request, entries.filter(section__gt=Section.HISTORY), "beneath"),
    }
    if not board.n_ranked and (release := best_release(board)):
        context |= {"release": release, "run": run_for_board(board, release)}
    return render(request, "boards/ranking.html", context)


@board_page
def tasks(request: HttpRequest, board: Board) -> HttpResponse:
    return render(request, "boards/tasks.html", board_frame(board) | {"page": page_of(request, board.tasks.names)})

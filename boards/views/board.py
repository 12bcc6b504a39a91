from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from boards.commands import best_release, run_for_board
from boards.lookups import find_board
from boards.models import Board, Section
from boards.views.paging import page_of

OTHER_TASK_SETS = 12


def board_frame(board: Board) -> dict[str, Any]:
    """What every page of a board shows around its content."""
    others = Board.objects.listed().filter(dataset_key=board.dataset_key).exclude(pk=board.pk)
    return {"board": board, "others": others.order_by("-is_standing", "-n_tasks", "slug")[:OTHER_TASK_SETS]}


@require_safe
def ranking(request: HttpRequest, slug: str) -> HttpResponse:
    board = find_board(request, slug)
    entries = board.entries.public().select_related("job__owner").best_first()
    context = board_frame(board) | {
        "ranking": page_of(request, entries.ranking(), count=board.n_ranked),
        "beneath": page_of(request, entries.filter(section__gt=Section.HISTORY), "beneath"),
    }
    if not board.n_ranked and (release := best_release(board)):
        context |= {"release": release, "run": run_for_board(board, release)}
    return render(request, "boards/ranking.html", context)


@require_safe
def tasks(request: HttpRequest, slug: str) -> HttpResponse:
    board = find_board(request, slug)
    return render(request, "boards/tasks.html", board_frame(board) | {"page": page_of(request, board.tasks.names)})

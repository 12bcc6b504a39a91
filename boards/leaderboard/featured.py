from django.db.models import Max

from boards.models import Board
from catalog.models import Dataset
from catalog.task_sets import Kind


def feature(board: Board) -> None:
    """Put the board last on the home page, unless it is there already."""
    last = Board.objects.aggregate(last=Max("featured_order"))["last"] or 0
    Board.objects.filter(pk=board.pk, featured_order=None).update(featured_order=min(last + 1, 2**15 - 1))


def feature_full_board(dataset: Dataset) -> None:
    feature(dataset.boards.get(kind=Kind.FULL))

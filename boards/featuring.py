from django.db.models import Max

from boards.models import Board
from catalog.models import Dataset
from catalog.task_sets import Kind


def feature_full_board(dataset: Dataset) -> None:
    """Put the dataset's full board last on the home page, unless it is there already."""
    last = Board.objects.aggregate(last=Max("featured_order"))["last"] or 0
    dataset.boards.filter(kind=Kind.FULL, featured_order=None).update(featured_order=last + 1)

"""Taking a snapshot of a board, and its page."""

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from boards.access.lookups import find_board, origin_of
from boards.access.rate_limits import check_rate_limit
from boards.jobfiles.refusals import Refusal
from boards.models import Decision, Snapshot
from boards.snapshots.bibtex import bibtex
from boards.snapshots.reading import Reading
from boards.snapshots.taking import take_snapshot
from boards.views.guards import require_get_or_post
from boards.views.paging import page_of


@require_get_or_post
def of_board(request: HttpRequest, slug: str) -> HttpResponse:
    if request.method == "POST" and not request.user.is_authenticated:
        return redirect_to_login(request.get_full_path())
    board = find_board(request, slug)
    if request.method == "POST":
        check_rate_limit(request, "snapshots")
        try:
            taken, is_new = take_snapshot(board)
        except Refusal:
            # That page says why.
            return redirect("board-snapshot", board.slug)
        if not is_new:
            messages.info(request, "The board is just as it was in this snapshot, so no new one was needed.")
        return redirect(taken)
    earlier = Snapshot.objects.filter(Q(board_key=board.key) | Q(board_key__in=board.moved_from.values("key")))
    page = page_of(request, earlier.defer("ranking").order_by("-taken_at"))
    return render(request, "snapshots/take.html", {"board": board, "page": page})


@require_safe
def snapshot(request: HttpRequest, snapshot_id: str) -> HttpResponse:
    reading = Reading(found := get_object_or_404(Snapshot, pk=snapshot_id))
    context = {
        "snapshot": found,
        "reading": reading,
        "page": page_of(request, reading),
        "notices": Decision.objects.notices().filter(dataset_key=found.dataset_key),
        "bibtex": bibtex(reading, origin_of(request)),
    }
    return render(request, "snapshots/snapshot.html", context)

"""Results across boards: one agent's or model's, and every agent's on the featured boards."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import Count, F, Q, Window
from django.db.models.functions import RowNumber
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from boards.analysis.plots import Plot, versions_plot
from boards.history.runs import histories_of
from boards.leaderboard.alphabetical import Alphabetical
from boards.models import Board, Entry
from boards.views.history import history_context
from boards.views.paging import page_of, page_of_sorted

PLOTS, RUNS_IN_A_PLOT = 4, 30
GRIDS, ROWS_IN_A_GRID = 3, 25


@require_safe
def results_of(request: HttpRequest, field: str) -> HttpResponse:
    """`field` is `agent` or `model`."""
    name = request.GET.get("name", "")
    results, wanted = Entry.objects.results(), Q(agent=name)
    if field == "model":
        name = results.filter(model=name).values_list("model_key", flat=True).first() or name
        wanted = Q(model_key=name)
    entries = results.filter(wanted).for_display()
    page = page_of_sorted(request, entries.order_by("board__digest", "board__slug", "section", "-score", "pk"))
    context: dict[str, Any] = {"field": field, "name": name, "page": page}
    if field == "agent" and page.number == 1:
        context |= {"plots": _versions(name), "histories": _histories(request, name)}
    if not name or not (page or context.get("histories")):
        raise Http404
    return render(request, "agents/results_of.html", context)


def _histories(request: HttpRequest, agent: str) -> "Page[Any]":
    page: Page[Any] = Paginator(histories_of(agent, request.user), GRIDS).get_page(request.GET.get("histories"))
    ids = [each["entry"] for each in page]
    entries = Entry.objects.for_display().in_bulk(ids)
    page.object_list = [history_context(request, entries[pk], ROWS_IN_A_GRID) for pk in ids if pk in entries]
    return page


def _versions(agent: str) -> list[tuple[Board, Plot]]:
    """For the boards where it has several versions: reviewed ones first, then by its runs."""
    runs = Entry.objects.ranked_runs().filter(agent=agent)
    boards = (
        runs.values("board")
        .annotate(n=Count("pk"), n_versions=Count("agent_version", distinct=True))
        .filter(n_versions__gt=1)
        .order_by("board__digest", "-n", "board")
    )
    plots = []
    for board in boards[:PLOTS]:
        latest = runs.filter(board=board["board"]).for_display().latest_first()
        if drawn := list(latest.between(0, RUNS_IN_A_PLOT)):
            plots.append((drawn[0].board, versions_plot(drawn)))
    return plots


@require_safe
def all_agents(request: HttpRequest) -> HttpResponse:
    boards = list(Board.objects.featured().filter(n_ranked__gt=0))
    ranked = Entry.objects.ranking().filter(board__in=boards)
    pairs = ranked.values("agent", "model_key").annotate(n_boards=Count("board", distinct=True))
    by_name = (Alphabetical("agent"), "agent", Alphabetical("model_key"), "model_key")
    page = page_of(request, pairs.order_by("-n_boards", *by_name))
    place = Window(RowNumber(), partition_by=[F("board"), F("agent"), F("model_key")], order_by=["-score", "pk"])
    best = (
        ranked.filter(agent__in={row["agent"] for row in page}, model_key__in={row["model_key"] for row in page})
        .annotate(place=place)
        .filter(place=1)
    )
    cells = {(entry.agent, entry.model_key, entry.board_id): entry for entry in best.for_display()}
    rows = [(row, [(board, cells.get((row["agent"], row["model_key"], board.pk))) for board in boards]) for row in page]
    return render(request, "agents/all.html", {"boards": boards, "page": page, "rows": rows})

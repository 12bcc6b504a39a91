"""A board's other views: trade-offs, tasks and scores by kind of task."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.http import content_disposition_header

from boards.analysis.breakdown import group_scores, task_groups
from boards.analysis.charts import strip_paths
from boards.analysis.task_totals import FLAGS, TaskTotals
from boards.analysis.tasks import TaskTallies
from boards.analysis.trade_offs import MEASURES, Chart
from boards.leaderboard.filters import EntryFilter
from boards.leaderboard.rows import TABLE_ROWS, Rows
from boards.models import Board, Section, TaskScores
from boards.stats.scores import Scores, TaskList, disagreement
from boards.views.board import board_frame, board_page, filtered_entries
from boards.views.paging import page_of, render_page

PLOTTED = 200
COLUMNS = 16
TASKS_IN_A_MAP = 500
MOST_K = 10


@board_page
def trade_offs(request: HttpRequest, board: Board) -> HttpResponse:
    filtered = EntryFilter(request.GET, TABLE_ROWS.filter(board=board))
    page = _plotted(request, board, filtered)
    context = board_frame(board) | {"filtered": filtered, "page": page}
    # Lazy, because the template has them cached most times.
    context["charts"] = [Chart(name, page) for name in MEASURES]
    return render_page(request, "boards/trade_offs.html", context, "view")


@board_page
def chart(request: HttpRequest, board: Board, name: str) -> HttpResponseBase:
    filtered = EntryFilter(request.GET, TABLE_ROWS.filter(board=board))
    found = Chart(name, _plotted(request, board, filtered))
    if name not in MEASURES or not found.plot:
        raise Http404
    context = {"board": board, "chart": found, "plot": found.plot, "filtered": filtered}
    response = render(request, "boards/saved_chart.svg", context, content_type="image/svg+xml")
    response["Content-Disposition"] = str(content_disposition_header(True, f"{board.slug}-{name}.svg"))
    return response


def _plotted(request: HttpRequest, board: Board, filtered: EntryFilter) -> "Page[Any]":
    rows: Any = Rows(board, filtered.qs.ranking().best_first())
    return Paginator(rows, PLOTTED).get_page(request.GET.get("page"))


@board_page
def tasks(request: HttpRequest, board: Board) -> HttpResponse:
    filtered, tallies = filtered_entries(request, board), TaskTallies(board)
    totals, columns = TaskTotals(board.dataset_key, tallies.names), _columns(request, filtered)
    words, flag, order = (request.GET.get(name, "") for name in ("q", "flag", "order"))
    found = [
        name
        for name in (totals.flagged(flag) if flag in FLAGS else tallies.names)
        if words.casefold() in name.casefold()
    ]
    results = _scores(columns)
    if order != "name":
        found = tallies.most_solved_first(found)
    if order not in ("name", "solved"):
        # Every task tells a baseline from the rest.
        agents = [each for entry, each in zip(columns, results, strict=True) if entry.status != "baseline"]
        found.sort(key=disagreement(tallies.names, agents).__getitem__, reverse=True)
    page = page_of(request, found)
    page.object_list = list(map(totals.of, page.object_list))
    start = max(page.start_index() - 1, 0) // TASKS_IN_A_MAP * TASKS_IN_A_MAP
    mapped = found[start : start + TASKS_IN_A_MAP]
    strips = [strip_paths(each.means_of(mapped)) for each in results]
    per_page = page.paginator.per_page
    context = board_frame(board) | {
        "filtered": filtered,
        "page": page,
        "columns": columns,
        "rows": [
            (task, tallies.solved[task.name], tallies.ran[task.name], [each.get(task.name) for each in results])
            for task in page
        ],
        "strips": list(zip(columns, strips, strict=True)),
        "map": {"width": len(mapped), "first": start + 1, "last": start + len(mapped)},
        "window": {"x": page.start_index() - 1 - start, "width": len(page)},
        "bands": [(start + x) // per_page + 1 for x in range(0, len(mapped), per_page)],
        "flags": totals.flag_counts,
    }
    return render_page(request, "boards/tasks.html", context, "view")


@board_page
def breakdown(request: HttpRequest, board: Board) -> HttpResponse:
    filtered = filtered_entries(request, board)
    columns = _columns(request, filtered)
    scores = _scores(columns)
    names: set[str] = set().union(*(tasks.names for tasks in {each.tasks for each in scores}))
    groups = task_groups(board, names.union(board.tasks.names)) if columns else {}
    key = request.GET["by"] if request.GET.get("by") in groups else next(iter(groups), "")
    page = page_of(request, list(groups.get(key, {}).items()))
    ks = range(1, min(max((len(entry.pass_at_k) for entry in columns), default=0), MOST_K) + 1)
    context = board_frame(board) | {
        "filtered": filtered,
        "columns": columns,
        "is_bounded": all(entry.interval for entry in columns),
        "keys": list(groups),
        "key": key,
        "page": page,
        "rows": [(value, len(names), group_scores(names, scores)) for value, names in page],
        "ks": ks,
        "chances": [(entry, [entry.pass_at_k.get(str(k)) for k in ks]) for entry in columns],
    }
    return render_page(request, "boards/breakdown.html", context, "view")


def _scores(entries: "Page[Any]") -> list[Scores]:
    by_id = TaskScores.objects.of(entry.pk for entry in entries)
    return [by_id.get(entry.pk) or Scores(TaskList([]), b"") for entry in entries]


def _columns(request: HttpRequest, filtered: EntryFilter) -> "Page[Any]":
    entries = filtered.qs.scored()
    if filtered.values.get("status") != "history":
        entries = entries.exclude(section=Section.HISTORY)
    return Paginator(entries, COLUMNS).get_page(request.GET.get("entries"))

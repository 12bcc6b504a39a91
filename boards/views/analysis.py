"""A board's other views: trade-offs, tasks and scores by kind of task."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import Count, F, Q
from django.http import Http404, HttpRequest, HttpResponse

from boards.analysis.breakdown import group_scores, task_groups
from boards.analysis.charts import strip_paths
from boards.analysis.plots import cost_plot, steps_plot
from boards.analysis.task_results import task_rows
from boards.analysis.tasks import FLAGS, failing_tests, task_summaries
from boards.analysis.twins import tell_apart
from boards.models import Board, EntryDetail, Section
from boards.views.board import Filtered, board_frame, board_page, filtered_entries
from boards.views.paging import page_of, render_page
from catalog.identity import last_part
from catalog.models import Task

PLOTTED = 200
COLUMNS = 16
TASKS_IN_A_MAP = 500
MOST_K = 10


@board_page
def trade_offs(request: HttpRequest, board: Board) -> HttpResponse:
    filtered = filtered_entries(request, board)
    page = Paginator(filtered.entries.ranking().best_first(), PLOTTED).get_page(request.GET.get("page"))
    tell_apart(page)
    plots = [("cost", cost_plot(page)), ("steps", steps_plot(page))]
    rows = [(name, plot, len(page) - len(plot.points if plot else ())) for name, plot in plots]
    context = board_frame(board) | {"filtered": filtered, "page": page, "plots": rows}
    return render_page(request, "boards/trade_offs.html", context, "view")


@board_page
def tasks(request: HttpRequest, board: Board) -> HttpResponse:
    filtered, summaries = filtered_entries(request, board), task_summaries(board).values()
    words, flag = request.GET.get("q", "").casefold(), request.GET.get("flag")
    found = [task for task in summaries if words in task.name.casefold() and (flag not in FLAGS or flag in task.flags)]
    if request.GET.get("order") != "name":
        found.sort(key=lambda task: -task.share_solved)
    page, columns = page_of(request, found), _columns(request, filtered)
    by_id = EntryDetail.objects.task_results(entry.pk for entry in columns)
    results = [by_id.get(entry.pk, {}) for entry in columns]
    start = max(page.start_index() - 1, 0) // TASKS_IN_A_MAP * TASKS_IN_A_MAP
    mapped = [task.name for task in found[start : start + TASKS_IN_A_MAP]]
    strips = [strip_paths([each[name].mean if name in each else None for name in mapped]) for each in results]
    per_page = page.paginator.per_page
    context = board_frame(board) | {
        "filtered": filtered,
        "page": page,
        "columns": columns,
        "rows": [(task, [each.get(task.name) for each in results]) for task in page],
        "strips": list(zip(columns, strips, strict=True)),
        "map": {"width": len(mapped), "first": start + 1, "last": start + len(mapped)},
        "window": {"x": page.start_index() - 1 - start, "width": len(page)},
        "bands": [(start + x) // per_page + 1 for x in range(0, len(mapped), per_page)],
        "flags": [(name, label, sum(name in task.flags for task in summaries)) for name, label in FLAGS.items()],
    }
    return render_page(request, "boards/tasks.html", context, "view")


@board_page
def task(request: HttpRequest, board: Board) -> HttpResponse:
    summaries, name = task_summaries(board), request.GET.get("name", "")
    # A link from before a Hub package was known has org/task.
    summary = summaries.get(name) or summaries.get(last_part(name))
    if not summary:
        raise Http404
    filtered = filtered_entries(request, board)
    entries = (
        filtered.entries.select_related(None)
        .scored()
        .filter(trials__task=summary.name)
        .annotate(passes=Count("trials", filter=Q(trials__reward__gte=1)), tries=Count("trials"))
    )
    best = entries.order_by((F("passes") * 1.0 / F("tries")).desc(), "section", "-score", "pk")
    page = page_of(request, best.prefetch_related("job__owner"))
    rows = task_rows(page, [summary.name])
    tests, n_reports = failing_tests(board, summary.name)
    context = board_frame(board) | {
        "filtered": filtered,
        "summary": summary,
        "failing_tests": tests,
        "n_reports": n_reports,
        "task": Task.objects.filter(dataset=board.dataset_id or 0, name=summary.name).first(),
        "page": page,
        "rows": [(entry, rows.get((entry.pk, summary.name))) for entry in tell_apart(page)],
    }
    return render_page(request, "boards/task.html", context, "view")


@board_page
def breakdown(request: HttpRequest, board: Board) -> HttpResponse:
    filtered = filtered_entries(request, board)
    columns = _columns(request, filtered)
    by_id = EntryDetail.objects.task_means(entry.pk for entry in columns)
    means = [by_id.get(entry.pk, {}) for entry in columns]
    groups = task_groups(board, set(board.tasks.names).union(*means))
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
        "rows": [(value, len(names), group_scores(names, means)) for value, names in page],
        "ks": ks,
        "chances": [(entry, [entry.pass_at_k.get(str(k)) for k in ks]) for entry in columns],
    }
    return render_page(request, "boards/breakdown.html", context, "view")


def _columns(request: HttpRequest, filtered: Filtered) -> "Page[Any]":
    entries = filtered.entries.scored()
    if filtered.values.get("status") != "history":
        entries = entries.exclude(section=Section.HISTORY)
    page = Paginator(entries, COLUMNS).get_page(request.GET.get("entries"))
    tell_apart(page)
    return page

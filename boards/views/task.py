"""One task, over all public jobs of its dataset."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from boards.access.lookups import find_dataset
from boards.analysis.task_results import TaskRow, task_rows
from boards.analysis.task_totals import TaskTotals
from boards.findings.errors import is_fair
from boards.leaderboard.filters import EntryFilter
from boards.models import Board, Entry, Trial
from boards.models.entry_queries import EntryQuerySet
from boards.views.board import board_page
from boards.views.paging import page_of
from catalog.identity import last_part
from catalog.task_sets import Kind

REPORTS_READ, TESTS_LISTED = 1000, 10


@require_safe
def of_dataset(request: HttpRequest, slug: str) -> HttpResponse:
    dataset = find_dataset(request, slug)
    # A link from before a Hub package was known has org/task.
    asked = request.GET.get("name", "")
    found = {task.name: task for task in dataset.tasks.filter(name__in=[asked, last_part(asked)])}
    if not (task := found.get(asked) or found.get(last_part(asked))):
        raise Http404
    context = {"dataset": dataset, "task": task, "hashes": task.hashes.select_related("release").order_by("release")}
    return _page(request, dataset.boards.get(kind=Kind.FULL), task.name, context)


@board_page
def of_board(request: HttpRequest, board: Board) -> HttpResponse:
    """An unreviewed dataset has no page but its board's."""
    if board.is_known:
        return redirect(f"{reverse('dataset-task', args=[board.dataset_key])}?{request.GET.urlencode()}")
    if (name := request.GET.get("name", "")) not in board.tasks.names:
        raise Http404
    return _page(request, board, name, {})


def _page(request: HttpRequest, board: Board, name: str, context: dict[str, Any]) -> HttpResponse:
    totals = TaskTotals(board.dataset_key, [name])
    results = totals.results_at(name)
    entries = Entry.objects.public().filter(board__in=Board.objects.filter(dataset_key=board.dataset_key))
    changed, filtered = _with_changed_limits(entries, name), EntryFilter(request.GET, entries)
    matches = filtered.qs.order_by().values("pk")
    # A pooled entry's trials are listed under its members.
    with_members = entries.filter(Q(pk__in=matches) | Q(pooled_in__in=matches)).values_list("pk", flat=True)
    kept = set(with_members) if filtered.narrows else None
    page = page_of(request, [each for each in results if kept is None or each.entry_id in kept])
    shown = entries.for_display().select_related("pooled_in__board").in_bulk([each.entry_id for each in page])
    trials = task_rows(list(shown.values()), [name])
    ids, rows = {each.entry_id for each in results}, []
    for each in page:
        if row := trials.get((each.entry_id, name)):
            # A pooled entry is here for its carried trials. Its other jobs have rows of their own.
            own = [it for it in (*row.trials, *row.set_aside) if it.entry_id == each.entry_id or it.entry_id not in ids]
            fair = TaskRow(name, list(filter(_is_fair, own)))
            rows.append((shown[each.entry_id], each, fair, each.entry_id in changed))
    of_agents = [each for each in results if not each.is_baseline]
    context |= {
        "board": board,
        "total": totals.of(name),
        "n_runs": len(of_agents),
        "n_solvers": sum(each.n_passed > 0 for each in of_agents),
        "n_changed": sum(each.n_trials for each in of_agents if each.entry_id in changed),
        "n_changed_passes": sum(each.n_passed for each in of_agents if each.entry_id in changed),
        "filtered": filtered,
        "page": page,
        "rows": rows,
        **_failing_tests([each.entry_id for each in of_agents], name),
    }
    return render(request, "catalog/task.html", context)


def _is_fair(trial: Any) -> bool:
    return is_fair(trial.error, trial.has_result, trial.never_reached_model)


def _with_changed_limits(entries: EntryQuerySet, name: str) -> set[int]:
    unranked = entries.below_ranking().filter(findings__icontains='"limits-changed"')
    # A pooled entry is here for its carried trials, whatever its other jobs did.
    own = unranked.exclude(job=None).values_list("pk", "findings")
    carried = unranked.filter(job=None, carried__isnull=False).values_list("pk", "carried__findings")
    return {
        pk
        for pk, findings in (*own, *carried)
        for facts in (found.get("facts", {}) for found in findings if found["code"] == "limits-changed")
        if facts.get("on_every_task", True)
        or "tasks_omitted" in facts
        or last_part(name) in map(last_part, facts["tasks"])
    }


def _failing_tests(entry_ids: Sequence[int], name: str) -> dict[str, Any]:
    """The tests that fail in most of the latest trials, and how many of those trials report their tests."""
    latest = sorted(entry_ids)[-REPORTS_READ:]
    trials = Trial.objects.filter(links__entry__in=latest, links__task=name, n_tests_failed__isnull=False)
    reports = dict(trials.order_by("-pk").values_list("pk", "failed_tests")[:REPORTS_READ]).values()
    counts = Counter(test for tests in reports for test in tests or ())
    commonest = sorted(counts.items(), key=lambda test: (-test[1], test[0]))[:TESTS_LISTED]
    return {"failing_tests": commonest, "n_reports": len(reports)}

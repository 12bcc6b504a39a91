from collections import defaultdict
from statistics import mean
from xml.etree import ElementTree

import pytest
from django.utils import timezone

from boards.models import Entry, Job
from catalog.changes import changing_catalog
from catalog.models import Dataset
from tests.conftest import body
from tests.jobs import TASKS, JobFiles, run_of
from tests.odd_jobs import edited
from tests.pools import part

BOARD = "/boards/shell-basics/"


def solving(n):
    return lambda task: task in TASKS[:n]


def models(page):
    return [entry.model for entry in page]


@pytest.fixture
def three(owner, other):
    best, close, worst = run_of("x/best", solving(20)), run_of("y/close", solving(19)), run_of("x/worst", solving(2))
    for job, cost in ((best, 0.01), (close, 0.02), (worst, None)):
        for i in range(len(TASKS)):
            job.result(i)["agent_result"]["cost_usd"] = cost
    worst.lock["harbor"]["version"] = "0.21.0"
    return [owner.entry(best), other.entry(close), owner.entry(worst)]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"model": "X/"}, ["x/best", "x/worst"]),
        ({"agent": "nobody"}, []),
        ({"agent": "SCRIPT"}, ["x/best", "y/close", "x/worst"]),
        ({"uploader": "other"}, ["y/close"]),
        ({"attempts": 2}, []),
        ({"attempts": 1}, ["x/best", "y/close", "x/worst"]),
        ({"runner": "hbench"}, []),
        ({"runner": "harbor", "version": "0.21"}, ["x/worst"]),
        ({"status": "unranked"}, []),
        ({"status": "ranked"}, ["x/best", "y/close", "x/worst"]),
        ({"until": "2001-01-01"}, ["x/best"]),
        ({"since": "2001-01-02"}, ["y/close", "x/worst"]),
        ({"sort": "score"}, ["x/worst", "y/close", "x/best"]),
        ({"sort": "-model"}, ["y/close", "x/worst", "x/best"]),
        ({"sort": "cost"}, ["x/best", "y/close", "x/worst"]),
        ({"sort": "-cost"}, ["y/close", "x/best", "x/worst"]),
        ({"sort": "uploader"}, ["y/close", "x/best", "x/worst"]),
        ({"sort": "-date"}, ["x/worst", "y/close", "x/best"]),
    ],
)
def test_the_page_and_the_api_filter_and_sort_alike(three, visitor, query, expected):
    Job.objects.filter(entries=three[0]).update(uploaded_at=timezone.now().replace(2001, 1, 1))
    for day, entry in enumerate(three, start=1):
        Entry.objects.filter(pk=entry.pk).update(started_at=timezone.now().replace(2000, 1, day))
    assert models(visitor.get(BOARD, query).context["ranking"]) == expected
    response = visitor.get("/api/v1/boards/shell-basics/entries", query).json()
    assert [entry["model"] for entry in response["results"]] == expected


@pytest.mark.parametrize("query", [{"since": "soon"}, {"attempts": "9" * 30}, {"sort": "id"}])
def test_a_bad_filter_is_named(three, visitor, query):
    assert f"The filter {next(iter(query))} is left out" in body(visitor.get(BOARD, query))
    assert visitor.get("/api/v1/boards/shell-basics/entries", query).status_code == 400


def test_htmx_gets_only_the_view(three, visitor):
    page = body(visitor.get(BOARD, headers={"HX-Request": "true", "HX-Target": "view"}))
    assert "x/best" in page and "<html" not in page


def test_entries_that_cannot_be_told_from_the_leader_are_marked_until_the_leader_changes(three, other):
    def marked():
        return [entry.model for entry in Entry.objects.best_first() if entry.ties_leader]

    assert marked() == ["y/close"]
    with changing_catalog():
        Dataset.objects.filter(slug="shell-basics").update(reward_range=None)
    other.entry(run_of("x/perfect").set_rewards(lambda task: 2))
    assert marked() == []
    other.entry(run_of("x/perfect", solving(3)))
    assert marked() == ["y/close"]


def test_repeated_runs_fold_into_the_latest(owner, visitor):
    runs = [owner.entry(run_of("x/same", solving(n))) for n in (18, 6, 12)]
    response = visitor.get(BOARD)
    assert [row.pk for row in response.context["ranking"]] == [runs[-1].pk] and "3 runs <svg" in body(response)
    earlier = visitor.get(BOARD, {"status": "history"}).context["ranking"]
    assert [row.pk for row in earlier] == [run.pk for run in runs[:2]]
    assert f'href="{runs[-1].get_absolute_url()}history/"' in body(response)


def test_unknown_cost_is_not_drawn(three, visitor):
    response = visitor.get(f"{BOARD}trade-offs/")
    cost, _, steps, _ = response.context["charts"]
    drawn = [(point.entry.model, point.is_joined) for point in cost.plot.points]
    assert drawn == [("x/best", True), ("y/close", False)]
    assert (cost.n_unknown, len(steps.plot.points)) == (1, 3)


def test_a_chart_is_saved_with_its_names_and_filters(owner, visitor):
    for day, model in ((1, "x/<early>"), (9, "x/late"), (5, "y/other")):
        owner.entry(part(day, fails=TASKS[day:], model=model))
    _, time, _, date = visitor.get(f"{BOARD}trade-offs/").context["charts"]
    assert {point.value for point in time.plot.points} == {"1 min"}
    assert [(point.value, point.x) for point in date.plot.points] == [
        ("2026-03-09", 100),
        ("2026-03-05", 50),
        ("2026-03-01", 0),
    ]
    saved = ElementTree.fromstring(visitor.get(f"{BOARD}trade-offs/date.svg?model=x/").content)
    words = [each.text for each in saved.iterfind(".//{*}text")]
    assert {"1. late", "3. <early>"} <= set(words) and "2. other" not in words
    for missing in ("size.svg", "date.svg?model=nobody"):
        assert visitor.get(f"{BOARD}trade-offs/{missing}").status_code == 404


def test_tasks_are_flagged(three, owner, visitor):
    baselines = JobFiles.load("full-baselines")
    for i in range(len(baselines.trials)):
        result = baselines.result(i)
        if (result["agent_info"]["name"], result["task_name"]) in (("oracle", TASKS[0]), ("nop", TASKS[1])):
            result["verifier_result"]["rewards"]["reward"] = int(result["task_name"] == TASKS[1])
    owner.entry(baselines)

    def flagged(flag):
        return [task.name for task in visitor.get(f"{BOARD}tasks/", {"flag": flag}).context["page"]]

    assert (flagged("oracle-fails"), flagged("nop-passes"), flagged("unsolved")) == (TASKS[:1], TASKS[1:2], TASKS[20:])
    assert "oracle fails it." in body(visitor.get(f"{BOARD}task/", {"name": TASKS[0]}, follow=True))


def test_the_heat_map_opens_where_entries_differ_and_can_be_searched(owner, visitor):
    def listed(**query):
        return [task.name for task in visitor.get(f"{BOARD}tasks/", query).context["page"]]

    owner.entry(run_of("x/a", ("to-csv", "upper-case").__contains__))
    owner.entry(run_of("x/b", ("to-csv", TASKS[5]).__contains__))
    owner.entry("full-baselines")
    assert listed()[:3] == [TASKS[5], "upper-case", "to-csv"]
    assert (listed(order="solved")[0], listed(order="name"), listed(q="CSV")) == ("to-csv", TASKS, ["to-csv"])


def test_the_heat_map_pages(visitor):
    shown = visitor.get("/boards/swebench-verified/tasks/", {"page": 10, "order": "name"}).context
    names = sorted(Dataset.objects.get(slug="swebench-verified").tasks.values_list("name", flat=True))
    assert [task.name for task, *_ in shown["rows"]] == names[450:]
    assert (shown["map"]["width"], shown["window"]) == (500, {"x": 450, "width": 50})


def test_scores_by_metadata_and_pass_at_k(owner, visitor):
    entry = owner.entry("full-large")
    response = visitor.get(f"{BOARD}breakdown/", {"by": "split"})
    assert response.context["keys"] == ["category", "difficulty", "split"]
    rows, splits = response.context["rows"], defaultdict(list)
    metadata = dict(entry.board.dataset.tasks.values_list("name", "metadata"))
    for trial in entry.trials.all():
        splits[metadata[trial.task]["split"]].append(trial.reward or 0)
    assert {split: score for split, _, [score] in rows} == pytest.approx({key: mean(splits[key]) for key in splits})
    assert sum(n * scores[0] for _, n, scores in rows) / 24 == pytest.approx(entry.score)
    assert "84/96" in body(response) and "pass@4" in body(response)


def test_a_boards_queries_do_not_grow_with_its_entries(owner, other, visitor, django_assert_num_queries):
    def assert_queries(n_for_the_page, n_entries):
        with django_assert_num_queries(n_for_the_page):
            assert visitor.get(BOARD).text.count('type="checkbox"') == n_entries
        with django_assert_num_queries(2):
            assert len(visitor.get("/api/v1/boards/shell-basics/entries").json()["results"]) == n_entries

    owner.upload(run_of("x/first"))
    assert_queries(6, 1)
    for number in range(5):
        other.upload(run_of(f"x/{number}"))
    assert_queries(6, 6)
    owner.upload("full-long-timeout")
    assert_queries(8, 7)
    other.upload("full-baselines")
    assert_queries(8, 9)


def test_a_board_that_was_read_before_costs_one_query(three, visitor, django_assert_num_queries):
    first = visitor.get(BOARD).text
    with django_assert_num_queries(1):
        assert visitor.get(BOARD).text == first


def test_known_issues_show_at_once(visitor):
    assert "Known issues" not in visitor.get(BOARD).text
    Dataset.objects.update(known_issues="One task leaks its answer.")
    assert "One task leaks its answer." in visitor.get(BOARD).text


def test_only_a_maintainer_is_offered_the_review(owner, visitor, maintainer):
    url = owner.entry("contest-v2").board.get_absolute_url()
    offered = ["Review this dataset" in reader.get(url).text for reader in (visitor, maintainer.browser, visitor)]
    assert offered == [False, True, False]


def test_likeness_lists_the_tasks_that_were_dropped(owner, visitor):
    entry = owner.entry(edited(run_of("x/a").keep_tasks(TASKS[2:]), TASKS[2:3]))
    assert list(visitor.get(f"{entry.board.get_absolute_url()}likeness/").context["dropped"]) == TASKS[:2]


def test_an_empty_board_points_elsewhere_and_promises_only_what_holds(visitor):
    whole, lacking = (body(visitor.get(f"/boards/{slug}/")) for slug in ("terminal-bench-2", "swebench-verified"))
    assert 'href="https://www.tbench.ai/leaderboard/terminal-bench/2.0"' in whole and "commands reach this" in whole
    assert "lacks the digests of 500" in lacking and "commands reach this" not in lacking

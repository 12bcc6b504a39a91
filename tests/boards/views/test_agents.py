"""Results across boards, and telling rows apart."""

import csv
import io

from boards.leaderboard.featured import feature
from boards.models import Board
from tests.conftest import body
from tests.jobs import TASKS, run_of

BOARD = "/boards/shell-basics/"


def in_version(version, n_solved=24, model="x/a"):
    job = run_of(model, TASKS[:n_solved].__contains__)
    for i in range(len(job.trials)):
        job.result(i)["agent_info"]["version"] = version
    return job


def test_an_agent_and_a_model_have_pages_across_boards(owner, visitor):
    entries = [owner.entry(run_of("x/a")), owner.entry(run_of("x/a").keep_tasks(TASKS[:2])), owner.entry("imitation")]
    assert list(visitor.get("/model/", {"name": "x/a"}).context["page"]) == entries[:2]
    assert list(visitor.get("/agent/", {"name": "scripted"}).context["page"]) == entries
    assert visitor.get("/agent/", {"name": "nobody"}).status_code == 404


def test_an_agents_page_draws_its_versions_in_their_order(owner, visitor):
    def drawn():
        [(_, plot)] = visitor.get("/agent/", {"name": "scripted"}).context["plots"]
        assert all(point.whisker for point in plot.points)
        return [(a.entry.agent_version, b.entry.agent_version) for a, b in plot.lines]

    for version in ("1.10", "1.2", "1.9"):
        owner.entry(in_version(version))
    owner.entry(in_version("1.5", model="x/other"))
    assert drawn() == [("1.2", "1.9"), ("1.9", "1.10")]
    owner.entry(in_version("nightly"))
    assert drawn() == [("1.10", "1.2"), ("1.2", "1.9"), ("1.9", "nightly")]


def test_the_table_has_each_agents_best_entry_on_each_featured_board(owner, visitor):
    assert "No featured board has a ranked entry" in visitor.get("/agents/").text
    _, best = owner.entry(in_version("2", 3, "x/b")), owner.entry(in_version("1", 9, "x/b"))
    part, lone = owner.entry(run_of("x/b").keep_tasks(TASKS[:5])), owner.entry(run_of("x/a"))
    owner.entry(run_of("x/draft"), "?draft=true")
    for slug in ("shell-basics", "shell-basics--first-5"):
        feature(Board.objects.get(slug=slug))
    rows = visitor.get("/agents/").context["rows"]
    assert [[entry for _, entry in cells] for _, cells in rows] == [[best, part], [lone, None]]


def test_a_setting_shows_wherever_its_entry_does(owner, visitor):
    entry = owner.entry(in_version("3.1").set_everywhere("agent.kwargs.effort", "<high>"))
    for url in (BOARD, "/", "/agent/?name=scripted", entry.job.get_absolute_url(), f"{BOARD}feed.atom"):
        assert "effort=&lt;high&gt;" in body(visitor.get(url)), url
    assert visitor.get(f"/api/v1/entries/{entry.pk}").json()["variant"] == "effort=<high>, skill=0.6, trouble=0"


def test_names_sort_whatever_their_case(owner, visitor):
    for model in ("x/b", "x/C", "x/a-z", "x/A_a", "x/aB"):
        owner.entry(run_of(model))
    found = visitor.get("/api/v1/boards/shell-basics/entries?sort=model").json()["results"]
    assert [entry["model"] for entry in found] == ["x/a-z", "x/A_a", "x/aB", "x/b", "x/C"]


def test_every_export_has_the_standing_that_the_page_shows(owner, visitor):
    for job in (run_of("x/a"), run_of("x/a"), "full-baselines", run_of("x/b").set_everywhere("timeout_multiplier", 2)):
        owner.entry(job)
    standings = ["ranked", "history", "baseline", "baseline", "unranked"]
    for rows in (
        visitor.get("/api/v1/boards/shell-basics/entries").json()["results"],
        list(csv.DictReader(io.StringIO(body(visitor.get("/api/v1/boards/shell-basics/entries?format=csv"))))),
    ):
        assert [row["standing"] for row in rows] == standings and rows[1]["status"] == "ranked"
    assert "| earlier run | x/a |" in body(visitor.get(f"{BOARD}entries.md?status=history"))
    assert '"standing": "history"' in body(visitor.get(f"{BOARD}entries.json?status=history"))

"""A large board, here one of more than two entries, brings its ranks and ties up to date after the commit."""

import pytest

from boards.leaderboard import catching_up
from boards.models import Board, Entry
from boards.tasks import resume_dropped_work
from catalog.changes import changing_catalog
from catalog.models import Dataset
from tests.jobs import TASKS, run_of


def solving(n):
    return run_of(f"x/{n}", TASKS[:n].__contains__)


def ranking():
    return [(entry.model, entry.rank, entry.ties_leader) for entry in Entry.objects.ranking().best_first()]


@pytest.fixture
def large_board(owner, monkeypatch):
    for n in (9, 8, 7, 1):
        owner.entry(solving(n))
    monkeypatch.setattr(catching_up, "ENTRIES_IN_A_BATCH", 2)


AFTER = [("x/24", 1, False), ("x/9", 2, False), ("x/8", 3, False), ("x/7", 4, False), ("x/1", 5, False)]


def test_the_new_entry_is_listed_at_once_and_ranked_after_the_commit(
    large_board, owner, visitor, django_capture_on_commit_callbacks
):
    with django_capture_on_commit_callbacks(execute=True):
        owner.entry(solving(24))
        assert ranking()[:3] == [("x/24", None, False), ("x/9", 1, False), ("x/8", 2, True)]
        assert visitor.get("/api/v1/boards/shell-basics/entries").json()["results"][1]["rank"] == 1
    assert ranking() == AFTER
    assert visitor.get("/api/v1/boards/shell-basics/entries").json()["results"][1]["rank"] == 2
    board = Board.objects.get(slug="shell-basics")
    assert board.refresh_id is None and "x/24" in board.facets["model"]


def test_a_withdrawn_entry_is_gone_at_once_and_its_earlier_run_is_back(large_board, owner):
    latest = owner.entry(run_of("x/9"))
    owner.api.patch(f"/api/v1/jobs/{latest.job.public_id}", {"state": "withdrawn"}, content_type="application/json")
    assert latest not in Entry.objects.public() and ranking()[0][0] == "x/9"


def test_a_board_catches_up_after_a_crash(large_board, owner):
    owner.entry(solving(24))
    resume_dropped_work()
    assert ranking() == AFTER


def test_a_newer_change_takes_over(large_board, owner, monkeypatch):
    owner.entry(solving(10))
    test = catching_up._test

    def interrupted(*arguments):
        monkeypatch.setattr(catching_up, "_test", test)
        owner.entry(solving(24))
        return test(*arguments)

    monkeypatch.setattr(catching_up, "_test", interrupted)
    resume_dropped_work()
    assert Board.objects.get(slug="shell-basics").refresh_id and Entry.objects.get(model="x/9").rank == 1
    resume_dropped_work()
    assert [(rank, ties) for _, rank, ties in ranking()] == [(rank, False) for rank in range(1, 7)]


def test_a_new_title_reaches_boards_and_findings(owner, visitor):
    entries = [owner.entry(job) for job in ("imitation", run_of("x/a").set_rewards(lambda task: 7), run_of("x/b"))]
    pages = [url for entry in entries for url in (entry.get_absolute_url(), entry.board.get_absolute_url())]
    before = [visitor.get(url).text.count("Shell Basics (example)") for url in pages]
    with changing_catalog():
        Dataset.objects.filter(slug="shell-basics").update(title="Retitled")
    assert [visitor.get(url).text.count("Retitled") for url in pages] == before and before[0]

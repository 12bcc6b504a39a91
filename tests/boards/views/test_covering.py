"""A run of some tasks, beside the full runs on those tasks."""

import pytest

from tests.boards.moderation.test_decisions import decide
from tests.conftest import body
from tests.jobs import TASKS, JobFiles, checked_in, run_of
from tests.pools import part, pooled

SOME = TASKS[2:10]


def covering(visitor, board):
    return visitor.get(f"/api/v1/boards/{board.slug}/covering").json()["results"]


def table(visitor, board, **query):
    return [(row.model, row.score, row.rank) for row in visitor.get(board.get_absolute_url(), query).context["ranking"]]


@pytest.fixture
def full(other):
    """The leader of the full board is the worst at SOME."""
    return [
        other.entry(part(1, fails=SOME, model="x/leader")),
        other.entry(part(1, fails=TASKS[6:], model="x/half")),
        other.entry(part(1, fails=TASKS[9:], model="x/most")),
    ]


@pytest.fixture
def partial(owner, full):
    return owner.entry(part(2, SOME, fails=SOME[:2], model="x/own"))


def test_a_selection_has_the_full_runs_in_one_table_with_its_own(partial, visitor):
    rows = [("x/most", 0.875, None), ("x/own", 0.75, 1), ("x/half", 0.5, None), ("x/leader", 0, None)]
    assert table(visitor, partial.board) == rows
    assert table(visitor, partial.board, sort="score") == rows[::-1]
    assert table(visitor, partial.board, sort="model") == sorted(rows)
    assert table(visitor, partial.board, sort="-steps") == [rows[1], rows[0], *rows[2:]]
    assert table(visitor, partial.board, model="half") == [rows[2]]
    page = body(visitor.get(partial.board.get_absolute_url()))
    assert "Full run: 66.7% on all, rank 1" in page and page.count('form="compare"') == 4


def test_a_subset_has_a_leaderboard_as_soon_as_anyone_has_run_the_whole(owner, visitor):
    path = "/boards/shell-basics--first-5/"
    assert "No ranked run yet" in body(visitor.get(path))
    entry = owner.entry(part(1))
    page = body(visitor.get(path))
    assert f'href="{entry.get_absolute_url()}"' in page and "These commands reach this board" in page


def test_the_score_and_interval_are_those_of_a_run_of_just_these_tasks(owner, other, visitor):
    whole = other.entry("full-large")
    own = owner.entry(JobFiles.load("full-large").renew().keep_tasks(TASKS[3:20]))
    [row] = covering(visitor, own.board)
    assert whole.attempts > 1 and (row["id"], row["agent"], row["model"]) == (whole.pk, whole.agent, whole.model)
    assert [row["score"], *row["interval"]] == pytest.approx([own.score, *own.interval], abs=1e-9)


def test_only_entries_that_hold_a_rank_cover_and_a_void_scores_0(partial, full, other, maintainer, visitor):
    leader, half, most = full
    other.entry(part(3, model="x/draft"), "?draft=true")
    other.entry(part(3, model="x/unranked").set_everywhere("timeout_multiplier", 2))
    other.entry("full-baselines")
    assert [row["id"] for row in covering(visitor, partial.board)] == [most.pk, half.pk, leader.pk]
    visitor.get(partial.board.get_absolute_url())
    later = other.entry(part(4, model="x/leader"))
    decide(maintainer, f"entry={later.pk}&trial={later.trials.get(task=SOME[0]).key}", "void")
    decide(maintainer, f"job={half.job.public_id}", "hide")
    other.change(most.job, state="withdrawn")
    assert [(row["id"], row["score"]) for row in covering(visitor, partial.board)] == [(later.pk, 0.875)]
    for path in (partial.board.get_absolute_url(), partial.get_absolute_url(), f"/api/v1/entries/{partial.pk}"):
        page = body(visitor.get(path))
        assert "x/leader" in page and not any(model in page for model in ("x/half", "x/most", "x/draft"))


def test_other_boards_have_no_covering_entries(full, owner, visitor):
    for slug in ("shell-basics", "shell-basics--quick", owner.entry("imitation").board.slug):
        assert visitor.get(f"/api/v1/boards/{slug}/covering").json() == {"results": [], "next": None}


def test_the_entry_and_its_upload_lead_with_the_full_runs(partial, owner, visitor):
    sentence = "75% on these 8 tasks; the 3 full runs score 0% to 88% on them."
    for path in (partial.get_absolute_url(), partial.job.get_absolute_url()):
        page = body(visitor.get(path))
        assert sentence in page and "does not predict the full score" in page and "rank 1 of 1" not in page
    beside = owner.api.get(f"/api/v1/jobs/{partial.job.public_id}").json()["entries"][0]["full_runs"]
    assert (beside["summary"], beside["n_runs"], beside["lowest"], beside["highest"]) == (sentence, 3, 0, 0.875)
    nearest = [(each["entry"]["model"], each["difference"], each["verdict"]) for each in beside["nearest"]]
    assert nearest == [("x/most", -0.125, "unclear"), ("x/half", 0.25, "unclear"), ("x/leader", 0.75, "a-ahead")]


def test_a_draft_and_a_quick_run_get_the_same(full, owner, visitor):
    draft = owner.entry(part(2, SOME[:1]), "?draft=true")
    assert "100% on this task; the 3 full runs score 0% to 100% on it." in body(
        owner.browser.get(draft.get_absolute_url())
    )
    assert visitor.get(f"/api/v1/boards/{draft.board.slug}/covering").status_code == 404
    job = run_of("x/quick")
    quick = owner.entry(checked_in(job, owner.check_in(job, task_set="quick").json()))
    drawn = set(quick.task_scores.names)
    beside = visitor.get(f"/api/v1/entries/{quick.pk}").json()["full_runs"]
    assert quick.board.is_quick and beside["highest"] == len(drawn - set(SOME)) / 20


def test_a_shard_is_not_compared_with_its_own_pool(owner, visitor):
    shard = pooled(owner, part(1, TASKS[:12]), part(2, TASKS[12:])).members.first()
    summary = visitor.get(f"/api/v1/entries/{shard.pk}").json()["full_runs"]["summary"]
    assert summary == "100% on these 12 tasks; no run of all 24 is ranked yet to compare with."


def test_full_runs_that_are_ticked_there_are_compared_on_these_tasks(partial, full, visitor):
    assert f'name="board" value="{partial.board.slug}"' in body(visitor.get(partial.board.get_absolute_url()))
    query = {"entry": [full[0].pk, full[2].pk], "board": partial.board.slug}
    compared = visitor.get("/api/v1/compare", query).json()
    assert (compared["n_tasks"], compared["pairs"][0]["difference"]) == (8, -0.875)
    assert [side.n_trials for side in visitor.get("/compare/", query).context["comparison"].sides] == [8, 8]

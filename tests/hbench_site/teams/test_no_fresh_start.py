"""An attempt binds its uploader and the job's owner, whichever way a job goes between them."""

import pytest

from boards.models import Attempt, Draw
from tests.boards.api.test_receipts import witnessed
from tests.boards.attempts.test_second_tries import REROLLED, copy_of, delete, three_shards
from tests.boards.moderation.test_decisions import decide, undo
from tests.conftest import body, codes
from tests.jobs import TASKS, checked_in
from tests.pools import part, pooled, row_of

# The team of the first upload, and of the second.
WAYS = [("", "lab"), ("lab", ""), ("lab", "acme")]


@pytest.fixture(autouse=True)
def teams(team, manage):
    manage("team", "acme", "--add", "owner")


def mended(job):
    return job.set_rewards(lambda task: 1)


@pytest.mark.parametrize(("first", "second"), WAYS)
@pytest.mark.parametrize("again", [lambda job: job, copy_of])
def test_a_deleted_job_does_not_return_better_under_another_owner(owner, first, second, again, manage):
    owner.upload(job := part(1, fails=TASKS[:3]), f"?team={first}&draft")
    delete(owner, job)
    assert not Attempt.objects.exclude(name="").exists()
    entry = owner.entry(mended(again(job)), f"?team={second}")
    assert codes(entry) == ["rerolled"]
    manage("rebuild")
    assert codes(entry) == ["rerolled"]


@pytest.mark.parametrize("how", ["uploaded", "moved"])
def test_nor_through_a_colleague_once_its_uploader_is_gone(owner, colleague, how):
    entry = colleague.entry(job := part(1, fails=TASKS[:3]), "?team=lab" * (how == "uploaded"))
    colleague.change(entry.job, team="lab")
    delete(colleague, job)
    colleague.browser.post("/bench/delete/", {"name": "colleague"})
    assert codes(owner.entry(mended(job), "?team=lab")) == ["rerolled"]


@pytest.mark.parametrize(("first", "second"), WAYS)
@pytest.mark.parametrize("is_last", [False, True])
def test_a_failing_shard_under_another_owner_unranks_the_pool_until_it_is_moved(owner, first, second, is_last):
    passing, failing, rerun = three_shards()
    if not is_last:
        owner.upload(failing, f"?team={first}")
    entry = pooled(owner, passing, rerun, team=second)
    owner.upload(failing, f"?team={first}")
    page = body(owner.browser.get(entry.get_absolute_url()))
    assert codes(entry) == REROLLED and f"It belongs to {first or 'owner'}" in page and "12 attempts" in page
    owner.change(row_of(failing), team=second, pool="week")
    assert (codes(entry), entry.score) == ([], 0.5)


def test_moving_a_failing_shard_away_clears_nothing(owner, colleague):
    passing, failing, rerun = three_shards()
    pooled(colleague, failing, team="lab")
    entry = pooled(owner, passing, rerun, team="lab")
    owner.change(row_of(failing), team="acme")
    assert codes(entry) == REROLLED


def test_a_reported_shard_binds_a_teams_pool_but_its_name_stays_private(owner, colleague):
    passing, failing, rerun = three_shards()
    witnessed(owner, passing, team="lab"), witnessed(owner, failing, job_name="my-secret-run")
    entry = pooled(owner, passing, witnessed(owner, rerun, team="lab").job, team="lab")
    assert (codes(entry), entry.n_unpublished_runs) == (REROLLED, 1)
    assert "my-secret-run" not in body(colleague.browser.get(entry.get_absolute_url()))


def test_a_member_who_has_left_cannot_harm_the_teams_entries(colleague):
    passing, failing, rerun = three_shards()
    entry = pooled(colleague, passing, rerun, team="lab")
    whole = witnessed(colleague, part(4, model="example/b"), team="lab").entry()
    colleague.browser.post("/teams/lab/leave/")
    colleague.upload(failing), witnessed(colleague, part(5, model="example/b"))
    assert (codes(entry), codes(whole), whole.n_unpublished_runs) == ([], [], 0)


def test_a_colleagues_own_runs_bind_nothing_that_they_have_not_uploaded(owner, colleague):
    passing, failing, rerun = three_shards()
    colleague.upload(failing)
    assert codes(pooled(owner, passing, rerun, team="lab")) == []


@pytest.mark.parametrize(("first", "second"), WAYS)
def test_unpublished_runs_count_wherever_they_were_made(owner, first, second):
    before = witnessed(owner, part(1), team=first)
    entry = witnessed(owner, part(2), team=second).entry()
    witnessed(owner, part(3), team=first)
    assert (codes(entry), entry.n_unpublished_runs) == ([], 2)
    before.entry()
    assert (codes(entry), entry.n_unpublished_runs) == ([], 1)


@pytest.mark.parametrize(("first", "second"), WAYS)
def test_one_run_does_not_rank_under_two_owners_and_no_copy_escapes_a_void(owner, maintainer, first, second):
    original = owner.entry(job := part(1), f"?team={first}")
    decide(maintainer, f"entry={original.pk}&trial={original.trials.first().key}", "void")
    copy = owner.entry(copy_of(job), f"?team={second}")
    assert (codes(original), codes(copy), copy.n_voided) == ([], ["foreign-trials"], 1)


def test_a_team_gives_no_second_draw(owner, colleague):
    job = part(1)
    drawn = [
        account.check_in(each, query, task_set="quick").json()
        for account, each, query in ((owner, job, "?team=lab"), (colleague, part(2), "?team=lab"), (owner, part(3), ""))
    ]
    assert len({each["quick"]["draw"] for each in drawn}) == 1
    assert colleague.entry(checked_in(job, drawn[0])).board.is_quick and not Draw.objects.get().is_open


def test_a_suspension_covers_what_an_account_uploaded_for_teams(owner, colleague, maintainer):
    own, moved, sent = colleague.entry(part(1)), colleague.entry(part(2)), colleague.entry(part(3), "?team=lab")
    colleague.change(moved.job, team="lab")
    others = owner.entry(part(4), "?team=lab")
    decision = decide(maintainer, f"job={own.job.public_id}", "suspend")
    entries = [others, own, moved, sent, colleague.entry(part(5), "?team=lab")]

    def public():
        return [each.refresh_from_db() or each.is_public for each in entries]

    assert public() == [True, False, False, False, False]
    assert "suspended the account colleague" in body(owner.browser.get(sent.job.get_absolute_url()))
    undo(maintainer, decision)
    assert all(public())
    decide(maintainer, f"job={others.job.public_id}", "suspend")
    owner.change(others.job, team="acme")
    assert public() == [False, True, False, False, False]

"""An attempt binds its uploader and the job's owner, whichever way a job goes between them."""

import re
from copy import deepcopy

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


def test_a_deleted_team_leaves_its_receipts_and_draws_to_their_makers(owner):
    run = witnessed(owner, part(1, fails=TASKS[:5]), team="acme")
    drawn = owner.check_in(part(2), "?team=acme", task_set="quick").json()["quick"]
    owner.browser.post("/teams/acme/delete/", {"name": "acme"})
    assert witnessed(owner, part(3)).entry().n_unpublished_runs == 1
    assert "receipts-differ" in codes(owner.entry(mended(run.job)))
    assert owner.check_in(part(4), task_set="quick").json()["quick"] == drawn


def test_a_second_try_is_found_when_it_moves_in(owner, colleague, django_capture_on_commit_callbacks):
    owner.upload(job := part(1, fails=TASKS[:3]), "?team=lab")
    delete(owner, job)
    entry = colleague.entry(mended(job))
    with django_capture_on_commit_callbacks(execute=True):
        colleague.change(entry.job, team="lab")
    assert codes(entry) == ["rerolled"]


def test_an_unpublished_run_still_counts_for_the_team_that_it_has_left(owner, colleague):
    draft = witnessed(colleague, part(1), team="lab").entry("?draft")
    entry = witnessed(owner, part(2), team="lab").entry()
    owner.change(draft.job, team="acme")
    assert (codes(entry), entry.n_unpublished_runs) == ([], 1)


def test_joining_again_binds_again(colleague, manage):
    passing, failing, rerun = three_shards()
    entry = pooled(colleague, passing, rerun, team="lab")
    colleague.browser.post("/teams/lab/leave/")
    colleague.upload(failing)
    manage("team", "lab", "--add", "colleague")
    assert codes(entry) == REROLLED


def test_whoever_started_a_run_and_left_before_its_upload_cannot_harm_it(owner, colleague):
    run = witnessed(colleague, part(1), team="lab")
    colleague.browser.post("/teams/lab/leave/")
    witnessed(colleague, part(2))
    assert owner.entry(run.job).n_unpublished_runs == 0


def test_a_teams_later_revision_is_not_held_against_a_former_member(owner, colleague):
    job = part(1)
    colleague.upload(deepcopy(job).keep_tasks(TASKS[:1]), "?team=lab")
    colleague.browser.post("/teams/lab/leave/")
    owner.entry(job)
    assert colleague.user.attempts.count() == 1


def test_a_members_draw_becomes_the_teams_and_its_page_names_the_chosen_owner(owner, colleague):
    for account, query in ((colleague, ""), (colleague, "?team=lab"), (owner, "?team=lab")):
        account.check_in(part(1), query, task_set="quick")
    assert Draw.objects.count() == 1
    for team in ("", "lab", "acme", ""):
        page = body(owner.browser.post("/datasets/shell-basics/draw/", {"agent": "a", "owner": team}, follow=True))
        assert re.findall(r"hbench.team=(\w+)", page) == [team] * bool(team)


def test_reversing_a_reassignment_binds_the_uploader_again(colleague, other, maintainer, manage):
    entry, own = colleague.entry(part(1), "?team=lab"), colleague.entry(part(2))
    decide(maintainer, f"job={own.job.public_id}", "suspend")
    decision = decide(maintainer, f"job={entry.job.public_id}", "reassign", new_owner="other")
    manage("rebuild")
    assert (codes(entry), entry.is_public) == ([], True)
    undo(maintainer, decision)
    assert (codes(entry), entry.is_public, entry.owner.username) == ([], False, "lab")


def test_a_pools_page_shows_no_visitor_an_uploaders_own_job(colleague, visitor):
    own = colleague.entry(part(1)).job.get_absolute_url()
    page = pooled(colleague, part(2, TASKS[:12]), part(3, TASKS[12:]), team="lab").get_absolute_url()
    assert own in body(colleague.browser.get(page)) and own not in body(visitor.get(page))

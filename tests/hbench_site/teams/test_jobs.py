"""How a job becomes a team's, and how a draft is kept and shared."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from boards.jobs.quota import stored_bytes
from boards.models import Entry, Job
from tests.boards.api.test_receipts import witnessed
from tests.boards.moderation.test_decisions import decide
from tests.conftest import body, codes
from tests.jobs import TASKS
from tests.pools import FIRST_HALF, SECOND_HALF, part, pooled, row_of


def test_members_share_one_rank_one_pool_and_one_history(owner, colleague, team):
    first, own = owner.entry(part(1), "?team=lab"), owner.entry(part(2, model="example/b"))
    pooled(owner, part(3, FIRST_HALF, fails=TASKS[:1]), team="lab")
    whole = pooled(colleague, part(4, SECOND_HALF), team="lab")
    assert set(Entry.objects.ranking()) == {whole, own} and (whole.n_jobs, whole.n_runs) == (2, 2)
    draft = owner.entry(part(5), "?team=lab&draft")
    assert colleague.api.get(f"/api/v1/entries/{draft.pk}/progress").json()["fixed"] == TASKS[:1]
    listed = [colleague.api.get(f"/api/v1/jobs{query}").json()["results"] for query in ("", "?team=lab")]
    assert list(map(len, listed)) == [0, 4] and first.job.public_id == listed[1][-1]["id"]


def test_a_job_stays_with_the_team_that_it_was_checked_in_or_uploaded_for(owner, colleague, other, team):
    run = witnessed(owner, team="lab")
    entry = colleague.entry(run.job)
    assert (entry.owner, entry.is_witnessed, entry.n_unpublished_runs) == (team, True, 0)
    assert owner.upload(run.job).json()["duplicate"]
    run.job.files["notes.txt"] = b"More."
    assert owner.entry(run.job) == entry and other.upload(run.job).json()["code"] == "job-taken"


def test_naming_a_team_moves_ones_own_job_or_check_in_but_no_other_teams(owner, team, manage):
    job, run = part(1), witnessed(owner, part(2))
    owner.upload(job)
    assert owner.upload(job, "?team=lab").json()["job"]["team"] == "lab"
    assert (entry := run.entry("?team=lab")).is_witnessed and entry.owner == team
    manage("team", "acme", "--add", "owner")
    assert owner.upload(job, "?team=acme").json()["code"] == "job-taken"
    assert [owner.upload(job, query).status_code for query in ("?team=lab&team=acme", "?Team=lab")] == [400, 400]


def test_a_whole_pool_moves_with_its_link_and_only_owners_move_jobs_out(owner, colleague, team):
    entry = pooled(colleague, part(1, FIRST_HALF), part(2, SECOND_HALF))
    ids = list(Job.objects.values_list("public_id", flat=True))
    assert "Move the whole pool" in body(colleague.browser.get("/bench/move/", {"job": ids[0]}))
    colleague.browser.post("/bench/move/", {"job": ids, "team": "lab", "confirmed": ""})
    assert (codes(entry), entry.owner, entry.rank, entry.n_jobs) == ([], team, 1, 2)
    assert stored_bytes(colleague.user.pk) == 0 < stored_bytes(team.pk)
    job = Job.objects.first()
    assert colleague.change(job, team=None).status_code == 403
    assert owner.change(job, team=None).json()["job"]["uploader"] == "owner"
    assert sorted(Entry.objects.filter(job=None).values_list("owner__username", "n_jobs")) == [("lab", 1), ("owner", 1)]


def test_a_new_team_shares_its_creators_storage_until_it_is_verified(owner, colleague, team, maintainer, settings):
    owner.upload(part(1))
    own = colleague.entry(part(1))
    settings.QUOTA_BYTES = int(1.5 * stored_bytes(owner.user.pk))
    for refused in (colleague.upload(part(2), "?team=lab"), colleague.change(own.job, team="lab")):
        assert "shares its creator's" in refused.json()["detail"]
    maintainer.browser.post("/teams/lab/verify/", {"website": "https://example.org", "reason": "Known."})
    form = {"file": SimpleUploadedFile("job.tar.gz", part(2).tar()), "team": "lab"}
    assert owner.api.post("/api/v1/uploads", form).status_code == 201
    assert colleague.upload(part(3), "?team=lab").json()["code"] == "quota-exceeded"


@pytest.mark.parametrize(("path", "query"), [("/bench/drafts/", "?team="), ("/teams/lab/drafts/", "?team=lab")])
def test_uploads_are_drafts_if_the_owner_has_chosen_so_unless_they_say_otherwise(owner, team, path, query):
    owner.browser.post(path, {"drafts": "true"})
    public = part(1)
    assert owner.entry(public, f"{query}&draft=false").is_public and owner.entry(part(2), query).job.is_draft
    assert witnessed(owner, part(3), team=query.partition("=")[2]).entry().job.is_draft
    public.files["notes.txt"] = b"More."
    assert owner.entry(public, query).is_public
    assert 'value="true" checked' in body(owner.browser.get(f"/upload/{query}"))


@pytest.mark.parametrize("end", ["revoked", "published and withdrawn", "moved", "suspended"])
def test_a_secret_link_shows_one_draft_until_it_ends(owner, team, maintainer, end):
    public, draft, second = owner.entry(part(1)), *(owner.entry(part(day), "?draft") for day in (2, 3))
    for _ in range(2):
        owner.browser.post(f"{draft.job.get_absolute_url()}share/")
    holder = Client()
    page = holder.get(draft.job.secret_links.get().get_absolute_url(), follow=True)
    assert (
        "by a secret link" in body(page) and "Your secret link" not in body(page) and "private" in page["Cache-Control"]
    )
    assert holder.get(second.get_absolute_url()).status_code == 404
    history = holder.get(f"{draft.get_absolute_url()}history/").context
    assert history["history"]["n_runs"] == 2 and draft.get_absolute_url() not in body(
        holder.get("/boards/shell-basics/")
    )
    if end == "revoked":
        owner.browser.post(f"{draft.job.get_absolute_url()}unshare/")
    elif end == "moved":
        owner.change(draft.job, team="lab")
    elif end == "suspended":
        decide(maintainer, f"job={public.job.public_id}", "suspend")
    else:
        owner.change(draft.job, state="public"), owner.change(draft.job, state="withdrawn")
        owner.browser.post(f"{draft.job.get_absolute_url()}share/")
    assert holder.get(draft.job.get_absolute_url()).status_code == 404


def test_the_commands_for_the_remaining_tasks_name_the_team(owner, colleague, team):
    job = part(1, FIRST_HALF)
    page = f"{owner.entry(job, '?team=lab').get_absolute_url()}remaining/"
    assert "hbench.team=lab" in body(colleague.browser.post(page, {"pool": "rest"}, follow=True))
    assert row_of(job).pool == "rest"


def test_a_secret_link_gives_a_maintainer_no_more_than_anyone(owner, maintainer):
    job = owner.entry(part(1), "?draft").job
    owner.browser.post(f"{job.get_absolute_url()}share/")
    assert maintainer.browser.get(job.secret_links.get().get_absolute_url(), follow=True).status_code == 200
    paths = ("/jobs/{}/archive", "/moderation/decide/?job={}", "/api/v1/jobs/{}")
    assert [maintainer.browser.get(path.format(job.public_id)).status_code for path in paths] == [403, 404, 404]


@pytest.mark.parametrize(("room", "payer"), [(1.5, "colleague"), (0.5, "owner")])
def test_whoever_removes_the_creator_takes_the_storage_if_it_fits(colleague, team, manage, settings, room, payer):
    manage("team", "lab", "--owner", "colleague")
    colleague.upload(part(1), "?team=lab")
    settings.QUOTA_BYTES = int(room * stored_bytes(team.pk))
    colleague.browser.post("/teams/lab/members/owner/", {"remove": ""})
    team.refresh_from_db()
    assert (team.creator.username, team.people) == (payer, [colleague.user])

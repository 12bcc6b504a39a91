"""Creating teams, joining and leaving them, and deleting accounts and teams."""

import pytest
from django.core.files import File
from django.core.management import CommandError
from django.test import Client

from boards.access.owners import Sender
from boards.models import Attempt, Job, Upload
from boards.tasks.uploads import process_upload
from boards.uploads.store import store_upload
from hbench_site.accounts.tokens import create_token
from hbench_site.models import Token, User
from tests.boards.moderation.test_decisions import decide, undo
from tests.conftest import body
from tests.jobs import recorded
from tests.pools import part


def roles(team):
    return {each.user.username: each.role for each in team.members.all()}


def token_for(account, team):
    return Client(headers={"Authorization": f"Bearer {create_token(account.user, 'CI', team)}"})


@pytest.mark.parametrize("name", ["Other", "LAB", "admin", "a b", "lаb", "../x"])
def test_a_team_cannot_take_a_name_that_is_in_use_or_odd(owner, other, team, name):
    assert owner.browser.post("/teams/", {"name": name}).context["form"].errors
    assert list(User.objects.filter(is_team=True)) == [team]


def test_no_account_takes_a_teams_name_and_nobody_signs_in_as_it(team, visitor, manage):
    password = {"password1": "a long password", "password2": "a long password"}
    assert "has that name" in body(
        visitor.post("/accounts/signup/", {"username": "Lab", "email": "a@b.org"} | password)
    )
    for command in (["account", "lab", "--email", "a@b.org"], ["token", "lab"], ["maintainer", "lab"]):
        with pytest.raises(CommandError):
            manage(*command)
    assert not team.has_usable_password() and not team.is_active


def test_an_invited_account_must_accept(owner, other, team, mailoutbox):
    assert "no invitation" in body(other.browser.post("/teams/lab/join/", follow=True))
    for _ in range(2):
        again = owner.browser.post("/teams/lab/members/", {"name": "OTHER"})
    assert "invited already" in body(again) and [mail.to for mail in mailoutbox] == [["other@example.org"]]
    assert other.upload(part(1), "?team=lab").json()["code"] == "not-a-member"
    assert "You are invited" in body(other.browser.get("/bench/"))
    other.browser.post("/teams/lab/join/")
    assert other.entry(part(1), "?team=Lab").owner == team
    assert other.api.get("/api/v1/account").json() == {"username": "other", "teams": ["lab"], "only_team": None}


def test_a_team_always_has_an_owner(owner, colleague, other, team):
    owner.browser.post("/teams/lab/members/", {"name": "other"})
    owner.browser.post("/teams/lab/members/other/", {"role": "owner"})
    for path, form in [
        ("/teams/lab/leave/", {}),
        ("/teams/lab/members/owner/", {"role": "member"}),
        ("/teams/lab/members/owner/", {"remove": ""}),
        ("/bench/delete/", {"name": "owner"}),
    ]:
        assert "only owner of lab" in body(owner.browser.post(path, form, follow=True))
    assert roles(team) == {"owner": "owner", "colleague": "member", "other": "invited"}
    owner.browser.post("/teams/lab/members/colleague/", {"role": "owner"})
    owner.browser.post("/teams/lab/leave/")
    assert roles(team) == {"colleague": "owner", "other": "invited"}


def test_the_command_creates_and_changes_a_team(manage, owner, other):
    assert manage("team", "acme", "--add", "owner", "--add", "other") == "acme: owner (owner), other (member)\n"
    assert manage("team", "acme", "--add", "other") == manage("team", "ACME")
    for arguments in (["acme", "--remove", "owner"], ["acme", "--add", "nobody"], ["other", "--add", "owner"], ["new"]):
        with pytest.raises(CommandError):
            manage("team", *arguments)
    assert manage("team", "acme", "--owner", "other", "--remove", "owner") == "acme: other (owner)\n"
    assert "accepted" in manage("ingest", "--user", "acme", recorded("full-mirror"))
    assert Job.objects.get().owner.username == "acme"


def test_leaving_ends_tokens_and_uploads_that_wait(colleague, owner, team):
    client = token_for(colleague, team)
    with recorded("full-mirror").open("rb") as archive:
        upload = store_upload(sender=Sender(colleague.user, team), archive=File(archive))
    owner.browser.post("/teams/lab/members/colleague/", {"remove": ""})
    process_upload.apply((str(upload.pk),))
    assert Upload.objects.get().code == "not-a-member" and client.get("/api/v1/account").status_code == 401
    assert colleague.api.get("/api/v1/account").status_code == 200


def test_a_teams_token_is_made_on_its_bench_and_its_owners_revoke_it(colleague, owner, other, team):
    assert "no longer a member" in body(other.browser.post("/bench/tokens/", {"name": "CI", "team": "lab"}))
    secret = colleague.browser.post("/bench/tokens/", {"name": "CI", "team": "lab"}).context["secret"]
    own = part(1)
    colleague.upload(own, "?draft=true")
    colleague.api = Client(headers={"Authorization": f"Bearer {secret}"})
    assert colleague.entry(part(2)).owner == team
    assert [colleague.upload(own, query).json()["code"] for query in ("", "?team=lab")] == ["job-taken"] * 2
    assert colleague.check_in(own).json()["code"] == "job-taken"
    assert "only for lab" in colleague.upload(part(3), "?team=colleague").json()["detail"]
    owner.browser.post(f"/bench/tokens/{Token.objects.get(name='CI').token_key}/revoke/")
    assert colleague.upload(part(3)).status_code == 401


def test_a_teams_token_reads_nothing_of_a_private_site(owner, team, settings):
    settings.IS_PRIVATE, owner.api = True, token_for(owner, team)
    assert [owner.api.get(path).status_code for path in ("/boards/", "/api/v1/boards")] == [403, 403]
    assert owner.upload(part(1)).status_code == 201


def test_deleting_an_account_leaves_the_teams_jobs(owner, colleague, team, manage):
    entry = owner.entry(part(1), "?team=lab")
    manage("team", "lab", "--owner", "colleague")
    owner.browser.post("/bench/delete/", {"name": "owner"})
    manage("rebuild")
    team.refresh_from_db(), entry.refresh_from_db()
    assert (team.creator, entry.rank) == (colleague.user, 1) and not User.objects.filter(username="owner")
    assert set(Attempt.objects.values_list("owner", flat=True)) == {team.pk}
    assert colleague.browser.get(f"{entry.job.get_absolute_url()}archive").status_code == 200


def test_deleting_a_suspended_account_shows_nothing_again(colleague, team, maintainer, visitor):
    entry = colleague.entry(part(1), "?team=lab")
    decision = decide(maintainer, f"job={entry.job.public_id}", f"suspend-{colleague.user.pk}")
    colleague.browser.post("/bench/delete/", {"name": "colleague"})
    assert visitor.get(entry.get_absolute_url()).status_code == 404
    undo(maintainer, decision)
    assert visitor.get(entry.get_absolute_url()).status_code == 200


def test_deleting_a_team_deletes_its_jobs_alone(owner, team):
    own, _ = owner.entry(part(1)), owner.entry(part(2), "?team=lab")
    owner.browser.post("/teams/lab/delete/", {"name": "lab"})
    assert list(Job.objects.all()) == [own.job] and not User.objects.filter(is_team=True)


def test_a_maintainer_verifies_a_team_on_the_log(owner, team, maintainer, visitor, mailoutbox):
    entry, board = owner.entry(part(1), "?team=lab"), "/boards/shell-basics/"
    assert 'href="/teams/lab/">lab<' in body(visitor.get(board))
    for website in ("javascript:alert(1)", "lab.example.org", "https://lab.example.org"):
        maintainer.browser.post("/teams/lab/verify/", {"website": website, "reason": "Its site links here."})
    for path in (board, "/teams/lab/", "/moderation/", entry.get_absolute_url()):
        assert "https://lab.example.org" in body(visitor.get(path)), path
    job = visitor.get(f"/api/v1{board}entries").json()["results"][0]["job"]
    assert (job["uploader"], job["team"], job["verified_website"]) == ("lab", "lab", "https://lab.example.org")
    assert sorted(mail.to[0] for mail in mailoutbox) == ["colleague@example.org", "owner@example.org"]
    undo(maintainer, visitor.get("/teams/lab/").context["verification"])
    assert "lab.example.org" not in body(visitor.get(board)) + body(visitor.get("/teams/lab/"))


def test_a_public_page_has_only_public_results_and_no_members(colleague, team, visitor):
    public = colleague.entry(part(1), "?team=lab")
    colleague.entry(part(2, model="x/secret"), "?team=lab&draft")
    assert list(colleague.browser.get("/teams/lab/").context["page"]) == [public]
    assert not visitor.get("/users/colleague/").context["page"]
    for path in ("/teams/lab/", public.job.get_absolute_url(), f"/api/v1/jobs/{public.job.public_id}"):
        assert "colleague" not in body(visitor.get(path))

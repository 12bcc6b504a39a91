"""Every route, for a visitor, another user, the job's owner and a maintainer, and for those in and around a team."""

import re

import pytest
from django.db import transaction
from django.test import Client
from django.urls import resolve

from benchmarks.addresses import routes
from boards.models import Decision, Draw, Proposal
from catalog.models import Dataset
from hbench_site.accounts.tokens import create_token
from hbench_site.client import wheel_name
from hbench_site.models import Token
from tests.conftest import Account
from tests.jobs import JobFiles, run_of
from tests.pools import part, pooled

# A status for each of the four. IN is a redirect to the sign-in page. A form that is sent empty is shown again.
IN = "in"
ANYONE = (200, 200, 200, 200)
SIGNED_IN = (IN, 200, 200, 200)
MAINTAINERS = (IN, 403, 403, 200)
OWNER = (IN, 403, 200, 403)
CURATOR = (IN, 403, 200, 200)
OWNER_ACTS = (IN, 403, 302, 403)
PRIVATE = (IN, 404, 200, 404)
DRAFT = (404, 404, 200, 404)
WITHDRAWN = (404, 404, 200, 200)

# What shows a job's content. Each is tried on a public job, a draft and a withdrawn job.
CONTENT = [
    *("/jobs/{job}/", "/jobs/{job}/files/", "/jobs/{job}/files/config.json", "/entries/{entry}/"),
    *("/entries/{entry}/signals/", "/jobs/{job}/download.zip"),
    *("/entries/{entry}/badge.svg", "/entries/{entry}/reproduce/", "/entries/{entry}/trials/{trial}/"),
    *("/entries/{entry}/trials/{trial}/files/result.json", "/compare/?entry={entry}", "/report/?job={job}"),
    *("/report/?entry={entry}&trial={trial}", "/report/?board={board}", "/boards/{board}/"),
    *("/boards/{board}/trade-offs/", "/boards/{board}/tasks/", "/boards/{board}/task/?name={task}"),
    *("/boards/{board}/breakdown/", "/boards/{board}/entries.csv", "/boards/{board}/feed.atom"),
    *("/boards/{board}/likeness/", "/api/v1/jobs/{job}", "/api/v1/entries/{entry}"),
    *("/api/v1/boards/{board}/covering", "/boards/{board}/snapshots/"),
    *("/boards/{board}/board.svg", "/boards/{board}/preview.png", "/entries/{entry}/preview.png"),
    *("/entries/{entry}/history/", "/entries/{entry}/search/?q=a", "/entries/{entry}/search/?q=a&history=true"),
    *("/api/v1/entries/{entry}/progress", "/api/v1/entries/{entry}/failures", "/api/v1/entries/{entry}/search?q=a"),
    "/compare/trials/?trial={entry}/{trial}&trial={entry}/{trial}",
    *("/api/v1/entries/{entry}/trials", "/api/v1/boards/{board}", "/api/v1/boards/{board}/entries"),
]
OPEN = [
    *("/", "/boards/", "/datasets/", "/datasets/shell-basics/", "/datasets/terminal-bench-2/checklist/"),
    *("/which-board/", "/datasets/terminal-bench-2/checklist/{version}/", "/agent/?name=scripted"),
    *("/datasets/shell-basics/task/?name=to-csv", "/api/v1/datasets/shell-basics/tasks"),
    *("/datasets/shell-basics/trials.csv", "/boards/shell-basics/trade-offs/cost.svg"),
    *("/about/", "/terms/", "/privacy/", "/robots.txt", "/preview.png"),
    *("/snapshots/{snapshot}/", "/api/v1/snapshots/{snapshot}"),
    *("/agents/", "/client/requirements.txt", f"/client/{wheel_name()}"),
    *("/model/?name={model}", "/moderation/", "/moderation/{decision}/", "/docs/", "/docs/ranking/", "/api/"),
    *(
        "/healthz",
        "/readyz",
        "/metrics",
        "/api/v1/schema",
        "/api/v1/boards",
        "/api/v1/datasets",
        "/api/v1/datasets/shell-basics",
    ),
    *(
        "/accounts/correct-address/",
        "/accounts/confirm-email/",
        "/accounts/confirm-email/key/",
        "/accounts/password/reset/",
    ),
    *("/accounts/password/reset/done/", "/accounts/password/reset/key/1-key/"),
    *("/accounts/password/reset/key/done/", "/accounts/inactive/", "/accounts/3rdparty/login/cancelled/"),
]
ROUTES = {
    **{f"GET {path}": ANYONE for path in CONTENT + OPEN},
    "GET /jobs/{job}/archive": (403, 403, 200, 200),
    "GET /jobs/{job}/edit/": OWNER,
    "POST /jobs/{job}/edit/": OWNER_ACTS,
    "GET /entries/{pooled}/edit/": OWNER,
    "POST /entries/{pooled}/edit/": OWNER,
    "GET /entries/{entry}/remaining/": OWNER_ACTS,
    "POST /entries/{entry}/remaining/": OWNER_ACTS,
    "GET /entries/{entry}/edit/": (IN, 404, 404, 404),
    "POST /jobs/{job}/publish/": OWNER_ACTS,
    "POST /jobs/{job}/withdraw/": OWNER_ACTS,
    "GET /jobs/{job}/withdraw/": (405, 405, 405, 405),
    "GET /jobs/{job}/delete/": OWNER,
    "POST /jobs/{job}/delete/": OWNER_ACTS,
    "GET /upload/": SIGNED_IN,
    "POST /upload/": (IN, 422, 422, 422),
    "GET /uploads/{upload}/": (IN, 404, 302, 404),
    "POST /uploads/{upload}/discard/": (IN, 302, 302, 302),
    "GET /boards/{board}/propose/": SIGNED_IN,
    "POST /boards/{board}/propose/": SIGNED_IN,
    "POST /boards/shell-basics/snapshots/": (IN, 302, 302, 302),
    "POST /api/v1/boards/shell-basics/snapshots": (401, 200, 200, 200),
    "POST /moderation/proposals/{proposal}/": MAINTAINERS,
    "GET /proposals/new/": SIGNED_IN,
    "POST /proposals/new/": SIGNED_IN,
    "GET /proposals/{proposal}/": (IN, 404, 200, 200),
    "GET /proposals/{proposal}/tasks/": (IN, 404, 302, 302),
    "GET /proposals/{proposal}/task/": (IN, 404, 302, 302),
    "GET /proposals/{proposal}/file": (IN, 404, 404, 404),
    "GET /proposals/{proposal}/edit/": (IN, 404, 200, 403),
    "POST /proposals/{proposal}/edit/": (IN, 404, 200, 403),
    "POST /proposals/{proposal}/send/": (IN, 404, 302, 403),
    "GET /proposals/{proposal}/withdraw/": (IN, 404, 200, 403),
    "POST /proposals/{proposal}/withdraw/": (IN, 404, 302, 403),
    "GET /moderation/flagged/": MAINTAINERS,
    "POST /entries/{entry}/trials/{trial}/reply/": (IN, 403, 200, 200),
    "POST /entries/{entry}/trials/{trial}/decide/": (IN, 403, 403, 302),
    "POST /bench/compare/": (IN, 302, 302, 302),
    "POST /bench/publish/": (IN, 302, 302, 302),
    "GET /api/v1/jobs": (401, 200, 200, 200),
    "POST /pool/": (IN, 302, 302, 302),
    "POST /which-board/": (422, 422, 422, 422),
    "GET /datasets/shell-basics/draw/": SIGNED_IN,
    "POST /datasets/shell-basics/draw/": SIGNED_IN,
    "GET /draws/{draw}/": PRIVATE,
    "GET /bench/": SIGNED_IN,
    "GET /send-again/key/": (IN, 302, 302, 302),
    "GET /bench/tokens/": (IN, 302, 302, 302),
    "POST /bench/tokens/": SIGNED_IN,
    "POST /bench/tokens/{token}/revoke/": (IN, 404, 302, 404),
    "POST /bench/delete/": SIGNED_IN,
    "POST /report/?job={job}": ANYONE,
    "GET /boards/{board}/review/": (IN, 403, 403, 302),
    "GET /datasets/shell-basics/checklist/edit/": MAINTAINERS,
    "POST /datasets/shell-basics/checklist/edit/": MAINTAINERS,
    **{
        f"GET /datasets/shell-basics/curate/{page}": CURATOR
        for page in ("", "rules/", "subsets/", "subset/", "metadata/", "metadata.csv", "task/?name=to-csv")
    },
    **{
        f"POST /datasets/shell-basics/curate/{page}": CURATOR
        for page in ("rules/", "subset/", "subset/remove/?name=first-5", "metadata/")
    },
    "POST /datasets/shell-basics/curate/": (IN, 403, 302, 302),
    "POST /datasets/shell-basics/curate/task/?name=to-csv": (IN, 403, 302, 302),
    "POST /datasets/shell-basics/curate/hand-over/": OWNER,
    "GET /datasets/shell-basics/history/": ANYONE,
    "GET /datasets/shell-basics/history/{edit}.csv": ANYONE,
    "POST /datasets/shell-basics/history/{edit}/hide/": (IN, 403, 403, 302),
    "GET /moderation/queue/": MAINTAINERS,
    "GET /moderation/decide/?job={job}": MAINTAINERS,
    "POST /moderation/decide/?job={job}": MAINTAINERS,
    "POST /moderation/{decision}/undo/": MAINTAINERS,
    "POST /moderation/{decision}/reply/": (IN, 403, 200, 200),
    "GET /api/try/?route=/api/v1/boards": (302, 302, 302, 302),
    "GET /api/v1/boards/": (404, 404, 404, 404),
    "POST /api/v1/uploads": (401, 422, 422, 422),
    "GET /api/v1/uploads/{upload}": (401, 404, 201, 404),
    "POST /api/v1/identify": (422, 422, 422, 422),
    "POST /api/v1/check-ins": (401, 400, 400, 400),
    "POST /api/v1/check-ins/{job}/plan": (401, 404, 404, 404),
    "POST /api/v1/check-ins/{job}/receipts": (401, 404, 404, 404),
    "GET /api/v1/account": (401, 200, 200, 200),
    "PATCH /api/v1/jobs/{job}": (401, 403, 200, 403),
    "DELETE /api/v1/jobs/{job}": (401, 403, 204, 403),
    "GET /accounts/login/": (200, 302, 302, 302),
    "GET /accounts/signup/": (200, 302, 302, 302),
    "GET /accounts/logout/": (302, 200, 200, 200),
    "GET /accounts/email/": SIGNED_IN,
    "GET /accounts/reauthenticate/": SIGNED_IN,
    "GET /accounts/reauthenticate/code/": (IN, 302, 302, 302),
    "GET /accounts/reauthenticate/code/confirm/": (IN, 302, 302, 302),
    "GET /accounts/password/change/": SIGNED_IN,
    "GET /accounts/password/set/": (IN, 302, 302, 302),
    "GET /accounts/login/code/confirm/": (IN, 302, 302, 302),
    "GET /accounts/3rdparty/": SIGNED_IN,
    "GET /accounts/3rdparty/signup/": (IN, IN, IN, IN),
    "GET /accounts/3rdparty/login/error/": (401, 401, 401, 401),
    **{
        f"GET /accounts/social/{old}/": (301, 301, 301, 301)
        for old in ("login/cancelled", "login/error", "signup", "connections")
    },
    "GET /api/v1/compare?entry={entry}": (400, 400, 400, 400),
    "GET /admin/": (IN, 403, 403, 200),
    "GET /users/owner/": ANYONE,
    "GET /teams/lab/": ANYONE,
    "GET /teams/": SIGNED_IN,
    "POST /teams/": SIGNED_IN,
    "GET /teams/lab/bench/": OWNER,
    "GET /teams/lab/members/": OWNER,
    "POST /teams/lab/members/": OWNER,
    "POST /teams/lab/members/colleague/": OWNER_ACTS,
    "POST /teams/lab/drafts/": OWNER_ACTS,
    "GET /teams/lab/delete/": OWNER,
    "POST /teams/lab/delete/": OWNER,
    "POST /teams/lab/join/": (IN, 302, 302, 302),
    "POST /teams/lab/leave/": (IN, 302, 302, 302),
    "GET /teams/lab/verify/": MAINTAINERS,
    "POST /teams/lab/verify/": MAINTAINERS,
    "POST /bench/drafts/": (IN, 302, 302, 302),
    "POST /bench/move/?job={job}": (IN, 302, 200, 302),
    "POST /jobs/{job}/share/": OWNER_ACTS,
    "POST /jobs/{job}/unshare/": OWNER_ACTS,
    "GET /shared/unknown/": (404, 404, 404, 404),
    "GET /api/v1/jobs?team=lab": (401, 403, 200, 403),
    "POST /api/v1/uploads?team=lab": (401, 403, 422, 403),
}
# On a team's job, a member gets what its owner gets, and a former member or an invited account what a stranger gets.
# These are for the team's owners or for one account alone, so a member is a stranger too.
NOT_FOR_MEMBERS = [
    *("POST /teams/lab/members/", "POST /teams/lab/members/colleague/", "POST /teams/lab/drafts/"),
    *("GET /teams/lab/delete/", "POST /teams/lab/delete/", "POST /bench/tokens/{token}/revoke/"),
    "POST /datasets/shell-basics/curate/hand-over/",
]
FOR_A_TEAMS_TOKEN = r"\w+ /api/v1/(account|identify|uploads|check-ins)"


def status(account, request):
    """Of an account, or of a bare client. It is rolled back."""
    method, path = request.split()
    client = getattr(account, "api" if path.startswith("/api/v1") else "browser", account)
    with transaction.atomic():
        response = getattr(client, method.lower())(path)
        while response.get("Location", "").startswith("/admin/login/"):
            response = client.get(response["Location"])
        transaction.set_rollback(True)
    return IN if response.get("Location", "").startswith("/accounts/login/") else response.status_code


@pytest.fixture
def ask(visitor, other, owner, maintainer):
    return lambda request: tuple(status(each, request) for each in (visitor, other, owner, maintainer))


@pytest.fixture
def around(team, owner, colleague):
    """Takes a draft. Gives a member, a former member who has opened it, an invited account and a holder of its link."""

    def make(draft):
        former, invited, holder = Account("former"), Account("invited"), Client()
        for each in (former, invited):
            owner.browser.post("/teams/lab/members/", {"name": each.user.username})
        former.browser.post("/teams/lab/join/")
        for sharer, reader in ((former, former.browser), (owner, holder)):
            sharer.browser.post(f"{draft.get_absolute_url()}share/")
            assert (
                reader.get(draft.secret_links.get(maker=sharer.user).get_absolute_url(), follow=True).status_code == 200
            )
        former.browser.post("/teams/lab/leave/")
        return lambda request: tuple(status(each, request) for each in (colleague, former, invited, holder))

    return make


def names_of(entry):
    trial = entry.trials.first()
    names = {"job": entry.job.public_id, "entry": entry.pk, "board": entry.board.slug, "model": entry.model}
    return names | {"trial": trial.key, "task": trial.task, "upload": entry.job.uploads.get().pk}


@pytest.fixture
def names(owner, team):
    return names_for(owner)


def names_for(owner, team=""):
    entry = owner.entry(JobFiles.load("imitation").set_model("x"), f"?team={team}")
    owner.check_in(run_of("x/a"), f"?team={team}", task_set="quick")
    Dataset.objects.filter(slug="shell-basics").update(curator=entry.owner)
    return names_of(entry) | {
        "edit": Dataset.objects.get(slug="shell-basics").edits.create(role="curator").pk,
        "pooled": pooled(owner, part(1), team=team).pk,
        "snapshot": owner.api.post("/api/v1/boards/shell-basics/snapshots").json()["id"],
        "proposal": Proposal.objects.create(owner=entry.owner, ref="a@1", state="open").pk,
        "draw": Draw.objects.get().job_name,
        "token": Token.objects.get(user=owner.user).token_key,
        "decision": Decision.objects.create(action="warn", reason="Odd.", job_key=entry.job.public_id).pk,
        "version": Dataset.objects.get(slug="terminal-bench-2").assessment.pk,
    }


def test_the_table_has_every_route(names):
    covered = {resolve(request.split()[1].format(**names).partition("?")[0]).route for request in ROUTES}
    assert {route for route, _ in routes() if not route.startswith("admin/")} - covered == set()


def test_each_route_responds_to_each_role_as_the_table_says(ask, names):
    assert {request: ask(request.format(**names)) for request in ROUTES} == ROUTES


def test_each_route_responds_to_those_in_and_around_a_team(around, owner):
    names, ask = names_for(owner, "lab"), around(owner.entry(part(9, model="x/draft"), "?team=lab&draft").job)
    wanted = {
        request: (stranger if request in NOT_FOR_MEMBERS else own, stranger, stranger, visitor)
        for request, (visitor, stranger, own, _) in ROUTES.items()
    }
    assert {request: ask(request.format(**names)) for request in ROUTES} == wanted


def test_a_teams_draft_shows_to_members_and_its_pages_to_a_holder_of_the_link(around, owner):
    entry = owner.entry("imitation", "?team=lab&draft=true")
    ask = around(entry.job)
    wanted = {path: (200, 404, 404, 404 if path.startswith("/api/") else 200) for path in CONTENT}
    wanted["/jobs/{job}/archive"] = (200, 404, 404, 403)
    assert {path: ask(f"GET {path.format(**names_of(entry))}") for path in wanted} == wanted


def test_a_teams_token_can_only_upload(owner, team):
    names = names_for(owner, "lab")
    client = Client(headers={"Authorization": f"Bearer {create_token(owner.user, 'CI', team)}"})
    wanted = {
        request: own if re.match(FOR_A_TEAMS_TOKEN, request) or request.endswith("/") else 403
        for request, (_, _, own, _) in ROUTES.items()
        if " /api/v1/" in request
    }
    assert {request: status(client, request.format(**names)) for request in wanted} == wanted


def test_every_admin_route_turns_away_all_but_maintainers(ask):
    paths = {
        re.sub(r"\(\?P<\w+>[^|)]*[^)]*\)|<[^>]+>", "1", route).strip("$")
        for route, _ in routes()
        if route.startswith("admin/")
    }
    assert len(paths) > 30
    for path in paths - {"admin/logout/"}:
        assert ask(f"GET /{path}")[:3] == (IN, 403, 403), path


@pytest.mark.parametrize(("query", "statuses"), [("?draft=true", DRAFT), ("", WITHDRAWN)])
def test_a_job_that_is_not_public_shows_to_nobody_else(ask, owner, query, statuses):
    entry = owner.entry("imitation", query)
    owner.change(entry.job, state="withdrawn")
    paths = [*CONTENT, "/jobs/{job}/archive"]
    assert {path: ask(f"GET {path.format(**names_of(entry))}") for path in paths} == dict.fromkeys(paths, statuses)

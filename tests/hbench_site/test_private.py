"""With HBENCH_PRIVATE, every route but the probes and signing in needs a sign-in or a token."""

import pytest
from django.core.management import CommandError
from django.test import Client

from tests.hbench_site.test_permissions import CONTENT, IN, ROUTES, ask, names  # noqa: F401

# ruff: noqa: F811
OPEN = ("/healthz", "/readyz", "/accounts/", "/client/")


@pytest.fixture(autouse=True)
def private(settings):
    settings.IS_PRIVATE = True


def test_a_visitor_gets_nothing_and_accounts_get_what_they_did(ask, names):
    def expected(request, statuses):
        path = request.split()[1]
        visitor = statuses[0] if path.startswith(OPEN) else 401 if path.startswith(("/api/v1", "/metrics")) else IN
        return visitor, *statuses[1:]

    assert {request: ask(request.format(**names)) for request in ROUTES} == {
        request: expected(request, statuses) for request, statuses in ROUTES.items()
    }


def test_a_token_opens_pages_badges_and_feeds_and_nothing_is_cached_for_others(other, names):
    wrong = Client(headers={"Authorization": "Bearer hbs_wrong"})
    for path in (each.format(**names) for each in CONTENT):
        response = other.api.get(path)
        assert (response.status_code, wrong.get(path).status_code) == (200, 401), path
        assert "private" in response["Cache-Control"] and "private" in other.browser.get(path)["Cache-Control"]


def test_metrics_keep_their_own_token(visitor, settings):
    settings.METRICS_TOKEN = "scraper"
    assert visitor.get("/metrics").status_code == 401
    assert visitor.get("/metrics", headers={"Authorization": "Bearer scraper"}).status_code == 200


def test_an_operator_adds_an_account_that_can_sign_in(manage, visitor, settings):
    settings.ACCOUNT_EMAIL_VERIFICATION = "mandatory"
    password = manage("account", "new", "--email", "New@example.org").split()[-1]
    visitor.post("/accounts/login/", {"login": "new@example.org", "password": password})
    assert visitor.get("/boards/").status_code == 200
    for name, address in (("NEW", "other@example.org"), ("second", "new@example.org"), ("a b", "a@example.org")):
        with pytest.raises(CommandError):
            manage("account", name, "--email", address)

"""The name and the licence that an operator gives the site."""

import email.policy

import pytest
from aiosmtpd.controller import Controller
from django.db import OperationalError
from django.test import Client

from tests.live import LiveSite
from tests.programs import free_port

SEND = (
    "from django.conf import settings; from django.core.mail import send_mail;"
    "send_mail(settings.EMAIL_SUBJECT_PREFIX + 'Hi', 'Text', None, ['to@example.org'])"
)


@pytest.fixture
def named(settings):
    settings.SITE_NAME, settings.DATA_LICENCE = "R&D board", "CC BY 4.0"


@pytest.mark.parametrize(("error", "status"), [(None, 200), (ValueError, 500), (OperationalError, 503)])
def test_pages_have_the_name_and_licence_even_when_they_fail(named, db, monkeypatch, error, status):
    def fail(*arguments):
        raise error

    if error:
        monkeypatch.setattr("hbench_site.reference._html", fail)
    page = Client(raise_request_exception=False).get("/docs/")
    assert page.status_code == status and "Data licence: CC BY 4.0" in page.text
    assert "· R&amp;D board</title>" in page.text and "<span>R&amp;D board</span>" in page.text


def test_refusals_have_the_name(named, visitor):
    pages = visitor.get("/nothing/"), visitor.get("/%00"), Client(enforce_csrf_checks=True).post("/accounts/login/")
    assert [page.status_code for page in pages if "· R&amp;D board</title>" in page.text] == [404, 400, 403]


def test_no_licence_is_shown_unless_one_is_set(visitor):
    assert "licence" not in visitor.get("/").text


def test_account_mail_has_the_name(named, owner, visitor, mailoutbox):
    visitor.post("/accounts/password/reset/", {"email": owner.user.email})
    assert mailoutbox[0].body.startswith("Hello from R&D board!") and "/password/reset/key/" in mailoutbox[0].body


@pytest.mark.parametrize("name", ['Ann\'s "best", <a@b.c>; \\ (x)\r\nBcc: x@example.org', 'Zürich, "評価"\n' * 7])
def test_an_odd_name_arrives_whole_in_mail(tmp_path, name):
    class Inbox(list):
        async def handle_DATA(self, server, session, envelope):
            self.append(envelope)
            return "250 OK"

    server = Controller(inbox := Inbox(), "127.0.0.1", free_port())
    server.start()
    try:
        url = f"smtp://127.0.0.1:{server.port}"
        LiveSite(tmp_path, HBENCH_SITE_NAME=name, EMAIL_URL=url).manage("shell", "-c", SEND)
    finally:
        server.stop()
    mail, name = email.message_from_bytes(inbox[0].content, policy=email.policy.default), " ".join(name.split())
    (sender,) = mail["From"].addresses
    assert inbox[0].mail_from == sender.addr_spec == "noreply@127.0.0.1"
    assert mail["Subject"].strip() == f"[{name}] Hi" and inbox[0].rcpt_tos == ["to@example.org"]
    # Python's parser puts a space between the parts of a folded name.
    assert sender.display_name.replace(" ", "") == name.replace(" ", "")

"""Mail through a real SMTP server, and sign-up through a stand-in for GitHub, both on loopback."""

import json
import re
import threading
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
import requests
from aiosmtpd.controller import Controller

from tests.programs import free_port


class Inbox(list):
    is_down = False

    async def handle_DATA(self, server, session, envelope):
        if self.is_down:
            return "451 Try again later"
        self.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


class GitHub(BaseHTTPRequestHandler):
    responses = {
        "/login/oauth/access_token": {"access_token": "granted"},
        "/api/v3/user": {"id": 7, "login": "octo", "email": "octo@example.org"},
        "/api/v3/user/emails": [{"email": "octo@example.org", "primary": True, "verified": True}],
    }

    def do_GET(self):
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(200 if url.path in self.responses else 302)
        self.send_header("Location", f"{query.get('redirect_uri')}?code=c&state={query.get('state')}")
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(self.responses.get(url.path)).encode())

    do_POST = do_GET


@pytest.fixture(scope="module")
def site(prepared_site, tmp_path_factory):
    smtp, github = Controller(Inbox(), hostname="127.0.0.1", port=free_port()), HTTPServer(("127.0.0.1", 0), GitHub)
    smtp.start()
    threading.Thread(target=github.serve_forever, daemon=True).start()
    with prepared_site(
        tmp_path_factory.mktemp("site"),
        EMAIL_URL=f"smtp://127.0.0.1:{smtp.port}",
        HBENCH_MAIL_FROM="board@example.org",
        HBENCH_GITHUB_CLIENT_ID="id",
        HBENCH_GITHUB_CLIENT_SECRET="secret",
        HBENCH_GITHUB_URL=f"http://127.0.0.1:{github.server_port}",
    ) as site:
        site.inbox = smtp.handler
        yield site.start()
    smtp.stop()
    github.shutdown()


@pytest.fixture(autouse=True)
def empty_inbox(site):
    site.inbox.clear()
    site.inbox.is_down = False


def link_in(mail):
    return re.search(r"http://\S+/accounts/\S+", mail.get_content())[0]


def submit(session, url, **fields):
    session.get(url)
    return session.post(url, fields | {"csrfmiddlewaretoken": session.cookies["csrftoken"]})


def test_with_smtp_an_address_must_be_confirmed(site):
    session, password = requests.Session(), "a long password"
    url = f"{site.url}/accounts/signup/"
    page = submit(session, url, username="new", email="new@example.org", password1=password, password2=password)
    assert page.url.endswith("/accounts/confirm-email/")
    [mail] = site.inbox
    assert (mail["From"], mail["To"]) == ("board@example.org", "new@example.org")
    assert submit(session, re.search(r"http://\S+", mail.get_content())[0]).url.endswith("/bench/")


def test_github_signs_a_new_user_in(site):
    assert "/accounts/github/login/" in site.get("/accounts/login/").text
    page = submit(session := requests.Session(), f"{site.url}/accounts/github/login/")
    assert page.url.endswith("/bench/") and ">octo</a> ·" in page.text
    assert "octo</b>" in session.get(f"{site.url}/accounts/3rdparty/").text


def test_mail_that_is_refused_is_not_called_sent_and_the_advice_works(site):
    session, login = requests.Session(), {"login": "unlucky", "password": "a long password"}
    address, passwords = "unlucky@example.org", dict.fromkeys(("password1", "password2"), login["password"])
    site.inbox.is_down = True
    for page in (
        submit(session, f"{site.url}/accounts/signup/", username="unlucky", email=address, **passwords),
        submit(session, f"{site.url}/accounts/login/", **login),
        submit(session, f"{site.url}/accounts/password/reset/", email=address),
    ):
        assert "none was sent" in page.text and "have sent" not in page.text and "email sent" not in page.text
    site.inbox.is_down = False
    submit(session, f"{site.url}/accounts/login/", **login)
    assert submit(session, link_in(site.inbox[0])).url.endswith("/bench/")


def test_a_reset_ends_a_lockout_and_reports_and_decisions_are_mailed(site):
    session, url, address = requests.Session(), f"{site.url}/accounts/login/", "locked@example.org"
    old, new = (dict.fromkeys(("password1", "password2"), each) for each in ("an old password", "a newer password"))
    submit(first := requests.Session(), f"{site.url}/accounts/signup/", username="Locked", email=address, **old)
    submit(first, link_in(site.inbox.pop()))
    for _ in range(6):
        page = submit(session, url, login="locked", password="wrong")
    assert "Too many wrong passwords" in page.text
    submit(session, f"{site.url}/accounts/password/reset/", email=address)
    submit(session, session.get(link_in(site.inbox.pop())).url, **new)
    assert submit(session, url, login="locked", password="a newer password").url.endswith("/bench/")

    site.manage("maintainer", "Locked")
    job = site.upload(site.token("Locked"), "full-mirror").json()["job"]["id"]
    submit(requests.Session(), f"{site.url}/report/?job={job}", concern="other", text="Odd.")
    decide = re.search(r"http://\S+/decide/\S+", site.inbox[0].get_content())[0]
    submit(session, decide, action="warn", reason="Très étrange.")
    assert [mail["To"] for mail in site.inbox] == [address] * 2 and "Très étrange." in site.inbox[1].get_content()

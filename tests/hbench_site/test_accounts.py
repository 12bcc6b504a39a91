import re

import pytest
from django.test import Client

from hbench_site.models import Token, User
from tests.programs import free_port

PASSWORD = "a long password"


def sign_up(client, name="stranger"):
    form = {"username": name, "email": "stranger@example.org", "password1": PASSWORD, "password2": PASSWORD}
    return client.post("/accounts/signup/", form, follow=True)


def link_in(mail):
    return re.search(r"http://testserver(/accounts/\S+)", mail.body)[1]


def is_signed_in(client):
    return client.get("/bench/").status_code == 200


def test_with_console_mail_a_new_account_works_at_once(visitor, mailoutbox):
    assert "Your bench</h1>" in sign_up(visitor).text
    visitor.post(link_in(mailoutbox[0]))
    assert User.objects.get().emailaddress_set.get().verified


def test_where_confirmation_is_required_the_mailed_link_signs_in(visitor, mailoutbox, settings):
    settings.ACCOUNT_EMAIL_VERIFICATION = "mandatory"
    sign_up(visitor)
    assert not is_signed_in(visitor)
    visitor.post(link_in(mailoutbox[0]))
    assert is_signed_in(visitor)


def test_a_password_is_reset_by_mail(owner, visitor, mailoutbox):
    visitor.post("/accounts/password/reset/", {"email": owner.user.email})
    visitor.post(visitor.get(link_in(mailoutbox[0])).url, dict.fromkeys(("password1", "password2"), "another long one"))
    visitor.post("/accounts/login/", {"login": owner.user.email, "password": "another long one"})
    assert is_signed_in(visitor)


def test_sign_up_can_be_closed(visitor, settings):
    settings.SIGN_UP_IS_OPEN = False
    assert "closed" in sign_up(visitor).text
    assert not User.objects.exists()


@pytest.mark.parametrize("name", ["local", "Maintainer", "OWNER", "\u043ewner", "=cmd", "a\0"])
def test_no_name_passes_for_another(owner, visitor, name):
    assert sign_up(visitor, name).context["form"].errors.keys() == {"username"}


def test_a_mail_server_that_is_down_is_reported(visitor, settings):
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    assert "cannot send mail" in sign_up(visitor).text


def test_a_token_is_shown_once_stored_hashed_and_revocable(owner):
    page = owner.browser.post("/bench/tokens/", {"name": "laptop"})
    secret = re.search(r"export HPG_API_TOKEN=(\w+)", page.text)[1]
    row = Token.objects.get(name="laptop")
    assert "no-store" in page["Cache-Control"]
    assert secret not in owner.browser.get("/bench/").text + str(vars(row)) + str(owner.browser.session.items())
    owner.api = Client(headers={"Authorization": f"Bearer {secret}"})
    assert owner.upload("full-mirror").status_code == 201
    owner.browser.post(f"/bench/tokens/{row.token_key}/revoke/")
    assert owner.upload("full-mirror").status_code == 401


@pytest.mark.parametrize("path", ["/boards/a%00/", "/boards/?q=a%00"])
def test_an_address_with_a_nul_is_a_bad_request(visitor, path):
    assert visitor.get(path).status_code == 400


def test_a_session_cookie_with_a_nul_is_a_bad_request(visitor):
    assert visitor.get("/", headers={"Cookie": 'sessionid="aaaaaaaa\\000bbb"'}).status_code == 400


def correct(client, email, password=PASSWORD):
    form = {"login": "stranger", "password": password, "email": email}
    return client.post("/accounts/correct-address/", form, follow=True)


def test_a_mistyped_address_is_corrected_with_the_password(owner, visitor, mailoutbox, settings):
    settings.ACCOUNT_EMAIL_VERIFICATION, settings.EMAIL_URL = "mandatory", "smtp://127.0.0.1"
    assert "/accounts/correct-address/" in sign_up(visitor).text
    assert "do not match" in correct(visitor, "thief@example.org", "a guess").text
    for email in (owner.user.email, "Right@example.org"):
        assert f"A link to confirm {email} is on its way" in correct(visitor, email).text
    assert [mail.to for mail in mailoutbox] == [["stranger@example.org"], [owner.user.email], ["right@example.org"]]
    assert "has expired" in visitor.get(link_in(mailoutbox[0])).text
    visitor.post(link_in(mailoutbox[-1]))
    assert "confirmed already" in correct(visitor, "third@example.org").text
    visitor.post("/accounts/login/", {"login": "right@example.org", "password": PASSWORD})
    assert is_signed_in(visitor)


@pytest.mark.parametrize("confirmation", ["optional", "mandatory"])
def test_without_a_mail_server_no_page_says_that_a_mail_was_sent(owner, visitor, settings, confirmation):
    settings.ACCOUNT_EMAIL_VERIFICATION = confirmation
    pages = [
        visitor.post("/accounts/password/reset/", {"email": owner.user.email}, follow=True),
        sign_up(visitor),
        correct(visitor, "right@example.org"),
        owner.browser.post("/accounts/email/", {"email": "second@example.org", "action_add": ""}, follow=True),
    ]
    assert [re.findall(r"(?i)\bsent\b|on its way|will get", page.text) for page in pages] == [[]] * 4
    assert "sends no mail" in pages[0].text


@pytest.mark.parametrize("revokes", [True, False])
def test_a_reset_offers_to_revoke_the_tokens(owner, other, visitor, mailoutbox, revokes):
    visitor.post("/accounts/password/reset/", {"email": owner.user.email})
    page = visitor.get(link_in(mailoutbox[0]), follow=True)
    assert "Also revoke my 1 API token" in page.text
    passwords = dict.fromkeys(("password1", "password2"), "another long one")
    visitor.post(page.wsgi_request.path, passwords | {"revoke_tokens": revokes})
    assert [each.api.get("/api/v1/account").status_code for each in (owner, other)] == [401 if revokes else 200, 200]

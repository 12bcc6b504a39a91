"""About, Terms and Privacy."""

import pytest

from hbench_site.models import Page
from hbench_site.pages.views import html_of
from tests.forms import Form, strict_browser


def form_of(account, name="about"):
    return Form(strict_browser(account).get(f"/admin/hbench_site/page/{Page.objects.get(name=name).pk}/change/"))


@pytest.mark.parametrize("name", Page.NAMES)
def test_a_page_is_linked_and_public_unless_the_site_is_private(visitor, settings, name):
    assert f'href="/{name}/"' in visitor.get("/").text
    assert f"<h1>{name.capitalize()}</h1>" in visitor.get(f"/{name}/").text
    settings.IS_PRIVATE = True
    assert visitor.get(f"/{name}/").url == f"/accounts/login/?next=/{name}/"


def test_sign_up_links_to_terms_and_privacy(visitor):
    main = visitor.get("/accounts/signup/").text.partition("</main>")[0]
    assert 'href="/terms/"' in main and 'href="/privacy/"' in main


def test_an_edit_outlasts_setup_and_an_unedited_page_follows_upgrades(maintainer, visitor, manage, monkeypatch):
    form_of(maintainer).send({"text": "Run by **us**."})
    assert "changed successfully" in form_of(maintainer, "terms").send().text
    monkeypatch.setattr(Page, "shipped_text", "Newer words.")
    manage("setup")
    assert "Run by <strong>us</strong>." in visitor.get("/about/").text
    assert "Newer words." in visitor.get("/terms/").text
    form_of(maintainer).send({"text": " "})
    assert "Newer words." in visitor.get("/about/").text


def test_a_stale_edit_is_refused_once(maintainer):
    first, second = form_of(maintainer), form_of(maintainer)
    first.send({"text": "First."})
    refused = second.send({"text": "Second."})
    assert "It was changed to “First.”" in refused.text and Page.objects.get(name="about").text == "First."
    Form(refused).send()
    assert Page.objects.get(name="about").text == "Second."


@pytest.mark.parametrize(
    ("text", "said"),
    [("x" * 50_001, "at most 50000"), ("a\0b", "Null characters")],
    ids=["long", "nul"],
)
def test_a_text_that_cannot_be_shown_is_refused(maintainer, text, said):
    assert said in form_of(maintainer).send({"text": text}).text
    assert not Page.objects.exclude(text="").exists()


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("<script>a()</script>", "&lt;script&gt;a()&lt;/script&gt;"),
        ("a <b onclick=a()>", "a &lt;b onclick=a()&gt;"),
        ("[a](javascript:a) [b](java&#115;cript:b) [c][]\n\n[c]: data:text/html,c", "<a>a</a> <a>b</a> <a>c</a>"),
        ("[a](https://example.org) [b](/terms/)", '<a href="https://example.org">a</a> <a href="/terms/">b</a>'),
    ],
)
def test_a_text_cannot_run_a_script(text, html):
    assert html_of(text) == f"<p>{html}</p>"

import pytest

from boards.models import Proposal
from catalog.changes import changing_catalog
from catalog.models import Dataset
from tests.conftest import body
from tests.jobs import SHELL_BASICS
from tests.pools import part

FORM = {"ref": "shell-basics@1.0", "source": "https://registry.example.org/all.json", "note": "We made <it>."}


@pytest.fixture
def url(owner):
    with changing_catalog():
        Dataset.objects.filter(slug="shell-basics").delete()
    return f"{owner.entry(part(1)).board.get_absolute_url()}propose/"


def test_a_proposal_waits_in_the_queue_until_the_import(
    url, other, maintainer, manage, mailoutbox, django_capture_on_commit_callbacks
):
    assert other.browser.get(url).context["form"].initial["ref"] == FORM["ref"]
    other.browser.post(url, FORM)
    assert "already" in body(other.browser.post(url, FORM | {"note": "Again."}, follow=True))
    proposal = Proposal.objects.get()
    assert "We made &lt;it&gt;." in body(maintainer.browser.get("/moderation/queue/"))
    assert maintainer.browser.get(proposal.import_url).context["form"].initial["source"] == FORM["source"]
    with django_capture_on_commit_callbacks(execute=True):
        manage("catalog", "load", SHELL_BASICS)
    assert [mail.to for mail in mailoutbox] == [["keeper@example.org"], ["other@example.org"]]
    assert mailoutbox[1].body.strip().endswith("/boards/shell-basics/") and Proposal.objects.get().state == "added"
    assert "in the catalog already" in body(other.browser.post(url, FORM, follow=True))


def test_declining_needs_a_reason_and_happens_once(
    url, other, maintainer, mailoutbox, django_capture_on_commit_callbacks
):
    other.browser.post(url, FORM)
    answer = f"/moderation/proposals/{Proposal.objects.get().pk}/"
    with django_capture_on_commit_callbacks(execute=True):
        said = [
            body(maintainer.browser.post(answer, {"answer": words, "state": "declined"}, follow=True))
            for words in ("", "No tests.", "B")
        ]
    assert all(map(str.__contains__, said, ("Give its author a reason", "closed as declined", "closed already")))
    assert "No tests." in mailoutbox[-1].body and len(mailoutbox) == 2
    for page in (other.browser.get("/bench/"), maintainer.browser.get("/moderation/queue/?closed")):
        assert "No tests." in page.text and "We made &lt;it&gt;." in page.text


def test_it_is_closed_only_as_chosen_and_as_added_only_if_it_is(
    url, other, maintainer, mailoutbox, django_capture_on_commit_callbacks
):
    other.browser.post(url, FORM)
    answer = f"/moderation/proposals/{Proposal.objects.get().pk}/"
    assert "It is added" not in maintainer.browser.get("/moderation/queue/").text
    for form in ({"answer": "Half a thought"}, {"state": "added"}):
        assert "Nothing was recorded" in maintainer.browser.post(answer, form, follow=True).text
    Proposal.objects.update(ref="terminal-bench@2.0")
    with django_capture_on_commit_callbacks(execute=True):
        maintainer.browser.post(answer, {"state": "added"})
    assert "in the catalog. The jobs on the board that you proposed ran other tasks" in mailoutbox[-1].body


@pytest.mark.parametrize(
    "change", [{"source": "/srv/tasks"}, {"source": "https://me:word@example.org/a"}, {"ref": "a"}]
)
def test_bad_values(url, other, change):
    assert list(other.browser.post(url, FORM | change).context["form"].errors) == list(change)
    assert not Proposal.objects.exists()

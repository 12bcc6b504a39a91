"""What an owner is told about drafts, revisions and refusals."""

from boards.models import Upload
from tests.jobs import run_of


def test_a_draft_says_what_publishing_will_show(owner):
    entry = owner.entry(job := run_of("x/a"), "?draft=true")
    assert "will be unranked" not in (page := owner.browser.get(entry.job.get_absolute_url()).text)
    assert "Publishing also" not in page
    owner.entry(job.set_rewards(lambda task: 0), "?draft=true")
    for row in (entry, entry.job):
        page = owner.browser.get(row.get_absolute_url()).text
        assert "It will be unranked" in page and "the scores of its 1 earlier revision<" in page


def test_the_bench_shows_each_revision_with_its_own_score(owner):
    owner.entry(job := run_of("x/a"))
    owner.entry(job.set_rewards(lambda task: int(task == "to-csv")))
    current, replaced = owner.browser.get("/bench/").text.split(">replaced<")
    assert ("4.2%" in current, "100.0%" in current, "4.2%" in replaced, "100.0%" in replaced) == (
        True,
        False,
        False,
        True,
    )


def test_a_refused_upload_can_be_removed_by_its_owner(owner, other):
    owner.upload(b"no archive")
    url = f"/uploads/{Upload.objects.get().pk}/discard/"
    other.browser.post(url)
    assert url in owner.browser.get("/bench/").text
    owner.browser.post(url)
    assert not Upload.objects.exists()


def test_messages_say_how_to_reach_a_maintainer(owner, other, settings):
    settings.CONTACT = "board@example.org"
    owner.upload("full-mirror")
    assert "ask a maintainer (board@example.org)" in other.upload("full-mirror").json()["detail"]
    assert 'href="mailto:board@example.org"' in other.browser.get("/").text

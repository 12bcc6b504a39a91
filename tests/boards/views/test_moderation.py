import pytest

from boards.models import Decision, Report

REPORT = {"concern": "fabricated", "text": "Every trial took one second."}


def decide(maintainer, query, action, **more):
    response = maintainer.browser.post(f"/moderation/decide/?{query}", {"action": action, "reason": "Checked.", **more})
    assert response.status_code == 302, response.context["form"].errors
    return Decision.objects.first()


def undo(maintainer, decision):
    maintainer.browser.post(f"{decision.get_absolute_url()}undo/", {"reason": "I was wrong."})


@pytest.fixture
def entry(owner):
    return owner.entry("full-mirror")


def test_a_visitors_report_waits_in_the_queue_until_it_is_dismissed(visitor, maintainer, entry):
    query = f"job={entry.job.public_id}"
    visitor.post(f"/report/?{query}", REPORT)
    assert REPORT["text"] in maintainer.browser.get("/moderation/queue/").text
    decision = decide(maintainer, query, "dismiss")
    assert REPORT["text"] not in maintainer.browser.get("/moderation/queue/").text
    log = visitor.get("/moderation/").text
    assert "Checked." in log and REPORT["text"] not in log
    undo(maintainer, decision)
    assert Report.objects.get().decision is None


def test_reports_are_rate_limited(visitor, other, settings):
    settings.HOURLY_LIMITS = settings.HOURLY_LIMITS | {"reports": 2}
    answers = [visitor.post("/report/?board=shell-basics", REPORT) for _ in range(3)]
    assert [answer.status_code for answer in answers] == [302, 302, 429]
    assert 0 < int(answers[2]["Retry-After"]) <= 3600
    assert other.browser.post("/report/?board=shell-basics", REPORT).status_code == 302


def test_a_decision_needs_a_reason(maintainer):
    maintainer.browser.post("/moderation/decide/?board=shell-basics", {"action": "hide", "reason": " "})
    assert not Decision.objects.exists()


def test_warnings_are_public(visitor, maintainer, entry):
    decide(maintainer, "board=shell-basics", "warn")
    decide(maintainer, f"job={entry.job.public_id}", "warn")
    for path in ("/boards/shell-basics--first-5/", "/datasets/shell-basics/", entry.get_absolute_url()):
        assert "A maintainer warns:" in visitor.get(path).text
    assert visitor.get("/api/v1/boards/shell-basics/entries").json()["results"][0]["has_warning"]


def test_a_hidden_job_is_for_its_owner_until_it_is_restored(visitor, owner, maintainer, entry):
    decision = decide(maintainer, f"job={entry.job.public_id}", "hide")
    for path in (entry.get_absolute_url(), entry.job.get_absolute_url(), f"/api/v1/entries/{entry.pk}/trials"):
        assert (visitor.get(path).status_code, owner.browser.get(path).status_code) == (404, 200)
    for path in ("/", "/boards/shell-basics/", "/moderation/"):
        assert entry.model not in (page := visitor.get(path).text) and entry.job.name not in page
    undo(maintainer, decision)
    entry.refresh_from_db()
    assert entry.rank == 1


def test_a_hidden_dataset_stays_hidden_for_later_uploads(visitor, owner, other, maintainer):
    board = owner.entry("contest-v2").board
    decide(maintainer, f"board={board.slug}", "hide")
    assert other.entry("contest-v2-again").rank is None
    assert visitor.get(board.get_absolute_url()).status_code == 404
    assert "contest@" not in visitor.get("/boards/").text + visitor.get("/api/v1/boards").text + visitor.get("/").text

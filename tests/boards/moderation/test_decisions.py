from contextlib import nullcontext
from unittest.mock import patch

import pytest
from kombu.exceptions import OperationalError

from boards.models import Decision, PendingReading, Report
from boards.tasks import resume_dropped_work
from boards.tasks.jobs import read_again
from catalog.changes import changing_catalog
from catalog.models import Dataset
from tests.jobs import SHELL_BASICS, checked_in, run_of
from tests.pools import FIRST_HALF, SECOND_HALF, part, pooled
from tests.programs import free_port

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


def test_a_visitors_report_waits_in_the_queue_until_it_is_dismissed(visitor, maintainer, entry, mailoutbox):
    query = f"job={entry.job.public_id}"
    visitor.post(f"/report/?{query}", REPORT)
    assert REPORT["text"] in maintainer.browser.get("/moderation/queue/").text
    decision = decide(maintainer, query, "dismiss")
    assert REPORT["text"] not in maintainer.browser.get("/moderation/queue/").text
    log = visitor.get("/moderation/").text
    assert "Checked." in log and REPORT["text"] not in log
    undo(maintainer, decision)
    assert Report.objects.get().decision is None
    assert [mail.to for mail in mailoutbox] == [[maintainer.user.email]]


def test_reports_are_rate_limited(visitor, other, settings):
    settings.HOURLY_LIMITS = settings.HOURLY_LIMITS | {"reports": 2}
    responses = [visitor.post("/report/?board=shell-basics", REPORT) for _ in range(3)]
    assert [response.status_code for response in responses] == [302, 302, 429]
    assert 0 < int(responses[2]["Retry-After"]) <= 3600
    assert other.browser.post("/report/?board=shell-basics", REPORT).status_code == 302


def test_a_decision_needs_a_reason(maintainer):
    page = maintainer.browser.post("/moderation/decide/?board=shell-basics", {"action": "hide", "reason": " "})
    assert page.context["form"].errors.keys() == {"reason"} and not Decision.objects.exists()


def test_warnings_are_public(visitor, maintainer, entry):
    paths = ("/boards/shell-basics--first-5/", "/datasets/shell-basics/", entry.get_absolute_url())

    def warned():
        return [
            *("A maintainer warns:" in visitor.get(path).text for path in paths),
            as_listed(visitor)[0]["has_warning"],
        ]

    assert warned() == [False, False, False, False]
    decide(maintainer, f"job={entry.job.public_id}", "warn")
    assert warned() == [False, False, True, True]
    decide(maintainer, "board=shell-basics", "warn")
    assert warned() == [True, True, True, True]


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


def on_trial(entry, position=0):
    return f"entry={entry.pk}&trial={entry.trials.order_by('pk')[position].key}"


def as_listed(visitor):
    return visitor.get("/api/v1/boards/shell-basics/entries").json()["results"]


def test_a_reported_trial_is_voided_and_restored(visitor, owner, other, maintainer, mailoutbox):
    entry, _ = owner.entry(run_of("x/a")), other.entry(run_of("x/b"))
    before, trial = as_listed(visitor), entry.trials.order_by("pk")[0]
    visitor.post(f"/report/?{on_trial(entry)}", {"concern": "leak", "text": "It read the solution."})
    assert trial.get_absolute_url() in maintainer.browser.get("/moderation/queue/").text
    decision = decide(maintainer, on_trial(entry), "void")
    voided = as_listed(visitor)[1]
    assert (voided["id"], voided["rank"], voided["n_voided"], voided["unvoided_score"]) == (entry.pk, 2, 1, 1)
    assert (voided["score"], voided["pass_at_k"]["1"]) == pytest.approx((23 / 24, 23 / 24))
    pages = [visitor.get(row.get_absolute_url()).text for row in (trial, entry, entry.job, decision)]
    for text in (*pages, visitor.get("/moderation/").text, mailoutbox[1].body):
        assert "from 100.0% to 95.8%" in text and "Checked." in text
    assert [mail.to for mail in mailoutbox] == [[maintainer.user.email], [owner.user.email]]
    assert decide(maintainer, on_trial(entry), "void") == decision
    assert "voided already" in maintainer.browser.get(decision.get_absolute_url()).text and len(mailoutbox) == 2
    undo(maintainer, decision)
    assert as_listed(visitor) == before
    assert "from 95.8% to 100.0%" in mailoutbox[-1].body


def test_results_by_task_follow_a_revision_and_a_void_at_once(visitor, owner, maintainer):
    def chips():
        table = visitor.get(entry.get_absolute_url()).text.partition('id="tasks"')[2]
        return [table.count(f">{sign}</a>") for sign in "✓?∅"]

    job = run_of("x/a").set_rewards([1] * 23 + [None])
    entry = owner.entry(job)
    assert chips() == chips() == [23, 1, 0]
    owner.entry(job.set_rewards([1] * 24))
    assert chips() == [24, 0, 0]
    decide(maintainer, on_trial(entry), "void")
    assert chips() == [23, 0, 1]


def test_a_void_outlasts_a_revision_and_a_deletion_but_a_reading_does_not(visitor, owner, maintainer):
    job = run_of("x/a").set_rewards([1] * 23 + [None])
    entry = owner.entry(job)
    decide(maintainer, on_trial(entry), "void"), decide(maintainer, f"entry={entry.pk}", "read")
    assert "read by a maintainer" in visitor.get("/boards/shell-basics/").text
    revised = owner.entry(job.set_rewards([1] * 24))
    assert (revised.score, revised.is_read) == (pytest.approx(23 / 24), False)
    owner.api.delete(f"/api/v1/jobs/{entry.job.public_id}")
    assert owner.entry(job).n_voided == 1


def test_a_reassigned_job_is_its_new_owners_until_that_is_reversed(owner, other, maintainer, mailoutbox):
    job = run_of("x/a")
    entry = owner.entry(checked_in(job, owner.check_in(job, task_set="quick").json()).set_rewards([1] * 19 + [None]))
    query = f"job={entry.job.public_id}"
    form = {"action": "reassign", "reason": "x", "new_owner": "nobody"}
    assert "No other account" in maintainer.browser.post(f"/moderation/decide/?{query}", form).text
    decision = decide(maintainer, query, "reassign", new_owner="Other")
    assert sorted(mail.to for mail in mailoutbox) == [[other.user.email], [owner.user.email]]
    assert (owner.user.uploads.count(), other.user.uploads.count()) == (0, 1)
    assert owner.upload(job).status_code == 409
    revised = other.entry(job.set_rewards([1] * 20))
    assert (revised.board.kind, revised.job.registered_at) == ("quick", entry.job.registered_at)
    undo(maintainer, decision)
    assert (owner.upload(job).status_code, other.upload(job).status_code) == (200, 409)


def test_a_job_cannot_go_back_to_a_deleted_account(owner, other, maintainer, entry):
    decision = decide(maintainer, f"job={entry.job.public_id}", "reassign", new_owner="other")
    owner.browser.post("/bench/delete/", {"name": "owner"})
    undo(maintainer, decision)
    assert (Decision.objects.get().is_undone, other.user.jobs.count()) == (False, 1)


def test_the_owner_replies_and_the_maintainer_is_told(visitor, owner, maintainer, entry, mailoutbox):
    url = decide(maintainer, f"job={entry.job.public_id}", "warn").get_absolute_url()
    assert url in mailoutbox[0].body
    owner.browser.post(f"{url}reply/", {"text": "The run was <honest>."})
    assert "The run was &lt;honest&gt;." in visitor.get(url).text
    assert (mailoutbox[1].to, "<honest>" in mailoutbox[1].body) == ([maintainer.user.email], True)
    decide(maintainer, f"job={entry.job.public_id}", "hide")
    assert "honest" not in visitor.get(url).text


def test_a_decision_holds_when_the_mail_server_is_down(visitor, maintainer, entry, settings):
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    decision = decide(maintainer, f"job={entry.job.public_id}", "hide")
    assert "could not be sent" in maintainer.browser.get(decision.get_absolute_url()).text
    assert visitor.get(entry.get_absolute_url()).status_code == 404


@pytest.mark.parametrize("broker_is_down", [False, True])
def test_a_job_that_is_given_to_the_account_that_checked_it_in_reaches_the_quick_board(
    owner, other, maintainer, broker_is_down, django_capture_on_commit_callbacks
):
    job = run_of("x/a")
    entry = other.entry(checked_in(job, owner.check_in(job, task_set="quick").json()))
    broker = patch.object(read_again, "delay", side_effect=OperationalError) if broker_is_down else nullcontext()
    with broker, django_capture_on_commit_callbacks(execute=True):
        decide(maintainer, f"job={entry.job.public_id}", "reassign", new_owner="owner")
    assert PendingReading.objects.exists() == broker_is_down
    resume_dropped_work()
    assert not PendingReading.objects.exists()
    entry.refresh_from_db()
    assert (entry.board.kind, owner.user.draws.get().is_open) == ("quick", False)


def test_a_hide_follows_jobs_and_drafts_through_an_import_until_it_is_restored(visitor, owner, maintainer, manage):
    with changing_catalog():
        Dataset.objects.filter(slug="shell-basics").delete()
    public, draft = owner.entry(run_of("x/a")), owner.entry(run_of("x/b"), "?draft=true")
    hide = decide(maintainer, f"board={public.board.slug}", "hide")
    manage("catalog", "load", SHELL_BASICS)
    assert visitor.get("/moderation/").text.count("Checked.") == 1
    assert visitor.get(hide.copies.get(job_key=draft.job.public_id).get_absolute_url()).url == hide.get_absolute_url()
    owner.change(draft.job, state="public")
    assert as_listed(visitor) == []
    undo(maintainer, hide)
    assert [entry["model"] for entry in as_listed(visitor)] == ["x/a", "x/b"]
    assert "not public" not in visitor.get("/moderation/").text
    assert "I was wrong." in visitor.get(hide.copies.first().get_absolute_url()).text


def test_a_suspension_hides_all_of_an_accounts_jobs_as_one_decision(visitor, owner, other, maintainer, mailoutbox):
    entry, _ = owner.entry(run_of("x/a")), other.entry(run_of("x/b"))
    pooled(owner, part(1, FIRST_HALF), part(2, SECOND_HALF))
    before, query = as_listed(visitor), f"job={entry.job.public_id}"
    decision = decide(maintainer, query, "suspend")
    assert (
        decide(maintainer, query, "suspend") == decision
        and 'the account <a href="/users/owner/">' in visitor.get("/moderation/").text
    )
    assert [mail.to for mail in mailoutbox] == [[owner.user.email]]
    later = owner.entry(run_of("x/c"))
    assert [each["model"] for each in as_listed(visitor)] == ["x/b"]
    assert visitor.get(later.get_absolute_url()).status_code == 404
    assert "suspended the account owner" in owner.browser.get(later.job.get_absolute_url()).text
    assert "Why?" in owner.browser.post(f"{decision.get_absolute_url()}reply/", {"text": "Why?"}, follow=True).text
    assert "Why?" not in visitor.get(decision.get_absolute_url()).text
    owner.api.delete(f"/api/v1/jobs/{later.job.public_id}")
    undo(maintainer, decision)
    assert as_listed(visitor) == before and len(before) == 3


def test_a_job_that_is_given_away_leaves_the_suspension(visitor, other, maintainer, entry):
    query = f"job={entry.job.public_id}"
    decide(maintainer, query, "suspend"), decide(maintainer, query, "reassign", new_owner="other")
    assert as_listed(visitor)[0]["rank"] == 1 and "suspended" not in visitor.get(entry.get_absolute_url()).text


def test_a_suspended_account_that_is_deleted_hides_nobody_else(visitor, owner, other, maintainer, entry):
    decision = decide(maintainer, f"job={entry.job.public_id}", "suspend")
    owner.browser.post("/bench/delete/", {"name": "owner"})
    assert other.entry(run_of("x/b")).rank == 1 and "a deleted account" in visitor.get("/moderation/").text
    undo(maintainer, decision)
    assert len(as_listed(visitor)) == 1

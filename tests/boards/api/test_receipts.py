"""Receipts, and what they say of the job that is uploaded later."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext

from boards.findings.codes import message_of
from boards.models import CheckIn, Receipt
from hbench_client.receipts import receipt_of
from tests.conftest import body, codes
from tests.jobs import TASKS
from tests.pools import FIRST_HALF, SECOND_HALF, part, pooled


class Run:
    """A job as the plugin reports it, on a machine whose clock is `ahead` by some seconds."""

    def __init__(self, account, job, ahead=0, team="", **check_in):
        self.account, self.job, self.url = account, job, f"/api/v1/check-ins/{job.summary['id']}"
        now = datetime.now(UTC) + timedelta(seconds=ahead)
        sent = {"job_id": job.summary["id"], "run": job.config, "sent_at": now.isoformat(), **check_in}
        response = account.api.post(f"/api/v1/check-ins?team={team}", sent, content_type="application/json")
        assert response.status_code == 201
        files = {
            name: SimpleUploadedFile(name, json.dumps(job.files[f"{name}.json"]).encode())
            for name in ("lock", "config")
        }
        self.forecast = account.api.post(f"{self.url}/plan", files).json()
        for result in self.results:
            result["started_at"], result["finished_at"] = ((now + timedelta(seconds=n)).isoformat() for n in (1, 2))

    @property
    def results(self):
        return list(map(self.job.result, range(len(self.job.trials))))

    def send(self, results=None, events=("start", "end"), account=None):
        receipts = [receipt_of(event, each, each["task_name"]) for each in results or self.results for event in events]
        return (account or self.account).api.post(
            f"{self.url}/receipts", {"receipts": receipts}, content_type="application/json"
        )

    def entry(self, query=""):
        return self.account.entry(self.job, query)


def witnessed(account, job=None, **options):
    run = Run(account, job or part(1), **options)
    run.send()
    return run


@pytest.mark.parametrize("ahead", [0, 7200, -7200])
def test_a_run_is_witnessed_whatever_its_clock_says(owner, visitor, ahead):
    run = witnessed(owner, ahead=ahead)
    entry = run.entry()
    assert (entry.is_witnessed, entry.n_unpublished_runs, codes(entry)) == (True, 0, [])
    assert run.forecast["entries"][0]["board"]["slug"] == "shell-basics" and entry.job.registered_at
    owner.upload(part(2, model="x/plain"))
    assert ">witnessed<" in body(visitor.get("/boards/shell-basics/"))
    rows = visitor.get("/api/v1/boards/shell-basics/entries?witnessed=true").json()["results"]
    assert [(row["id"], row["witnessed"]) for row in rows] == [(entry.pk, True)]


def test_receipts_are_append_only_and_take_no_global_lock(owner, other):
    run = Run(owner, part(1))
    with CaptureQueriesContext(connection) as queries:
        assert run.send().json() == {"n_new": 48}
    assert not any("catalogstate" in query["sql"] for query in queries)
    run.job.set_rewards(lambda task: 0)
    assert run.send().json() == {"n_new": 0} and set(Receipt.objects.values_list("reward", flat=True)) == {1}
    assert run.send(account=other).status_code == 404
    assert "24 trials ended, of 24 planned: 24 passed" in body(owner.browser.get("/bench/"))
    assert "Running" not in body(other.browser.get("/bench/"))
    run.entry()
    assert "Running" not in body(owner.browser.get("/bench/"))


def test_receipts_are_rate_limited(owner, settings):
    settings.HOURLY_LIMITS = settings.HOURLY_LIMITS | {"receipts": 50}
    run = witnessed(owner)
    refused = run.send(run.results[:1])
    assert refused.status_code == 429 and 3500 < int(refused["Retry-After"]) <= 3600


@pytest.mark.parametrize("seconds", [55, 65])
def test_a_late_receipt_gives_no_mark_and_no_penalty(owner, seconds):
    run = witnessed(owner)
    Receipt.objects.filter(task=TASKS[0], is_end=True).update(happened=F("happened") - seconds - 2)
    entry = run.entry("?draft=true")
    assert (entry.is_witnessed, codes(entry)) == (seconds < 60, [])
    owner.api.delete(f"/api/v1/jobs/{entry.job.public_id}")
    Receipt.objects.filter(task=TASKS[0], is_end=True).update(reward=0)
    assert ("receipts-differ" in codes(run.entry())) == (seconds < 60)


@pytest.mark.parametrize("fault", ["late check-in", "trial before check-in", "no start", "no end", "other times"])
def test_what_loses_the_mark(owner, fault):
    run = Run(owner, part(1), is_late=fault == "late check-in")
    if fault == "trial before check-in":
        run.results[0]["started_at"] = (datetime.now(UTC) - timedelta(seconds=20)).isoformat()
    run.send(run.results[1:])
    run.send(run.results[:1], {"no start": ["end"], "no end": ["start"]}.get(fault, ["start", "end"]))
    if fault == "other times":
        run.results[0]["finished_at"] = (datetime.now(UTC) + timedelta(minutes=5)).isoformat()
    entry = run.entry()
    assert (entry.is_witnessed, entry.n_unpublished_runs, codes(entry)) == (False, None, [])
    assert bool(entry.job.registered_at) == ("check-in" not in fault)


def test_editing_its_times_too_does_not_hide_an_edited_result(owner):
    run = witnessed(owner, part(1, fails=TASKS[:1]))
    for result in run.job.set_rewards(lambda task: 1) and run.results:
        result["finished_at"] = (datetime.now(UTC) + timedelta(hours=1)).isoformat()
    entry = run.entry()
    assert (codes(entry), entry.findings[0]["facts"]["tasks"], entry.status) == (
        ["receipts-differ"],
        TASKS[:1],
        "unranked",
    )


@pytest.mark.parametrize(
    ("error", "expected"), [("ApiRateLimitError", []), ("AgentTimeoutError", ["rerolled"]), (None, ["rerolled"])]
)
def test_only_a_lost_attempt_may_be_replaced(owner, error, expected):
    run = Run(owner, part(1))
    run.send([run.results[0] | {"id": "first try", "exception_info": error and {"exception_type": error}}])
    run.send()
    entry = run.entry()
    assert (codes(entry), entry.is_witnessed) == (expected, not expected)


def test_a_missing_fair_attempt_that_nothing_replaces_is_no_reroll(owner):
    run = witnessed(owner)
    run.job.remove_trial(0)
    assert "rerolled" not in codes(run.entry())


def test_a_rebuild_ignores_the_receipts_of_a_resume_that_is_not_uploaded_yet(owner, manage):
    run = witnessed(owner, part(1, errors={TASKS[0]: "ApiRateLimitError"}))
    entry = run.entry()
    run.send([run.results[1] | {"id": "resumed"}])
    manage("rebuild")
    assert (codes(entry), entry.is_witnessed) == (["ungraded-trials"], True)
    assert message_of(entry.findings[0]).endswith("-f ApiRateLimitError --plugin hbench`.")


def test_unpublished_runs_are_counted_and_stay_private(owner, other, visitor):
    entry = witnessed(owner).entry()

    def counted():
        return visitor.get("/api/v1/boards/shell-basics/entries?witnessed=true").json()["results"][-1][
            "n_unpublished_runs"
        ]

    assert counted() == 0
    Run(other, part(2)), Run(owner, part(2, model="x/another"))
    assert counted() == 0
    second = witnessed(owner, part(3, FIRST_HALF))
    assert counted() == 1
    draft = second.entry("?draft=true")
    assert (counted(), draft.n_unpublished_runs) == (1, 0)
    assert "day-3" not in body(visitor.get(entry.get_absolute_url()))
    owner.change(draft.job, state="public")
    assert counted() == 0
    owner.api.delete(f"/api/v1/jobs/{draft.job.public_id}")
    assert counted() == 1


def test_a_pool_is_witnessed_if_its_counted_trials_are(owner):
    first, second = witnessed(owner, part(1, FIRST_HALF)).job, witnessed(owner, part(2, SECOND_HALF)).job
    later = part(3, TASKS[:1])
    later.result(0)["started_at"] = (datetime.now(UTC) + timedelta(hours=1)).isoformat()
    entry = pooled(owner, first, second, later)
    assert (entry.is_witnessed, entry.n_unpublished_runs, entry.n_set_aside) == (True, 0, 1)
    assert not pooled(owner, part(4, TASKS[1:2])).is_witnessed


def test_another_account_gains_nothing_from_the_receipts(owner, other):
    entry = other.entry(witnessed(owner).job)
    assert (entry.is_witnessed, entry.job.registered_at) == (False, None)


def test_deleting_the_account_deletes_its_receipts(owner):
    witnessed(owner).entry()
    owner.browser.post("/bench/delete/", {"name": "owner"})
    assert not Receipt.objects.exists() and not CheckIn.objects.exists()

"""A dataset's trials.csv."""

import csv
import io
import json
from collections import Counter

import pytest

from tests import versions
from tests.audits import cheat
from tests.boards.attempts.test_second_tries import copy_of
from tests.boards.moderation.test_decisions import decide
from tests.conftest import body
from tests.jobs import SHELL_BASICS, TASKS
from tests.pools import FIRST_HALF, part, pooled, row_of, unreviewed

DIGESTS = {name: each["digest"] for name, each in json.loads(SHELL_BASICS.read_bytes())["releases"][0]["tasks"].items()}


@pytest.fixture
def rows(visitor, monkeypatch):
    monkeypatch.setattr("boards.analysis.public_trials.BATCH", 2)
    return lambda slug="shell-basics": list(
        csv.DictReader(io.StringIO(body(visitor.get(f"/datasets/{slug}/trials.csv"))))
    )


def test_a_row_has_a_trials_entry_task_and_figures(
    owner, maintainer, visitor, rows, django_capture_on_commit_callbacks
):
    job = cheat()
    job.result(0)["agent_result"] = {"n_input_tokens": 30, "n_cache_tokens": 20, "n_output_tokens": 10, "cost_usd": 0.5}
    job.fail(23, "AgentTimeoutError")
    with django_capture_on_commit_callbacks(execute=True):
        entry = owner.entry(job)
    decide(maintainer, f"entry={entry.pk}&trial={entry.trials.get(task=TASKS[1]).key}", "void")
    found = {row["task"]: row for row in rows()}
    assert {task: row["digest"] for task, row in found.items()} == DIGESTS
    expected = {"entry": str(entry.pk), "job": entry.job.public_id, "trial": job.trials[0], "standing": "ranked"}
    expected |= {"reward": "1.0", "input_tokens": "30", "cache_tokens": "20", "output_tokens": "10", "cost_usd": "0.5"}
    expected |= {"signals": entry.trials.get(task=TASKS[0]).signals[0]["code"], "flagged": "True", "voided": "False"}
    assert expected.items() <= found[TASKS[0]].items()
    assert [found[TASKS[1]][name] for name in ("reward", "flagged", "voided")] == ["0.0", "False", "True"]
    assert found[TASKS[23]]["error"] == "AgentTimeoutError"
    assert job.trials[0] in visitor.get(found[TASKS[0]]["url"]).text


def test_it_has_all_task_sets_and_nothing_that_is_not_public(owner, other, maintainer, rows):
    public = [owner.entry(part(1)), owner.entry(part(2)), owner.entry(part(3, FIRST_HALF))]
    owner.upload(part(4), "?draft=true")
    owner.upload(unreviewed(part(5)))
    owner.change(owner.entry(part(6)).job, state="withdrawn")
    decide(maintainer, f"job={owner.entry(part(7)).job.public_id}", "hide")
    decide(maintainer, f"job={other.entry(part(8)).job.public_id}", "suspend")
    assert Counter(int(row["entry"]) for row in rows()) == {entry.pk: entry.n_trials for entry in public}
    assert body(owner.browser.get("/datasets/shell-basics/trials.csv")).count("\n") == 1 + 60
    decide(maintainer, "board=shell-basics", "hide")
    assert owner.browser.get("/datasets/shell-basics/trials.csv").status_code == 404


def test_a_pools_trials_come_once_under_the_pooled_entry(owner, rows):
    entry = pooled(owner, first := part(1), second := part(2, FIRST_HALF))
    assert Counter((int(row["entry"]), row["job"], row["set_aside"]) for row in rows()) == {
        (entry.pk, first.summary["id"], "False"): 24,
        (entry.pk, second.summary["id"], "True"): 12,
    }


def test_a_carried_trial_is_once_in_each_versions_file(owner, rows):
    versions.load()
    pooled(owner, part(1), versions.newer(2))
    assert sorted(row["task"] for row in rows()) == TASKS
    newer = versions.document()["releases"][0]["tasks"]
    found = sorted((row["task"], row["digest"]) for row in rows(versions.SLUG))
    assert found == sorted((name, each["digest"]) for name, each in newer.items())


def test_a_copied_trial_comes_with_the_job_that_may_count_it(owner, other, rows):
    original = part(1)
    stolen, again = copy_of(original), copy_of(original)
    # The other account's entry is the oldest, but it gets the trials last.
    other.upload(part(2, model="example/a").renew(stolen.summary["id"]))
    for account, job in ((owner, original), (owner, again), (other, stolen)):
        account.entry(job)
    assert Counter(row["job"] for row in rows()) == {original.summary["id"]: 24}
    owner.change(row_of(original), state="withdrawn")
    assert Counter(row["job"] for row in rows()) == {again.summary["id"]: 24}


def test_no_cell_is_a_formula(owner, rows):
    owner.entry(part(1, TASKS[:1], model="=1+1").fail(0, "@SUM(A1)"))
    assert [(row["model"], row["error"]) for row in rows()] == [("'=1+1", "'@SUM(A1)")]


def test_it_is_rate_limited(visitor, settings):
    settings.HOURLY_LIMITS = settings.HOURLY_LIMITS | {"downloads": 1}
    assert [visitor.get("/datasets/shell-basics/trials.csv").status_code for _ in range(2)] == [200, 429]

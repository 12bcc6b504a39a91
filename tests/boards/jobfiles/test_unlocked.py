"""Jobs without a lock of their own."""

import pytest

from tests.boards.judging import judge, judge_all, read, refusal, small_job
from tests.jobs import JobFiles

KNOWN = "Shell Basics (example)"


@pytest.mark.parametrize(
    ("name", "label", "n_tasks", "score", "codes"),
    [
        ("no-job-lock", KNOWN, 24, 0.625, []),
        ("no-locks", KNOWN, 24, 0.875, []),
        ("no-locks-no-config", KNOWN, 24, 0.625, []),
        ("no-locks-imitation", "shell-basics@1.0 (mirror.example.net)", 24, 0.625, ["lookalike"]),
        ("no-locks-failures-deleted", KNOWN, 15, 1, ["incomplete"]),
    ],
)
def test_example_jobs(name, label, n_tasks, score, codes):
    verdict = judge(name)
    assert (verdict.placement.identity.label, verdict.placement.task_set.n_tasks) == (label, n_tasks)
    assert (verdict.score, sorted(verdict.findings)) == (score, sorted([*codes, "no-lock"]))


@pytest.mark.parametrize("also_without", [[], ["config.json"]])
@pytest.mark.parametrize(
    "name", ["full-two-agents", "harbor-0.13", "local-clone", "full-long-timeout", "model-name-redacted"]
)
def test_removing_locks_changes_no_board_score_or_status(name, also_without):
    def summary(job):
        return sorted((each.placement.board_key, each.score, each.status, each.entry.agent) for each in judge_all(job))

    assert summary(JobFiles.load(name).without_locks().without(*also_without)) == summary(name)


@pytest.mark.parametrize("also_without", [[], ["config.json"]])
def test_a_deleted_attempt_is_planned_and_scores_0(also_without):
    job = JobFiles.load("no-locks").without(*also_without)
    job.remove_trial(next(i for i in range(96) if job.result(i)["verifier_result"]["rewards"]["reward"]))
    verdict = judge(job)
    assert (len(verdict.entry.trials), verdict.score, verdict.status) == (96, pytest.approx(83 / 96), "unranked")


def test_a_regrade_shows_in_its_trials():
    job = small_job().set_everywhere("source_trial", {"path": "jobs/first/a"}).without_locks().without("config.json")
    assert "derived" in judge(job).findings


def test_a_job_that_does_not_count_its_trials_is_incomplete():
    assert "Delete the job" in judge(small_job().without_locks().without("result.json")).findings["incomplete"]


def test_a_package_is_identified_by_its_ref_before_its_checksum():
    job = JobFiles.load("hub-aider")
    locked = read(job).entries[0].reported_dataset
    assert read(job.without_locks()).entries[0].reported_dataset == locked
    assert read(job.without("config.json")).entries[0].reported_dataset.digests == locked.digests


def test_one_trials_lock_serves_the_other_attempts_at_its_task():
    job = JobFiles.load("full-large")
    digests = read(job).entries[0].reported_dataset.digests
    job.without("lock.json", *(f"{trial}/lock.json" for i, trial in enumerate(job.trials) if i % 4))
    assert read(job).entries[0].reported_dataset.digests == digests


def test_a_redacted_checksum_still_finds_the_dataset():
    for job in (JobFiles.load("no-locks"), JobFiles.load("local-clone").without_locks()):
        job.result(0)["task_checksum"] = "[REDACTED]" + job.result(0)["task_checksum"][8:]
        assert list(judge(job).findings) == ["no-lock"]


def test_two_checksums_for_one_task_are_refused():
    job = JobFiles.load("no-locks")
    job.result(0)["task_checksum"] = "0" * 64
    assert refusal(job).code == "lock-mismatch"


def test_only_a_job_with_nothing_to_identify_it_is_refused():
    job = small_job().without_locks()
    del job.result(0)["task_checksum"], job.result(1)["task_checksum"]
    assert judge(job).placement.identity.dataset is None
    job.result(2)["task_checksum"] = "[REDACTED]"
    assert refusal(job).code == "no-lock"


def test_results_alone_still_name_agent_and_dataset():
    job = small_job().without_locks()
    for i in range(3):
        del job.result(i)["config"]
    job.files = {path: content for path, content in job.files.items() if path.endswith("result.json")}
    verdict = judge(job)
    assert (verdict.placement.identity.label, verdict.entry.agent.model) == (KNOWN, "example/mirrored")


def test_an_absurd_number_of_attempts_is_refused():
    job = small_job().without_locks()
    job.config["n_attempts"] = 10**30
    assert refusal(job).code == "too-large"


def test_where_trials_have_no_settings_the_jobs_own_apply():
    job = small_job().set_everywhere("timeout_multiplier", 4).without_locks()
    for i, trial in enumerate(job.trials):
        del job.result(i)["config"], job.files[f"{trial}/config.json"]
    assert "timeout_multiplier = 4" in judge(job).findings["limits-changed"]

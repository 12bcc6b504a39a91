"""Ways to a second try, each through the site's own routes, and honest repairs that look like them."""

import uuid
from copy import deepcopy

import pytest

from boards.findings.codes import message_of
from boards.models import Attempt, Decision, Entry, Trial
from catalog.changes import changing_catalog
from catalog.models import Dataset
from tests.audits import CHEAT, with_commands
from tests.boards.api.test_receipts import Run, witnessed
from tests.boards.audit.test_audit import press, signals_of
from tests.boards.moderation.test_decisions import decide, undo
from tests.conftest import body, codes
from tests.jobs import TASKS, checked_in
from tests.pools import FIRST_HALF, SECOND_HALF, figures, part, pooled, row_of, unreviewed

REROLLED = ["rerolled", "runs-left-out"]


def three_shards():
    return part(1, FIRST_HALF), part(2, SECOND_HALF, fails=SECOND_HALF), part(3, SECOND_HALF)


def delete(account, job):
    assert account.api.delete(f"/api/v1/jobs/{job.summary['id']}").status_code == 204


def copy_of(job):
    """The same trials under a new job id."""
    copy = deepcopy(job).renew()
    for i in range(len(job.trials)):
        copy.result(i)["id"] = job.result(i)["id"]
    return copy


@pytest.mark.parametrize("how", ["withdrawn", "deleted", "never pooled", "uploaded last", "published last"])
def test_a_failing_shard_cannot_be_left_out_until_it_is_back(owner, how):
    passing, failing, rerun = three_shards()
    if how in ("withdrawn", "deleted"):
        pooled(owner, passing, failing, rerun, pool="first")
        delete(owner, failing) if how == "deleted" else owner.change(row_of(failing), state="withdrawn")
    elif how != "uploaded last":
        owner.upload(failing, "?draft=true" * (how == "published last"))
    entry = pooled(owner, passing, rerun)
    if how.endswith("last"):
        assert (codes(entry), entry.rank) == ([], 1)
        owner.upload(failing)
        owner.change(row_of(failing), state="public")
    assert (codes(entry), entry.rank, entry.score) == (REROLLED, None, 1)
    owner.upload(failing, "?pool=week")
    owner.change(row_of(failing), state="public")
    assert (codes(entry), entry.rank, entry.score) == ([], 1, 0.5)


def test_a_failing_shard_that_was_only_reported_binds_too_even_if_it_ends_last(owner):
    passing, failing, rerun = (Run(owner, job) for job in three_shards())
    for run in (passing, rerun):
        run.send()
    failing.send(events=["start"])
    entry = pooled(owner, passing.job, rerun.job)
    assert (codes(entry), entry.is_witnessed) == ([], True)
    failing.send(events=["end"])
    assert codes(entry) == REROLLED


def test_another_release_another_agent_and_another_dataset(owner):
    passing, failing, rerun = three_shards()
    owner.upload(deepcopy(failing).renew().set_everywhere("agent.kwargs.effort", "low"))
    owner.upload(deepcopy(failing).renew().set_model("example/b"))
    entry = pooled(owner, passing, rerun)
    assert codes(entry) == []
    # Without locks, a task goes by its checksum.
    owner.upload(failing.without_locks())
    assert codes(entry) == REROLLED


def test_earlier_work_gives_only_a_note(owner):
    owner.upload(part(1, fails=TASKS))
    entry = pooled(owner, part(2, FIRST_HALF), part(3, SECOND_HALF))
    assert (codes(entry), entry.rank) == (["runs-left-out"], 1)


@pytest.mark.parametrize("with_plugin", [False, True])
def test_a_shard_with_other_limits_may_be_replaced_unless_the_dataset_allows_them(owner, with_plugin):
    passing, failing, rerun = three_shards()
    failing.set_everywhere("timeout_multiplier", 2)
    if with_plugin:
        passing, _, rerun = (witnessed(owner, job).job for job in (passing, failing, rerun))
    else:
        assert "while this job is in it" in message_of(pooled(owner, passing, failing).reasons[0])
        owner.change(row_of(failing), pool=None)
    entry = pooled(owner, passing, rerun)
    assert (codes(entry), entry.rank) == ([], 1)
    with changing_catalog():
        Dataset.objects.filter(slug="shell-basics").update(max_timeout_multiplier=2)
    assert codes(entry) == REROLLED


def test_a_quick_run_between_two_shards_is_put_in_the_pool(owner):
    quick = part(2)
    owner.upload(checked_in(quick, owner.check_in(quick, task_set="quick").json()))
    entry = pooled(owner, part(1, TASKS[:1]), part(3, TASKS[1:]))
    assert codes(entry) == REROLLED
    owner.change(row_of(quick), pool="week")
    assert (codes(entry), entry.n_jobs) == ([], 2)


def test_of_two_full_runs_the_first_may_be_withdrawn(owner):
    first = part(1, fails=TASKS[:5])
    entry = pooled(owner, first, part(2))
    owner.change(row_of(first), state="withdrawn")
    assert (codes(entry), entry.rank, entry.score) == (["runs-left-out"], 1, 1)


@pytest.mark.parametrize("removed", [["config.json", "lock.json", "result.json"], ["lock.json"], []])
def test_a_pool_of_one_job_is_never_better_than_the_job(owner, removed):
    job = part(1, fails=TASKS[:1]).remove_trial(0).without(*removed)
    job.files.get("result.json", {}).pop("stats", None)
    entry = pooled(owner, job)
    assert "incomplete" in codes(entry) and entry.score == entry.members.get().score


def test_no_other_job_makes_good_one_whose_trials_nothing_counts(owner):
    job = part(1, fails=TASKS[:1]).remove_trial(0).without("config.json", "lock.json", "result.json")
    assert "incomplete" in codes(pooled(owner, job, part(2, TASKS[:1])))


def test_a_trials_id_counts_once_and_no_copy_escapes_a_void(owner, maintainer):
    job = part(1)
    entry = pooled(owner, *(copy_of(job) for _ in range(5)))
    assert (figures(entry), codes(entry)) == ((5, 1, 96, 24), [])
    last = entry.members.last()
    decide(maintainer, f"entry={last.pk}&trial={last.trials.first().key}", "void")
    assert figures(entry)[3] == 23


def test_a_copy_under_another_job_id_must_keep_the_failures(owner):
    job = part(1, fails=TASKS[:1])
    owner.upload(job, "?draft=true")
    assert codes(owner.entry(copy_of(job).keep_tasks(TASKS[1:]))) == ["rerolled"]


def test_another_accounts_trials_are_foreign_while_its_job_is_public(owner, other, maintainer):
    job = part(1)
    first = owner.entry(job, "?draft=true")
    copy = pooled(other, copy_of(job))
    assert codes(copy) == []
    owner.change(first.job, state="public")
    assert (codes(first), codes(copy), codes(copy.members.get())) == ([], ["foreign-trials"], ["foreign-trials"])
    hiding = decide(maintainer, f"job={first.job.public_id}", "hide")
    assert codes(copy) == []
    undo(maintainer, hiding)
    assert codes(copy) == ["foreign-trials"]
    delete(owner, job)
    assert codes(copy) == []
    assert (codes(owner.entry(job)), codes(copy)) == ([], ["foreign-trials"])


def test_short_ids_name_a_trial_only_within_its_job(owner, other):
    jobs = [part(1), part(2), part(3)]
    for job in jobs:
        for i in range(24):
            job.result(i)["id"] = str(i)
    assert (figures(pooled(owner, *jobs[:2])), codes(other.entry(jobs[2]))) == ((2, 2, 0, 48), [])


def test_the_run_that_started_last_holds_the_rank_and_no_edit_changes_that(owner, visitor):
    newer, old = owner.entry(part(9, fails=TASKS[:5])), part(1)
    assert owner.entry(old).standing == "history"
    for i in range(24):
        old.result(i)["started_at"] = "2026-03-20T10:00:00Z"
    assert owner.entry(old).standing == "history"
    rows = visitor.get("/api/v1/boards/shell-basics/entries").json()["results"][:1]
    assert [(row["id"], row["rank"], row["started_at"]) for row in rows] == [(newer.pk, 1, "2026-03-09T10:00:00Z")]
    assert ">2026-03-09</time>" in body(visitor.get("/boards/shell-basics/"))


def test_a_run_never_started_later_than_its_upload(owner):
    job = part(1)
    for i in range(24):
        job.result(i)["started_at"] = "2099-01-01T00:00:00Z"
    entry = owner.entry(job)
    assert entry.started_at == entry.job.uploaded_at


def test_a_fake_draft_with_someones_job_id_binds_only_its_own_account(owner, other):
    real = part(1)
    other.upload(fake := part(1, fails=TASKS).renew(real.summary["id"]), "?draft=true")
    delete(other, fake)
    assert codes(owner.entry(real)) == []
    other.browser.post("/bench/delete/", {"name": "other"})
    assert set(Attempt.objects.values_list("owner", flat=True)) == {owner.user.pk}


@pytest.mark.parametrize("as_a_copy", [False, True])
@pytest.mark.parametrize(
    ("setting", "code"), [("timeout_multiplier", "limits-changed"), ("extra_instructions", "task-changed")]
)
def test_changed_limits_stay_with_their_trials(owner, manage, setting, code, as_a_copy):
    job = part(1)
    owner.upload(deepcopy(job).set_everywhere(setting, 2))
    delete(owner, job)
    entry = owner.entry(copy_of(job) if as_a_copy else job)
    manage("rebuild")
    assert codes(entry) == [code] and setting in message_of(entry.findings[0])


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_signal_stays_without_its_text_until_it_is_cleared(owner, maintainer, visitor, manage, is_deleted):
    job = part(1)
    owner.upload(with_commands(deepcopy(job), {TASKS[0]: CHEAT}))
    if is_deleted:
        delete(owner, job)
    entry = owner.entry(job)
    manage("rebuild")
    removed = {"code": "read-tests", "step": 0, "excerpt": "", "file": "", "removed": True}
    assert signals_of(visitor, entry) == {TASKS[0]: [removed]}
    page = body(visitor.get((trial := Trial.objects.flagged().get()).get_absolute_url()))
    assert "in an earlier upload" in page and CHEAT not in page
    press(maintainer, trial, "clear")
    assert Entry.objects.get().n_flagged == 0


def test_a_cleared_signal_may_be_taken_out(owner, maintainer):
    job = part(1)
    owner.upload(with_commands(deepcopy(job), {TASKS[0]: CHEAT}))
    press(maintainer, Trial.objects.flagged().get(), "clear")
    assert owner.entry(job).n_flagged == 0


def test_a_signal_that_newer_rules_do_not_find_is_gone(owner, manage, monkeypatch):
    entry = owner.entry(with_commands(part(1), {TASKS[0]: CHEAT}))
    monkeypatch.setattr("boards.jobs.audit._read_trajectories", lambda *_: None)
    manage("rebuild")
    assert (codes(entry), entry.n_flagged) == ([], 0)


@pytest.mark.parametrize("as_a_copy", [False, True])
def test_receipts_go_by_trial_id(owner, as_a_copy):
    job = witnessed(owner, part(1, fails=TASKS[:3])).job.set_model("example/renamed")
    entry = owner.entry((copy_of(job) if as_a_copy else job).keep_tasks(TASKS[3:]))
    assert ("rerolled" in codes(entry), entry.is_witnessed) == (True, False)


def test_an_edited_reward_differs_from_its_receipt_under_any_job_id(owner):
    job = witnessed(owner, part(1, fails=TASKS[:3])).job
    assert codes(owner.entry(copy_of(job).set_rewards(lambda task: 1))) == ["receipts-differ"]


def test_a_renamed_model_is_not_witnessed(owner):
    assert not owner.entry(witnessed(owner).job.set_model("example/renamed")).is_witnessed


def test_an_id_that_harbor_redacted_is_matched_to_its_receipt(owner):
    run = witnessed(owner)
    for result in run.results:
        result["id"] = result["id"].replace(result["id"][2:4], "[REDACTED]", 1)
    entry = run.entry()
    assert (codes(entry), entry.is_witnessed, Attempt.objects.count()) == ([], True, 24)


def by_import_path(job, path):
    return job.set_everywhere("agent.name", None).set_everywhere("agent.import_path", path)


def test_unpublished_runs_go_by_the_reported_name_and_by_their_trials(owner, other):
    abandoned = Run(owner, by_import_path(part(1), "first:Agent"))
    entry = witnessed(owner, by_import_path(part(2), "second:Agent")).entry()

    def counted():
        return Entry.objects.get(pk=entry.pk).n_unpublished_runs

    assert counted() == 0, "no trial has started"
    abandoned.send(abandoned.results[:5])
    assert counted() == 1
    for account in (other, owner):
        account.upload(stub := part(3, TASKS[:1]).renew(abandoned.job.summary["id"]))
        assert counted() == 1
        delete(account, stub)
    abandoned.entry()
    assert counted() == 0


def test_the_verifiers_errors_are_not_offered_for_a_resume(owner):
    entry = owner.entry(part(1, errors={TASKS[0]: "RewardFileNotFoundError", TASKS[1]: "ApiRateLimitError"}))
    assert entry.findings[0]["facts"]["errors_to_resume"] == ["ApiRateLimitError"]


@pytest.mark.parametrize(("error", "expected"), [(None, ["rerolled", "retries"]), ("ApiRateLimitError", ["retries"])])
def test_a_hub_jobs_earlier_tries(owner, error, expected):
    job = part(1)
    earlier = job.result(0) | {"id": str(uuid.uuid4()), "exception_info": error and {"exception_type": error}}
    job.files[f"_retries/{job.trials[0]}/retry-1/result.json"] = earlier
    assert codes(owner.entry(job)) == expected


def test_a_void_gives_the_score_that_holds_the_rank(owner, maintainer, mailoutbox):
    member = pooled(owner, part(1, FIRST_HALF), part(2, SECOND_HALF)).members.first()
    decide(maintainer, f"entry={member.pk}&trial={member.trials.first().key}", "void")
    assert Decision.objects.get().change == "from 100.0% to 95.8%" and "to 95.8%" in mailoutbox[0].body


def test_the_owner_is_told_which_jobs_are_left_out_and_visitors_get_a_count(owner, visitor):
    outside = [part(day, SECOND_HALF) for day in (2, 3, 4)]
    public, withdrawn, deleted = outside
    for job in outside:
        owner.upload(job)
    owner.change(row_of(withdrawn), state="withdrawn")
    delete(owner, deleted)
    url = pooled(owner, part(1, FIRST_HALF), part(5, SECOND_HALF)).get_absolute_url()
    own, seen = body(owner.browser.get(url)), body(visitor.get(url))
    assert own.count("Add to the pool") == 2 and "publish it on its page" in own and "Upload its folder" in own
    assert "3 jobs have fair attempts outside the pool, 2 of them not public" in seen and public.summary["id"] in seen
    assert not any(each in seen for each in ("day-3", withdrawn.summary["id"], "A deleted job", "Add to the pool"))


def test_a_pooled_entry_is_named_and_keeps_its_link(owner):
    entry, taken = pooled(owner, part(1, FIRST_HALF), part(2, SECOND_HALF)), "taken"
    owner.upload(unreviewed(part(3)), f"?pool={taken}")
    edit = f"{entry.get_absolute_url()}edit/"
    assert "You have a pool of that name" in body(owner.browser.post(edit, {"pool": taken, "display_name": "No"}))
    owner.browser.post(edit, {"pool": "month", "display_name": "Nightly"})
    entry = pooled(owner, part(4), pool="month")
    assert (f"{entry.get_absolute_url()}edit/", entry.display_name, entry.n_jobs) == (edit, "Nightly", 3)
    assert f'<a href="{edit}">month</a>' in body(owner.browser.get("/bench/"))


def test_a_pool_says_why_it_has_several_entries(owner, visitor):
    entry = pooled(owner, part(1, FIRST_HALF), part(2, SECOND_HALF).set_everywhere("agent.kwargs.effort", "high"))
    page = body(visitor.get(entry.get_absolute_url()))
    assert "kwargs.effort is <code>unset</code> there and <code>high</code> here." in page


def test_a_later_copy_with_other_limits_frees_no_attempt(owner):
    passing, failing, rerun = three_shards()
    owner.upload(failing)
    owner.upload(copy_of(failing).set_everywhere("timeout_multiplier", 2), "?draft=true")
    assert codes(pooled(owner, passing, rerun)) == REROLLED


@pytest.mark.parametrize("setting", ["agent.kwargs.effort", "agent.model_name"])
def test_a_pool_stays_the_agent_that_it_was_first_shown_as(owner, setting):
    passing, failing, rerun = three_shards()
    owner.upload(failing)
    pooled(owner, passing, rerun)
    edited = pooled(owner, *(job.set_everywhere(setting, "x") for job in (passing, rerun)))
    assert [code for code in codes(edited) if code != "other-model"] == REROLLED


def test_trials_that_name_no_job_are_on_record_too(owner, other):
    owner.upload(job := part(1))
    copy = copy_of(job)
    copy.result(0)["id"] = str(uuid.uuid4())
    for i in range(1, 24):
        copy.result(i)["config"]["job_id"] = None
    assert codes(other.entry(copy)) == ["foreign-trials"]


def test_the_owner_who_is_given_a_job_has_shown_its_trials_first(owner, other, maintainer):
    other.upload(job := part(1))
    decide(maintainer, f"job={job.summary['id']}", "reassign", new_owner="owner")
    copy = other.entry(copy_of(job))
    job.files["notes.txt"] = b"Mine."
    assert (codes(copy), codes(owner.entry(job)), codes(copy)) == (["foreign-trials"], [], ["foreign-trials"])


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_void_holds_for_the_accounts_copies_and_for_no_other_account(owner, other, maintainer, is_deleted):
    entry = owner.entry(job := part(1))
    theirs = other.entry(copy_of(job))
    voiding = decide(maintainer, f"entry={entry.pk}&trial={entry.trials.first().key}", "void")
    if is_deleted:
        delete(owner, job)
    copy = owner.entry(copy_of(job))
    assert (figures(copy)[3], figures(theirs)[3]) == (23, 24)
    if not is_deleted:
        undo(maintainer, voiding)
        assert figures(copy)[3] == 24


def test_an_upload_computes_no_pool_of_another_dataset(owner, monkeypatch):
    pooled(owner, unreviewed(part(1, TASKS[:1])))
    monkeypatch.setattr("boards.entries.refresh.store_pooled", None)
    assert owner.entry(part(2, TASKS[1:2])).rank == 1


def test_a_receipt_from_the_end_of_time_breaks_no_page(owner):
    run = Run(owner, part(1))
    run.send([run.results[0] | dict.fromkeys(("started_at", "finished_at"), "9999-12-31T23:59:59.999999Z")])
    assert "1 job has fair attempts" in body(owner.browser.get(pooled(owner, part(2)).get_absolute_url()))

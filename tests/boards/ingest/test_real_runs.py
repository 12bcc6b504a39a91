"""Hub packages, clones and hbench's jobs, from the upload to the page."""

from itertools import compress

import pytest

from boards.models import TaskScores
from catalog.changes import changing_catalog
from catalog.models import Dataset
from tests.boards.moderation.test_decisions import decide
from tests.conftest import body, codes
from tests.forms import Form
from tests.jobs import SHELL_BASICS, TASKS, JobFiles, run_of
from tests.registries.publishing import example_tasks


def task_names(entry):
    entry.refresh_from_db()
    assert entry.task_scores.names == sorted({trial.task for trial in entry.trials.all()})
    return entry.task_scores.names


def test_a_hub_run_reaches_the_featured_board_under_the_catalogs_names(owner, visitor):
    entry = owner.entry("hub-2-1")
    assert (entry.board.slug, entry.board.is_featured, entry.rank, entry.reasons) == ("terminal-bench-2-1", True, 1, [])
    assert task_names(entry) == entry.board.tasks.names
    for name in ("fix-git", "terminal-bench/fix-git"):
        assert (
            visitor.get("/boards/terminal-bench-2-1/task/", {"name": name}, follow=True).context["rows"][0][0] == entry
        )


def test_hub_datasets_and_their_namesakes_link_to_each_other(visitor):
    def linked(slug):
        return sorted(other.slug for other in visitor.get(f"/datasets/{slug}/").context["namesakes"])

    assert linked("terminal-bench-2") == ["terminal-bench-2-hub"]
    assert [each.slug for each in visitor.get("/datasets/terminal-bench-2/").context["versions"]] == [
        "terminal-bench-2-1"
    ]
    assert (linked("aider-polyglot"), linked("aider-polyglot-hub")) == (["aider-polyglot-hub"], ["aider-polyglot"])
    assert 'href="/datasets/terminal-bench-2/"' in visitor.get("/datasets/terminal-bench-2-hub/").text
    assert linked("humanevalfix") == []


def test_task_names_follow_the_catalog_both_ways(owner, manage):
    swap = {"busiest-host": "count-bytes", "count-bytes": "busiest-host", "to-csv": "mine"}
    job = JobFiles.load("local-clone").set_rewards(lambda task: int(task == "busiest-host"))
    for lock in (*job.lock["trials"], *map(job.trial_lock, range(24))):
        lock["task"]["name"] = swap.get(lock["task"]["name"], lock["task"]["name"])
    entry = owner.entry(job)

    def passed():
        task_names(entry)
        scores = TaskScores.objects.of([entry.pk])[entry.pk]
        return entry.trials.get(reward=1).task, list(compress(scores.tasks.names, scores.means))

    assert (entry.board.slug, task_names(entry), passed()) == (
        "shell-basics",
        TASKS,
        ("busiest-host", ["busiest-host"]),
    )
    with changing_catalog():
        Dataset.objects.get(slug="shell-basics").delete()
    assert "mine" in task_names(entry) and passed() == ("count-bytes", ["count-bytes"])
    manage("catalog", "load", SHELL_BASICS)
    assert (task_names(entry), passed()) == (TASKS, ("busiest-host", ["busiest-host"]))


def test_a_job_without_locks_has_the_dataset_digest_of_one_with_them(owner):
    assert owner.entry("no-locks").dataset_digest == owner.entry("full-mirror").dataset_digest


def test_the_results_epoch_shows_on_the_entry_and_where_it_differs(owner, visitor):
    later = JobFiles.load("hbench-checksums").without("manifest.json").renew()
    later.lock["hbench"]["results_epoch"] = "0.3"
    first, second, same = (owner.entry(job) for job in ("hbench-checksums", later, "hbench-oci"))
    assert "results epoch 0.2" in visitor.get(first.get_absolute_url()).text
    assert visitor.get(f"/api/v1/entries/{second.pk}").json()["results_epoch"] == "0.3"
    assert (
        "results epochs</b> of hbench (0.2, 0.3)" in visitor.get(f"/compare/?entry={first.pk}&entry={second.pk}").text
    )
    assert "epoch" not in visitor.get(f"/compare/?entry={first.pk}&entry={same.pk}").text


def unnamed(*models):
    job = run_of("x/a").set_everywhere("agent.model_name", None)
    for i, trial in enumerate(job.trials):
        trajectory = job.files[f"{trial}/agent/trajectory.json"]
        for part in (trajectory["agent"], *trajectory["steps"]):
            part["model_name"] = models[i % len(models)]
    return job


def test_the_model_comes_from_trajectories_that_agree(owner):
    entries = [owner.entry(unnamed(*models)) for models in (["one"], ["two", "t[REDACTED]"], ["one", "two"])]
    assert [(entry.model, codes(entry), entry.rank) for entry in entries] == [
        (name, [], 1) for name in ("one", "two", "")
    ]


@pytest.mark.parametrize(("reward", "status"), [(100, "unranked"), (-0.5, "unranked"), (0.5, "ranked")])
def test_a_reward_must_lie_in_a_known_datasets_range(owner, reward, status):
    entry = owner.entry(run_of("x/a").set_rewards([reward] + [1] * 23))
    assert (entry.status, codes(entry)) == (status, ["reward-out-of-range"] * (status == "unranked"))


def test_an_import_that_finds_other_rewards_is_unbounded_until_the_maintainer_answers(
    owner, maintainer, manage, tmp_path
):
    entry = owner.entry(JobFiles.load("contest-v2").set_rewards(lambda task: 100))
    assert "any reward ranks" in manage(
        "catalog", "add", "contest@2.0", "--from", example_tasks(tmp_path) / "contest-2.0"
    )
    assert (codes(entry), entry.board.slug, entry.rank) == ([], "contest", 1)

    def answer(**fields):
        page = Form(maintainer.browser.get("/datasets/contest/curate/rules/")).send(fields)
        page = Form(page).send({"reason": "Its scale."}) if page.context.get("preview") else page
        page = "" if page.redirect_chain else body(page)
        return page, "What range do the rewards" in maintainer.browser.get("/").text, codes(entry)

    assert answer() == ("", True, [])
    assert "Either give the lowest" in answer(highest_reward=5)[0]
    assert "must be below" in answer(lowest_reward=5, highest_reward=5)[0]
    assert answer(lowest_reward=0, highest_reward=10) == ("", False, ["reward-out-of-range"])
    assert answer(is_unbounded="on", lowest_reward="", highest_reward="") == ("", False, [])
    assert '"reward_range": null' in manage("catalog", "export", "contest")


@pytest.mark.parametrize("folder", ["/home/someone/private/my-clone/", "C:\\Users\\private\\my-clone\\"])
def test_a_clones_path_is_hidden_without_a_config_too(owner, visitor, folder):
    job = JobFiles.load("local-clone").without("config.json")
    entry = owner.entry(job.edit_tasks(lambda task: task.update(path=task["path"].replace("../my-clone/", folder))))
    lock = body(visitor.get(f"{entry.job.get_absolute_url()}files/lock.json"))
    assert entry.board.slug == "shell-basics" and "[REDACTED]" in lock and "private" not in lock


def test_an_hbench_job_without_its_lock_is_still_hbenchs(owner):
    entry = owner.entry(JobFiles.load("hbench-checksums").without("lock.json", "manifest.json"))
    assert (entry.job.runner, codes(entry)) == ("hbench", ["checksum-unchecked", "no-lock"])


def test_a_redacted_ref_still_finds_a_package_that_has_no_checksums(owner):
    job = JobFiles.load("hub-aider").without_locks()
    task = job.result(0)["config"]["task"]
    task["ref"] = f"{task['ref'][:20]}[REDACTED]{task['ref'][24:]}"
    assert owner.entry(job).board.dataset_key == "aider-polyglot-hub"


def test_a_job_that_the_catalog_moves_out_of_a_hidden_dataset_stays_hidden(owner, maintainer, manage, tmp_path):
    entry = owner.entry("contest-v2")
    for action in ("warn", "hide"):
        decide(maintainer, f"board={entry.board.slug}", action)
    manage("catalog", "add", "contest@2.0", "--from", example_tasks(tmp_path) / "contest-2.0")
    entry.refresh_from_db()
    assert (entry.board.slug, entry.standing_label, entry.has_warning, entry.board.n_entries) == (
        "contest",
        "hidden",
        True,
        0,
    )

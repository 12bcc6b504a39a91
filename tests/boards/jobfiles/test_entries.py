"""Which trials form an entry, and what it claims to have run."""

import pytest

from registries.addresses import HARBOR_REGISTRY
from tests.boards.judging import judge, judge_all, read, refusal, small_job
from tests.jobs import JobFiles, set_at

KNOWN = "Shell Basics (example)"


@pytest.mark.parametrize(
    ("name", "entries"),
    [
        ("full-large", [(KNOWN, "full", 96, 84 / 96)]),
        ("full-two-agents", [(KNOWN, "full", 48, 14 / 48), (KNOWN, "full", 48, 8 / 48)]),
        ("full-no-version", [(KNOWN, "full", 24, 14 / 24)]),
        ("full-by-glob", [(KNOWN, "full", 24, 11 / 24)]),
        ("full-pinned-image", [(KNOWN, "full", 24, 18 / 24)]),
        ("subset-by-count", [(KNOWN, "first-5", 5, 0.2)]),
        ("selection-exclude", [(KNOWN, "tasks-368e4372", 6, 1 / 6)]),
        ("cancelled", [(KNOWN, "full", 48, 14 / 48)]),
        ("trial-folder-copied", [(KNOWN, "full", 25, 15 / 24)]),
        ("harbor-0.6", [(KNOWN, "full", 24, 0.5)]),
        ("harbor-0.13", [(KNOWN, "full", 48, 31 / 48)]),
        ("harbor-0.18", [(KNOWN, "full", 24, 10 / 24)]),
        ("hbench-resumed", [(KNOWN, "full", 24, 18 / 24)]),
        ("saved-on-windows.zip", [(KNOWN, "full", 24, 15 / 24)]),
        ("hbench-oci-unreviewed", [("contest@2.0 (ghcr.io)", "full", 20, 0.4)]),
        ("contest-v2-selection", [("contest@2.0 (registry.example.org)", "tasks-a5fd1864", 3, 1)]),
        ("two-datasets", [(KNOWN, "full", 24, 0.5), ("contest@2.0 (registry.example.org)", "full", 10, 0.5)]),
        ("local-single-task", [(KNOWN, "tasks-60883158", 4, 0.75), (KNOWN, "tasks-60883158", 4, 0)]),
        ("local-clone", [(KNOWN, "full", 24, 15 / 24)]),
        ("local-clone-edited", [("my-clone (local)", "full", 24, 15 / 24)]),
    ],
)
def test_recorded_jobs(name, entries):
    found = [
        (
            each.placement.identity.label,
            each.placement.task_set.label,
            len(each.entry.trials),
            pytest.approx(each.score),
        )
        for each in judge_all(name)
    ]
    assert found == entries


def job_of(datasets, source="mine", **task):
    job = small_job()
    job.config["datasets"] = datasets
    for lock in (*job.lock["trials"], *map(job.trial_lock, range(3))):
        lock["task"] |= {"source": source, **task}
    return job


MINE, URL = {"name": "mine", "version": "1"}, "https://r.example/r.json"
DEFAULT = "raw.githubusercontent.com"


@pytest.mark.parametrize(
    ("datasets", "source", "label", "kind"),
    [
        ([MINE], "mine", f"mine@1 ({DEFAULT})", "full"),
        ([MINE | {"ref": "2", "registry_url": URL}], "mine", "mine@1 (r.example)", "full"),
        ([MINE | {"registry": {"url": URL}}], "mine", "mine@1 (r.example)", "full"),
        ([MINE | {"registry": {"path": "/private/r.json"}}], "mine", "mine@1 (local)", "full"),
        ([MINE | {"registry_path": "/private/r.json"}], "mine", "mine@1 (local)", "full"),
        ([MINE | {"registry": "oci-layout:/private"}], "mine", "mine@1 (local)", "full"),
        ([MINE | {"registry": "oci://u:p@R.example/ns"}], "mine", "mine@1 (r.example)", "full"),
        ([{"name": "o/n", "ref": "sha256:" + "ab" * 32}], "o/n", "o/n@abababab (hub.harborframework.com)", "full"),
        ([{"path": "C:\\private\\mine\\"}, {"name": "other"}], "mine", "mine (local)", "full"),
        ([{"path": "."}], "mine", "mine (local)", "full"),
        ([{"repo": "org/tasks"}], "mine", "mine (github.com)", "full"),
        ([MINE], "alias", f"mine@1 ({DEFAULT})", "full"),
        ([MINE, {"name": "other"}], "alias", "alias (unknown registry)", "selection"),
        ([MINE], None, "adhoc (local)", "selection"),
        ([MINE | {"task_names": ["*"]}], "mine", f"mine@1 ({DEFAULT})", "selection"),
        ([MINE | {"exclude_task_names": ["x"]}], "mine", f"mine@1 ({DEFAULT})", "selection"),
        ([MINE | {"n_tasks": 3}], "mine", f"mine@1 ({DEFAULT})", "selection"),
        ([MINE, MINE | {"registry_url": HARBOR_REGISTRY + "/"}], "mine", f"mine@1 ({DEFAULT})", "full"),
    ],
)
def test_the_dataset_of_a_source(datasets, source, label, kind):
    verdict = judge(job_of(datasets, source), catalog=[])
    assert (verdict.placement.identity.label, verdict.placement.task_set.kind) == (label, kind)
    assert "private" not in verdict.entry.reported_dataset.registry.key


@pytest.mark.parametrize(
    ("datasets", "source", "is_known"),
    [
        ([{"path": "a/mine"}], "mine", True),
        ([], None, True),
        ([{"repo": "org/tasks"}], "github.com/org/tasks/tree/abc/tasks", True),
        ([{"repo": "org/tasks", "path": "mine"}], "github.com/org/tasks/tree/abc/mine", True),
        ([{"name": "org/mine", "ref": "latest"}], "org/mine", True),
        ([MINE], "mine", False),
        ([{"name": "mine"}], "mine", False),
        ([MINE | {"repo": "org/tasks"}], "mine", False),
        ([MINE | {"registry_path": "r.json"}], "mine", False),
        ([{"name": "shell-basics", "version": "9"}], "shell-basics", False),
    ],
)
def test_digests_decide_only_where_there_is_no_name_and_version_to_check(datasets, source, is_known):
    assert (judge(job_of(datasets, source)).placement.identity.label == KNOWN) == is_known


@pytest.mark.parametrize("registry", ["oci://r.example/ns", "r.example", "r.example:5000"])
def test_an_oci_task_names_its_own_registry(registry):
    job = job_of([MINE], type="oci", registry=registry, repository="ns/mine")
    assert judge(job).placement.identity.label == "mine@1 (r.example)"


def test_a_folders_path_does_not_change_its_board():
    here, there = (judge(job_of([{"path": path}]), catalog=[]).placement.board_key for path in ("/a/mine", "b/mine"))
    assert here == there


@pytest.mark.parametrize("other", [{"version": "2"}, {"registry_url": URL}])
def test_two_datasets_of_one_name(other):
    assert refusal(job_of([MINE, MINE | other])).code == "ambiguous-dataset"


def test_a_regrade_of_an_unreviewed_dataset_is_a_selection():
    job = job_of([MINE])
    job.config["source_jobs"] = [{"path": "jobs/first"}]
    assert judge(job).placement.task_set.kind == "selection"


def two_agents(first, second, in_trials=lambda agent: agent):
    """Gives the job's two agents, who scored 14 and 8 of 48, these settings in place of their own."""
    job = JobFiles.load("full-two-agents")
    base = {"name": "same", "model_name": "m"}
    agents = {"example/small": base | first, "example/tiny": base | second}
    job.config["agents"] = list(agents.values())
    for lock in job.lock["trials"]:
        lock["agent"] = agents[lock["agent"]["model_name"]]
    for i in range(len(job.trials)):
        for document in (job.trial_lock(i), job.result(i)["config"]):
            document["agent"] = in_trials(agents[document["agent"]["model_name"]])
    return [round(verdict.score * len(verdict.entry.trials)) for verdict in judge_all(job)]


@pytest.mark.parametrize(
    "difference",
    [
        {"name": "other"},
        {"name": None, "import_path": "a:B"},
        {"model_name": None},
        {"kwargs": {"effort": "high"}},
        {"env": {"MODE": "fast"}},
        {"base_url": "https://models.example"},
        {"skills": ["review"]},
        {"mcp_servers": [{"name": "files"}]},
    ],
)
def test_what_tells_agents_apart(difference):
    assert two_agents({}, difference) == [14, 8]


@pytest.mark.parametrize("difference", [{"base_url": None, "kwargs": {"a": None}, "skills": []}, {"n_concurrent": 2}])
def test_what_does_not_tell_agents_apart(difference):
    assert two_agents({}, difference) == [22]


def test_a_redaction_matches_any_text():
    def redact(agent):
        return agent | {"model_name": agent["model_name"].replace("lab", "[REDACTED]")}

    assert two_agents({"model_name": "lab/a"}, {"model_name": "lab/b"}, redact) == [14, 8]


def test_every_trial_is_the_only_agents():
    job = small_job()
    set_at(job.trial_lock(0), "agent.model_name", "other")
    assert judge(job).entry.agent.model == "example/mirrored"


def test_no_agent_means_oracle():
    job = small_job().set_everywhere("agent", {})
    del job.config["agents"]
    verdict = judge(job)
    assert (verdict.entry.agent.name, verdict.entry.agent.model, verdict.status) == ("oracle", "", "baseline")


@pytest.mark.parametrize(("name", "runner"), [("full-mirror", "harbor"), ("hbench-oci", "hbench")])
def test_the_runner(name, runner):
    job = read(name)
    assert (job.runner, job.runner_version) == (runner, JobFiles.load(name).lock[runner]["version"])

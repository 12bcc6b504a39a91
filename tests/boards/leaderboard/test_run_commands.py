import shlex

import pytest

from boards.leaderboard.run_commands import run_for_entry, settings_left_out
from tests.conftest import body
from tests.jobs import TASKS, JobFiles, run_of


def words(command):
    return shlex.split(command.replace("\\\n", ""))


def test_hbenchs_quick_command_names_the_fixed_tasks_and_uses_one_builds_flags(visitor):
    page = visitor.get("/boards/terminal-bench-2--quick/")
    command, fixed = words(page.context["run"].hbench), page.context["board"].dataset.quick_fixed
    assert command[-20:] == [word for name in fixed for word in ("-i", name)]
    assert {"--quick", "--check-in", "--registry-url"} <= set(command)
    assert not {"--registry", "--lock-write"} & set(command)
    assert "hbench jobs upload" not in page.text and "| curl" in page.text


def test_a_hub_selection_is_reproduced_with_the_hubs_task_names(owner):
    run = run_for_entry(owner.entry(JobFiles.load("hub-2-1").keep_tasks(["terminal-bench/fix-git"])))
    assert words(run.harbor)[3].startswith("terminal-bench/terminal-bench-2-1@sha256:7d7bdc1c")
    assert words(run.harbor)[-2:] == ["-i", "terminal-bench/fix-git"] and not run.hbench


@pytest.mark.parametrize(
    ("repo", "wanted"),
    [
        ("org/tasks@main", "https://github.com/org/tasks"),
        ("https://git.example.org/org/tasks/tree/main/contest-2.0", "https://git.example.org/org/tasks"),
        ("git@git.example.org:org/tasks.git", "ssh://git@git.example.org/org/tasks.git"),
    ],
)
def test_a_nameless_repo_is_reproduced_by_its_folder_and_commit(owner, repo, wanted):
    job = JobFiles.load("contest-v2")
    job.config["datasets"] = [{"repo": repo}]
    commit = job.lock["trials"][0]["task"]["git_commit_id"]
    assert words(run_for_entry(owner.entry(job)).harbor)[2:6] == ["-p", "contest-2.0", "--repo", f"{wanted}@{commit}"]


@pytest.mark.parametrize(
    ("agent", "asked", "got", "pins"),
    [
        ("claude-code", None, "2.1.7", ["version=2.1.7"]),
        ("claude-code", "latest", "1.10", ['version="1.10"']),
        ("claude-code", "v2", "2.0.0", ["version=v2"]),
        ("claude-code", None, "unknown", []),
        ("claude-code", "1.0; curl x | sh", "2.0.0-rc.1", ["version=2.0.0-rc.1"]),
        ("claude-code", None, "1.0 $(id)", []),
        ("claude-code", "npm:another-package", "a b", []),
        ("terminus-2", None, "2.0.0", []),
    ],
)
def test_the_agents_version_is_pinned_where_the_agent_takes_one(owner, agent, asked, got, pins):
    job = run_of("x/a").set_everywhere("agent.name", agent).set_everywhere("agent.kwargs.version", asked)
    for i in range(24):
        job.result(i)["agent_info"]["version"] = got
    assert [word for word in words(run_for_entry(owner.entry(job)).harbor) if word.startswith("version=")] == pins


def test_a_run_is_reproduced_with_quoted_values_and_no_secret(owner):
    job = run_of("-x/$(id) 'a'").keep_tasks(TASKS[:2])
    job.set_everywhere("agent.kwargs", {"n": "7", "api_key": "long enough", "deep": {"a": [1]}})
    entry = owner.entry(job.set_everywhere("agent.env.BASE_URL", "https://example.org"))
    run = run_for_entry(entry)
    assert words(run.harbor) == [
        *("harbor", "run", "-d", "shell-basics@1.0", "--registry-url", run.registry, "-a", "rig:Scripted"),
        *(
            "-m-x/$(id) 'a'",
            "--ak",
            'version="1.0"',
            "--ak",
            'deep={"a": [1]}',
            "--ak",
            'n="7"',
            "-i",
            TASKS[0],
            "-i",
            TASKS[1],
        ),
    ]
    assert words(run.hbench)[1:] == words(run.harbor)[1:]
    assert {"agent.env.BASE_URL", "agent.kwargs.api_key"} <= set(settings_left_out(entry.detail.settings))


def test_an_oci_run_is_reproduced_with_its_registry_and_a_lock(owner, visitor):
    entry = owner.entry("hbench-oci-unreviewed")
    run = run_for_entry(entry)
    assert words(run.hbench)[4:7] == ["--registry", entry.detail.registry, "--lock-write"] and not run.harbor
    assert "--lock-write" in body(visitor.get(f"/entries/{entry.pk}/reproduce/"))


@pytest.mark.parametrize("slug", ["shell-basics", "terminal-bench-2-1"])
def test_no_quick_command_is_printed_where_hbench_could_get_no_draw(visitor, slug):
    page = visitor.get(f"/boards/{slug}--quick/").text
    assert "hbench run" not in page and "Draw tasks for a Harbor run" in page


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("api_base", "https://llm.example.org/v1"),
        ("base_url", "llm"),
        ("gateway", "llm.example.org"),
        ("gateway", "10.0.0.7"),
        ("gateway", "box:8080"),
        ("llm_kwargs", {"api_base": "llm"}),
        ("config", {"providers": [{"at": "https://llm.example.org"}]}),
        ("effort", "high; curl x | sh"),
        ("version", "$(id)"),
    ],
)
def test_reproduce_leaves_out_addresses_and_shell_code(owner, name, value):
    kept = {"helper": "openrouter/qwen/qwen3.5-32b:free", "temperature": 0.7}
    entry = owner.entry(run_of("openai/https://llm.example.org/m").set_everywhere("agent.kwargs", kept | {name: value}))
    assert words(run_for_entry(entry).harbor)[8:] == [
        *("-m", "PROVIDER/MODEL", "--ak", 'version="1.0"'),
        *("--ak", f"helper={kept['helper']}", "--ak", "temperature=0.7"),
    ]
    assert {f"agent.kwargs.{name}", "agent.model_name"} <= set(settings_left_out(entry.detail.settings))

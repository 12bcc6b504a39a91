"""The real Harbor runs with the client's wheel, against a real site."""

import gzip
import html
import io
import json
import os
import re
import time
import zipfile

import pytest

from tests.jobs import SHELL_BASICS, TASKS
from tests.programs import wait_for
from tests.registries.publishing import git_repository, serve_folder, write_json_registry
from tests.services.real_harbor import REPOSITORY, SANDBOX, Harbor

KEY = "sk-ant-api03-" + "aB3dE6gH9" * 5


@pytest.fixture(scope="module")
def wheel(tmp_path_factory, site):
    """Unpacked, which is all that installing it does. Harbor's own environment stays as it is."""
    folder = tmp_path_factory.mktemp("client")
    served = site.get(site.get("/client/requirements.txt").text.split()[-1])
    with zipfile.ZipFile(io.BytesIO(served.content)) as built:
        built.extractall(folder)
    (script := folder / "hbench-client").write_text('#!/bin/sh\nexec python -m hbench_client "$@"\n')
    script.chmod(0o755)
    return folder


@pytest.fixture(scope="module")
def site(prepared_site, tmp_path_factory):
    with prepared_site(tmp_path_factory.mktemp("site")) as site:
        yield site.start()


@pytest.fixture
def harbor(tmp_path, wheel, site):
    harbor = Harbor(tmp_path, wheel, HBENCH_URL=site.url, HPG_API_TOKEN=site.key)
    harbor.env["PATH"] += f":{wheel}"
    if harbor("python -c 'import re2, detect_secrets' 2>/dev/null || echo missing"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Harbor's environment lacks the client's dependencies")
    return harbor


def run(model, options=""):
    tasks = "-p example-tasks/shell-basics-1.0"
    return f"harbor run {tasks} {SANDBOX} -a rig:Scripted -m example/{model} --plugin hbench --job-name a {options}"


def entry_in(printed, site):
    return site.get(f"/api/v1/entries/{re.search(r'/entries/([0-9]+)/', printed)[1]}", site.key).json()


def codes(entry):
    return [found["code"] for found in entry["findings"]]


def test_a_plain_run_is_witnessed_and_an_edited_reward_is_not_ranked(harbor, site, tmp_path):
    earlier = set((site.folder / "data").rglob("archives/*"))
    printed = harbor(run("plain", f"--ak api_key={KEY}"))
    forecast = f"can be ranked on Shell Basics (example) (full, 24 tasks): {site.url}/boards/shell-basics/"
    assert printed.index("unpublished run") < printed.index(forecast) < printed.index("is uploaded")
    entry = entry_in(printed, site)
    assert (entry["witnessed"], entry["n_unpublished_runs"], entry["status"], codes(entry)) == (True, 0, "ranked", [])
    harbor(f"! grep -r {site.key} jobs")
    (archive,) = set((site.folder / "data").rglob("archives/*")) - earlier
    assert KEY in (tmp_path / "jobs/a/config.json").read_text() and KEY.encode() not in gzip.decompress(
        archive.read_bytes()
    )

    results = {path: json.loads(path.read_bytes()) for path in tmp_path.glob("jobs/a/*/result.json")}
    path = next(path for path, result in results.items() if not result["verifier_result"]["rewards"]["reward"])
    results[path]["verifier_result"]["rewards"]["reward"] = 1.0
    path.write_text(json.dumps(results[path]))
    edited = entry_in(harbor("hbench-client upload jobs/a", status=3), site)
    assert "receipts-differ" in codes(edited) and not edited["witnessed"]


@pytest.mark.parametrize("dummy", ["ab", "x"])
def test_a_run_whose_dummy_key_harbor_redacts_everywhere_is_ranked_and_witnessed(harbor, site, tmp_path, dummy):
    entry = entry_in(harbor(run(f"key-{dummy}", f"--ae OPENAI_API_KEY={dummy}")), site)
    assert all("[REDACTED]" in path.read_text() for path in tmp_path.glob("jobs/a/*/result.json"))
    assert (entry["status"], entry["n_trials"], codes(entry)) == ("ranked", 24, [])
    assert entry["witnessed"]


def test_trials_that_the_provider_turned_away_are_resumed_as_advised_and_stay_witnessed(harbor, site):
    first = entry_in(harbor(f"RIG_QUOTA=2 {run('quota', '-l 4 -n 1')}"), site)
    assert (first["n_never_reached_model"], first["n_ungraded"], first["witnessed"]) == (2, 2, True)
    advice = re.search("`(harbor jobs resume .*?)`", first["findings"][0]["message"])[1]
    entry = entry_in(harbor(advice.replace("JOB", "a")), site)
    assert (entry["status"], entry["n_ungraded"], entry["witnessed"], codes(entry)) == ("ranked", 0, True, [])


def test_a_killed_run_is_resumed_as_the_draft_that_it_was(harbor, site, tmp_path):
    site.manage("team", "lab", "--add", json.loads(harbor("hbench-client login --json"))["username"])
    options = " --plugin-kwarg ".join(["-n 1", "hbench.draft=true", "pool=2026", "team=lab"])
    running = harbor.start(run("killed", options))
    journal = tmp_path / "jobs/a/hbench-receipts.jsonl"
    try:
        # Just after a trial has started, so that none is between its result and its receipt.
        wait_for(journal.exists)
        while (written := journal.read_bytes()).count(b'"start"') < 4 or b'"start"' not in written.splitlines()[-1]:
            assert running.popen.poll() is None, running.log.read_text()
    finally:
        running.kill()
    killed_at = time.monotonic()
    assert "can be ranked" in harbor("hbench-client check jobs/a")
    entry = entry_in(harbor("harbor jobs resume -p jobs/a --plugin hbench"), site)
    assert (entry["status"], entry["n_trials"]) == ("ranked", 24)
    # On a very slow machine, the receipts that the kill held back are late.
    assert entry["witnessed"] or time.monotonic() - killed_at > 55
    assert (entry["job"]["state"], entry["job"]["pool"], entry["job"]["team"]) == ("draft", "2026", "lab")


def test_a_retried_rate_limit_is_witnessed_and_a_retried_timeout_is_a_reroll(harbor, site):
    troubled = "-l 12 --ak trouble=0.9 --max-retries 1"
    entry = entry_in(harbor(run("small", f"{troubled} --retry-include ApiRateLimitError")), site)
    assert (entry["witnessed"], entry["status"], "retries" in codes(entry)) == (True, "ranked", True)
    printed = harbor("rm -r jobs; " + run("small", f"{troubled} --retry-exclude OSError --plugin-kwarg draft=true"))
    assert "may-reroll" in printed
    assert site.get(f"/api/v1/entries/{entry['id']}").json()["n_unpublished_runs"] == 1
    hidden = entry_in(harbor("rm jobs/a/job.log; hbench-client upload jobs/a", status=3), site)
    assert "rerolled" in codes(hidden) and not hidden["witnessed"]


def test_with_the_site_down_it_warns_once_and_prints_the_command_that_finishes(harbor, prepared_site, tmp_path):
    with prepared_site(tmp_path / "site") as site:
        harbor.env |= {"HBENCH_URL": site.url, "HPG_API_TOKEN": site.key}
        printed = harbor(run("down", "-l 4 --plugin-kwarg 'pool=my pool'"))
        assert printed.count("hbench: warning") == 1
        site.start()
        entry = entry_in(harbor(re.search(r"hbench-client upload .*", printed)[0]), site)
        assert (entry["witnessed"], entry["status"], entry["pool"], codes(entry)) == (False, "ranked", "my pool", [])
        assert site.manage("shell", "-v0", "-c", "print(Receipt.objects.count())").strip() == "8"


def test_the_printed_commands_reach_the_boards_that_print_them(harbor, prepared_site, tmp_path):
    _, commit = git_repository(tmp_path / "example-tasks")
    registry = write_json_registry(tmp_path / "registry.json", [("shell-basics", "1.0", REPOSITORY, commit, TASKS)])
    registry.write_text(registry.read_text().replace('"path": "', '"path": "shell-basics-1.0/'))
    with serve_folder(tmp_path) as address, prepared_site(tmp_path / "site") as site:
        dataset = json.loads(SHELL_BASICS.read_bytes()) | {"rules": {"min_attempts": 2}}
        dataset["releases"][0]["registry"] = f"{address}/registry.json"
        (tmp_path / "catalog.json").write_text(json.dumps(dataset))
        site.manage("catalog", "load", tmp_path / "catalog.json")
        harbor.env |= {"HBENCH_URL": site.start().url, "HPG_API_TOKEN": site.key}

        def reached_by(page):
            command = html.unescape(re.search(r"(harbor run [^<]*)</pre>", page, re.DOTALL)[1])
            assert f"--registry-url {address}" in command
            command = command.replace("AGENT", "rig:Scripted").replace("PROVIDER/MODEL", "example/small")
            entry = entry_in(harbor(f"{command} {SANDBOX}"), site)
            assert (entry["status"], entry["witnessed"]) == ("ranked", True), entry["findings"]
            return entry

        first = reached_by(site.get("/boards/shell-basics--first-5/").text)
        again = reached_by(site.get(f"{first['url']}reproduce/").text)
        signed_in = SIGNED_IN.format(owner=first["job"]["uploader"])
        whole = reached_by(site.manage("shell", "-v0", "-c", signed_in + REMAINING.format(entry=again["id"])))
        drawn = reached_by(site.manage("shell", "-v0", "-c", signed_in + DRAW))
        slugs = [each["board"]["slug"].removeprefix("shell-basics") for each in (first, again, whole, drawn)]
        assert slugs == ["--first-5", "--first-5", "", "--quick"]


SIGNED_IN = """
from django.test import Client
client = Client(headers=dict(Host="localhost"))
client.force_login(User.objects.get(username="{owner}"))
"""
REMAINING = 'print(client.post("/entries/{entry}/remaining/", follow=True).text)'
DRAW = """
print(client.post("/datasets/shell-basics/draw/", dict(agent="rig:Scripted", model="example/small"), follow=True).text)
"""

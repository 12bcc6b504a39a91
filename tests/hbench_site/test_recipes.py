"""The commands in the docs, run as they are written."""

import json
import re
import subprocess

import pytest
import yaml

from tests.jobs import ROOT, run_of
from tests.live import live_site
from tests.programs import program


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    program("curl"), program("jq")
    with live_site(tmp_path_factory.mktemp("site")) as site:
        site.env["HPG_API_TOKEN"] = site.start().token("harbor-user")
        yield site


def recipe(page, start):
    return re.search(rf"```\w+\n({re.escape(start)}.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[1]


def run(site, script, job, folder):
    job.name = "my-job"
    job.write(folder / "jobs")
    script = script.replace("https://leaderboard.example.org", site.url)
    return subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script], cwd=folder, env=site.env, capture_output=True, text=True
    )


def test_tar_piped_to_curl(site, tmp_path):
    done = run(site, recipe("uploading.md", "tar czf - "), run_of("x/a"), tmp_path)
    assert json.loads(done.stdout)["entries"][0]["status"] == "ranked"


def test_which_board(site, tmp_path):
    done = run(site, recipe("before-a-run.md", "curl -F lock"), run_of("x/a"), tmp_path)
    assert json.loads(done.stdout)["entries"][0]["task_set"]["kind"] == "full"


def test_the_ci_step_waits_for_a_slow_answer_and_passes_only_a_ranked_job(site, tmp_path):
    site.stop()
    site.env["HBENCH_UPLOAD_WAIT_SECONDS"] = "0"
    site.start()
    script = yaml.safe_load(recipe("uploading.md", "- name:"))[0]["run"]
    broken = run_of("x/c")
    broken.files["lock.json"] = b"{"
    jobs = {"ranked 1": run_of("x/a"), "unranked": run_of("x/b").remove_trial(0), "(bad-file)": broken}
    for number, (said, job) in enumerate(jobs.items()):
        done = run(site, script, job, tmp_path / str(number))
        assert said in done.stdout and done.returncode == min(number, 1)
    site.stop()
    del site.env["HBENCH_UPLOAD_WAIT_SECONDS"]
    site.start()

"""The real `harbor view` on a job that was downloaded from the site."""

import os
import subprocess

import requests

from tests.boards.views.test_secrets import PASSWORD, leaky_job
from tests.programs import NO_HUB, Process, free_port, program, wait_for


def test_it_lists_the_job_its_trials_and_a_trajectory(owner, visitor, tmp_path):
    harbor, job = program(os.environ.get("HARBOR", "harbor")), leaky_job()
    job.result(0)["exception_info"] |= {"exception_traceback": "", "occurred_at": "2026-03-01T10:00:00Z"}
    job.set_everywhere("agent.env.PIN_SECRET", "73916428").set_everywhere("agent.kwargs.seed", 73916428)
    (tmp_path / "job.zip").write_bytes(visitor.get(f"{owner.entry(job).job.get_absolute_url()}download.zip").getvalue())
    subprocess.run([program("unzip"), "-q", "job.zip", "-d", "jobs"], cwd=tmp_path, check=True)
    env = {"HOME": str(tmp_path), **NO_HUB}
    command = [harbor, "view", "jobs", "--host", "127.0.0.1", "--port", port := free_port()]
    viewer = Process(command, tmp_path / "viewer.log", cwd=tmp_path, env=env)

    def get(path):
        return requests.get(f"http://127.0.0.1:{port}/api/jobs{path}", timeout=60).json()

    try:
        [listed] = wait_for(lambda: get(""))["items"]
        trials = get(f"/{listed['name']}/trials")["items"]
        assert sorted((trial["name"], trial["reward"]) for trial in trials) == list(
            zip(job.trials, [0, 1], strict=True)
        )
        last = get(f"/{listed['name']}/trials/{job.trials[0]}/trajectory")["steps"][-1]
        assert last["message"] == "[REDACTED] [REDACTED]" and PASSWORD not in str(last)
    finally:
        viewer.kill()

"""Processes that share only PostgreSQL, Redis and a bucket; backups of them and of a lone server."""

import subprocess

import pytest

from tests.jobs import TASKS, run_of
from tests.live import MANAGE, LiveSite, live_site
from tests.programs import program, wait_for
from tests.servers import S3

# A backup may hold an audit that was running, which waits for its lease to end.
SHORT_LEASE = {"HBENCH_TASK_LEASE_SECONDS": "4"}


@pytest.fixture
def s3():
    with S3() as server:
        yield server


def readable(site, job):
    """All that a reader gets of a job, without the site's address."""
    url = f"/api/v1/jobs/{job.summary['id']}"
    wait_for(lambda: site.get(url).json()["entries"][0]["audit"])
    [entry] = site.get(url).json()["entries"]
    trials = site.get(f"/api/v1/entries/{entry['id']}/trials")
    trial = trials.json()["results"][-1]["url"]
    assert "Trajectory" in site.get(trial).text
    pages = [site.get(f"/api/v1/entries/{entry['id']}"), trials, site.get(f"{trial}files/agent/trajectory.json")]
    pages.append(site.get(f"/api/v1/entries/{entry['id']}/search?q=answer.txt"))
    assert pages[-1].json()["results"]
    pages.append(site.get(f"/jobs/{job.summary['id']}/download.zip"))
    return [page.raise_for_status() or page.text.replace(site.url, "") for page in pages]


def test_processes_with_folders_of_their_own_share_a_bucket(new_site, postgres, redis, s3, tmp_path):
    first = new_site(DATABASE_URL=postgres.url, CELERY_BROKER_URL=redis.url, **s3.settings).start()
    shared = {name: first.env[name] for name in ("DATABASE_URL", "CELERY_BROKER_URL", *s3.settings)}
    second, worker = (LiveSite(tmp_path / name, **shared) for name in ("second", "worker"))
    first.helpers += [second.start().server, worker.worker()]
    job = run_of("x/a")
    assert first.upload(first.key, job).status_code == 201
    assert readable(second, job) == readable(first, job)
    assert (len(s3.names()), first.files(), second.files(), worker.files()) == (2, [], [], [])
    assert second.get("/readyz").status_code == 200
    assert "Rebuilt 1 job" in second.manage("rebuild")

    second.manage("backup", tmp_path / "backup")
    before = readable(first, job)
    assert first.send("DELETE", f"/api/v1/jobs/{job.summary['id']}", first.key).status_code == 204
    assert s3.names() == []
    with live_site(tmp_path / "restored", DATABASE_URL=postgres.url, **SHORT_LEASE, **s3.settings) as restored:
        restored.manage("restore", tmp_path / "backup")
        assert readable(restored.start(), job) == before

    s3.kill()
    refused = first.upload(first.key, run_of("x/b"))
    assert (refused.status_code, "file storage" in refused.json()["detail"]) == (503, True)
    assert (first.get("/boards/shell-basics/").status_code, first.get("/readyz").status_code) == (200, 503)


def test_a_running_site_is_backed_up_and_restored_elsewhere(new_site, tmp_path):
    site, backup, job, deleted = new_site().start(), tmp_path / "backup", run_of("x/a"), run_of("x/b")
    if site.env["DATABASE_URL"]:
        program("pg_dump")
    site.upload(site.key, deleted)
    site.manage("backup", backup)
    site.send("DELETE", f"/api/v1/jobs/{deleted.summary['id']}", site.key)
    site.upload(site.key, job)
    assert "2 files" in site.manage("backup", backup) and len(list(backup.glob("files/*/*"))) == 2
    refused = subprocess.run([*MANAGE, "restore", backup], env=site.env, capture_output=True, text=True)
    assert "already has accounts" in refused.stderr

    with live_site(tmp_path / "restored", **SHORT_LEASE) as restored:
        restored.manage("setup")
        mistaken = subprocess.run([*MANAGE, "backup", backup], env=restored.env, capture_output=True, text=True)
        assert "backup of another site" in mistaken.stderr
        restored.manage("restore", backup)
        assert readable(restored.start(), job) == readable(site, job)
        assert [restored.upload(site.key, each).status_code for each in (job, deleted)] == [200, 201]

    next(site.folder.glob("data/jobs/archives/*")).unlink()
    damaged = subprocess.run([*MANAGE, "backup", backup], env=site.env, capture_output=True, text=True)
    assert "storage lacks archives/" in damaged.stderr and len(list(backup.glob("files/*/*"))) == 2


# Runs `backup`, and lands a revision at the worst moments: just before the first dump, and just after it.
REVISED_MEANWHILE = """
import pathlib, requests
from hbench_site import backups
dump, archives = backups._dump, sorted(pathlib.Path({folder!r}).glob("*.tgz"))
def upload():
    if archives:
        headers = {{"Authorization": "Bearer {key}"}}
        assert requests.post("{url}/api/v1/uploads", archives.pop(0).read_bytes(), headers=headers).status_code == 201
def busy_dump(path):
    upload()
    names = dump(path)
    upload()
    return names
backups._dump = busy_dump
backups.back_up(pathlib.Path({folder!r}, "backup"))
"""


def test_a_backup_that_revisions_land_in_restores_whole(new_site, tmp_path):
    site, job = new_site().start(), run_of("x/a")
    if site.env["DATABASE_URL"]:
        program("pg_dump")
    site.upload(site.key, job)
    for n, task in enumerate(TASKS[:2]):
        (tmp_path / f"{n}.tgz").write_bytes(job.set_rewards(lambda each, task=task: int(each > task)).tar())
    script = REVISED_MEANWHILE.format(folder=str(tmp_path), key=site.key, url=site.url)
    site.manage("shell", "-c", script)
    with live_site(tmp_path / "restored", **SHORT_LEASE) as restored:
        restored.manage("restore", tmp_path / "backup")
        assert readable(restored.start(), job) == readable(site, job)

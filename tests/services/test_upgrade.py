"""A data folder that an earlier release wrote, opened by this one."""

import sqlite3
import tarfile
from contextlib import closing

import pytest

from tests.jobs import ROOT
from tests.live import live_site

CLONE = "/boards/my-clone-local--unreviewed-f5a96b83882b6c259c941843/"


@pytest.fixture
def site(tmp_path):
    with tarfile.open(ROOT / "tests/data/released/3c0f9da/data.tar.gz") as tar:
        tar.extractall(tmp_path, filter="data")
    with live_site(tmp_path, DATABASE_URL="") as site:
        yield site


def test_setup_places_stored_jobs_by_todays_rules_once(site):
    assert "Reading 15 stored jobs again" in site.manage("setup")
    assert "stored job" not in site.manage("setup")
    site.start()
    clone = site.get("/api/v1/entries/17").json()
    assert (clone["board"]["slug"], clone["status"], clone["score"]) == ("shell-basics", "ranked", 0.625)
    assert site.get(CLONE).url == f"{site.url}/boards/shell-basics/"
    assert site.get("/api/v1/boards/terminal-bench-2-1").json()["featured"]
    assert not site.get("/api/v1/boards/terminal-bench-2-hub").json()["featured"]
    assert "hbench removes" in site.get("/api/v1/datasets/livecodebench-v6").json()["known_issues"]
    assert site.get("/api/v1/datasets/shell-basics").json()["reward_range"] == [0, 1]
    assert site.upload((site.folder / "token").read_text(), "full-large").json()["duplicate"]


def test_without_its_archives_a_job_is_still_placed_and_its_rewards_are_asked_about(site):
    for archive in site.folder.glob("data/jobs/archives/*"):
        archive.unlink()
    with closing(sqlite3.connect(site.folder / "data/site.sqlite3")) as database, database:
        database.execute("UPDATE boards_trial SET reward = 100 WHERE entry_id = 17 AND reward = 1")
    assert "Shell Basics (example) have rewards outside 0 to 1" in site.manage("setup")
    site.start()
    clone = site.get("/api/v1/entries/17").json()
    assert (clone["board"]["slug"], clone["status"]) == ("shell-basics", "ranked")
    assert site.get("/api/v1/datasets/shell-basics").json()["reward_range"] is None

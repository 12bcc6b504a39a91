"""Every upload that got a 2xx response ends on its board exactly once."""

import resource
import socket
from contextlib import contextmanager, suppress

import psycopg
import pytest
import requests

from benchmarks.jobs import archive
from tests.audits import cheat
from tests.jobs import run_of
from tests.programs import limited, wait_for


def ends_once(site, *responses):
    assert [response.status_code for response in responses] == [202] * len(responses)
    for response in responses:
        assert site.outcome(site.key, response).status_code == 201
    entries = site.ranking()
    assert [entry["n_runs"] for entry in entries] == [1] * len(responses)
    for entry in entries:
        assert len(site.get(f"/api/v1/entries/{entry['id']}/trials").json()["results"]) == 24
        assert site.get(f"{entry['job']['url']}files/config.json").ok


@contextmanager
def half_saved(site, job):
    """Holds the worker after it has written the job and its entry, and before it writes the trials."""
    connection = psycopg.connect(site.env["DATABASE_URL"])
    connection.execute("LOCK TABLE boards_entrydetail IN EXCLUSIVE MODE")
    response = site.upload(site.key, job)
    wait_for(lambda: connection.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchone())
    assert (site.ranking(), site.get(f"/api/v1/jobs/{job.summary['id']}", site.key).status_code) == ([], 404)
    yield response
    with suppress(psycopg.Error):
        connection.close()


def test_a_worker_is_killed_while_it_saves(cluster):
    worker = cluster.worker()
    with half_saved(cluster, run_of("x/a")) as response:
        worker.kill()
    assert cluster.ranking() == []
    cluster.worker()
    ends_once(cluster, response)


def test_a_worker_is_killed_while_it_audits(cluster):
    worker = cluster.worker()
    with psycopg.connect(cluster.env["DATABASE_URL"]) as connection:
        # A revision or an upload writes no signals, so only the audit waits here.
        connection.execute(
            "CREATE FUNCTION stall() RETURNS trigger AS 'BEGIN PERFORM pg_advisory_xact_lock(7); RETURN NEW; END' "
            "LANGUAGE plpgsql; "
            "CREATE TRIGGER stall BEFORE UPDATE OF signals ON boards_trial FOR EACH ROW EXECUTE FUNCTION stall(); "
            "SELECT pg_advisory_lock(7)"
        )
        connection.commit()
        cluster.outcome(cluster.key, cluster.upload(cluster.key, cheat()))
        wait_for(lambda: connection.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchone())
        worker.kill()
    assert cluster.ranking()[0]["audit"] is None
    cluster.worker()
    wait_for(lambda: cluster.ranking()[0]["audit"])
    assert cluster.ranking()[0]["audit"]["n_passes_flagged"] == 2


def test_postgresql_crashes_while_a_worker_saves(cluster, postgres):
    cluster.worker()
    with half_saved(cluster, run_of("x/a")) as response:
        postgres.kill()
    for during in (cluster.upload(cluster.key, run_of("x/b")), cluster.get("/"), cluster.get("/healthz")):
        assert during.status_code == 503
    assert "database does not answer" in cluster.get("/api/v1/boards").json()["detail"]
    postgres.start()
    ends_once(cluster, response)


def test_redis_loses_its_queue(cluster, redis):
    queued = cluster.upload(cluster.key, run_of("x/a"))
    redis.kill()
    unqueued = cluster.upload(cluster.key, run_of("x/b"))
    assert (cluster.get("/healthz").status_code, cluster.get("/readyz").json()["broker"]) == (200, "failing")
    redis.start()
    cluster.worker()
    ends_once(cluster, queued, unqueued)
    redis.kill(), redis.start()
    ends_once(cluster, queued, unqueued, cluster.upload(cluster.key, run_of("x/c")))


def test_the_server_is_killed_while_it_reads(new_site):
    site = new_site(HBENCH_UPLOAD_WAIT_SECONDS="0").start()
    response = site.upload(site.key, archive("killed", 3000, 1, 10))
    wait_for(lambda: site.get(response.json()["status_url"], site.key).json()["state"] == "processing")
    site.stop()
    [entry] = site.start().outcome(site.key, response).json()["entries"]
    assert [(row["n_trials"], row["n_runs"]) for row in site.ranking(entry["board"]["slug"])] == [(3000, 1)]


@pytest.mark.parametrize("with_worker", [False, True])
def test_a_job_that_always_crashes_its_process_fails_and_blocks_nothing(new_site, redis, with_worker):
    site = new_site(
        DJANGO_SETTINGS_MODULE="tests.services.poisoned",
        CELERY_BROKER_URL=redis.url if with_worker else "",
        HBENCH_UPLOAD_WAIT_SECONDS="0",
    ).start()
    if with_worker:
        site.worker(), site.celery("beat")
    poison = run_of("x/poison")
    poison.name = "poison"
    doomed = site.upload(site.key, poison)
    ends_once(site, site.upload(site.key, run_of("x/a")))
    failed = site.outcome(site.key, doomed).json()
    assert (failed["code"], "worker stopped 3 times" in failed["detail"]) == ("failed", True)
    site.env["DJANGO_SETTINGS_MODULE"] = "hbench_site.settings"
    assert "accepted" in site.manage("rebuild", "--failed")


def test_a_full_disk_refuses_what_cannot_be_stored_and_puts_off_what_cannot_be_read(new_site):
    """A limit on the size of files stands in for the disk. A pack is larger than its archive."""
    site, fitting = new_site(), archive("fits", 89, 5)
    site.start(**limited(resource.RLIMIT_FSIZE, len(fitting) + 1000))
    for body in ({"data": fitting + bytes(50_000)}, {"files": {"file": fitting + bytes(50_000)}}):
        refused = requests.post(f"{site.url}/api/v1/uploads", headers={"Authorization": f"Bearer {site.key}"}, **body)
        assert (refused.status_code, refused.json()["code"], site.files()) == (507, "no-space", [])
    delayed = site.upload(site.key, fitting)
    assert (delayed.status_code, "disk is full" in delayed.json()["detail"], site.files()) == (202, True, ["archives"])
    site.stop()
    assert site.start().outcome(site.key, delayed).status_code == 201


@pytest.fixture(scope="module")
def site(prepared_site, tmp_path_factory):
    with prepared_site(tmp_path_factory.mktemp("site")) as site:
        yield site.start()


@pytest.mark.parametrize("kind", ["application/gzip", "multipart/form-data; boundary=b"])
def test_a_broken_connection_leaves_no_file(site, kind):
    head = (
        f"POST /api/v1/uploads HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {site.key}\r\nContent-Type: {kind}"
    )
    part = '--b\r\nContent-Disposition: form-data; name="file"; filename="job"\r\n\r\n'
    with socket.create_connection(("127.0.0.1", site.port)) as connection:
        connection.sendall(f"{head}\r\nContent-Length: 9000000\r\n\r\n{part}".encode() + bytes(3_000_000))
        connection.shutdown(socket.SHUT_WR)
        response = connection.makefile("rb").read()
    assert b" 422 " in response and b"bad-archive" in response
    assert wait_for(lambda: site.files() == [])

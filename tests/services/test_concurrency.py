import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.jobs import SHELL_BASICS, JobFiles, run_of
from tests.programs import wait_for


@pytest.fixture(params=["server alone", "workers"])
def site(request, new_site):
    if request.param == "server alone":
        return new_site(HBENCH_TASK_LEASE_SECONDS="60").start("--workers", "2")
    cluster = request.getfixturevalue("cluster")
    cluster.worker(), cluster.worker()
    return cluster


def at_once(site, jobs, meanwhile=lambda: None):
    archives = [job.tar() for job in jobs]
    with ThreadPoolExecutor(len(jobs)) as pool:
        responses = pool.map(lambda archive: site.outcome(site.key, site.upload(site.key, archive)), archives)
        meanwhile()
        return list(responses)


def test_simultaneous_uploads_make_one_job_and_one_board_and_follow_the_catalog(site):
    responses = at_once(site, [run_of("x/a")] * 20)
    assert Counter(response.status_code for response in responses) == {201: 1, 200: 19}
    assert [entry["n_runs"] for entry in site.ranking()] == [1]
    assert wait_for(lambda: site.files() == ["archives", "packs"])

    responses = at_once(site, [JobFiles.load("contest-v2").renew().set_model(f"x/{i}") for i in range(20)])
    [slug] = {response.json()["entries"][0]["board"]["slug"] for response in responses}
    assert [(board["slug"], board["n_ranked"]) for board in site.get("/api/v1/boards?q=contest").json()["results"]] == [
        (slug, 20)
    ]

    catalog = json.loads(SHELL_BASICS.read_bytes()) | {"slug": "later"}
    catalog["releases"] = [catalog["releases"][0] | {"version": "9"}]
    (path := site.folder / "later.json").write_text(json.dumps(catalog))
    jobs = [run_of(f"x/{i}") for i in range(40)]
    for job in jobs:
        job.config["datasets"][0]["version"] = "9"
    at_once(site, jobs, lambda: site.manage("catalog", "load", path))
    assert [(entry["rank"], entry["findings"]) for entry in site.ranking("later")] == [(1, [])] * 40


def test_an_hourly_limit_holds_for_simultaneous_requests(new_site):
    site = new_site(HBENCH_UPLOADS_PER_HOUR="5").start("--workers", "2")
    with ThreadPoolExecutor(20) as pool:
        responses = pool.map(lambda _: site.upload(site.key, b"no archive").status_code, range(40))
    assert Counter(responses) == {422: 5, 429: 35}

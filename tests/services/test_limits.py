"""The default limits, with each of the server's processes held to 1 GB."""

import http.client
import json
import resource

import pytest

from tests.jobs import run_of
from tests.programs import limited
from tests.services.oversized import LIMITS, OVERSIZED


@pytest.fixture(scope="module")
def site(prepared_site, tmp_path_factory):
    with prepared_site(tmp_path_factory.mktemp("site")) as site:
        yield site.start(**limited(resource.RLIMIT_AS, 10**9))


@pytest.mark.parametrize("limit", OVERSIZED)
def test_a_job_past_a_limit_is_refused(site, limit):
    response = site.outcome(site.key, site.upload(site.key, OVERSIZED[limit]()))
    assert (response.status_code, response.json()["code"]) == (413, "too-large")
    assert site.upload(site.key, run_of(f"x/{limit}")).status_code == 201


def test_an_archive_past_the_limit_is_refused_before_it_is_sent(site):
    connection = http.client.HTTPConnection("127.0.0.1", site.port)
    headers = {"Authorization": f"Bearer {site.key}", "Content-Length": LIMITS.packed_bytes + 1}
    connection.request("POST", "/api/v1/uploads", headers=headers)
    assert connection.getresponse().status == 413


def test_json_that_swells_past_the_memory_fails_with_a_reason(site):
    job = run_of("x/a")
    job.files["result.json"] = b"[" + b"[]," * 30_000_000 + b"0]"
    assert "more memory" in site.outcome(site.key, site.upload(site.key, job)).json()["detail"]


def test_a_client_that_listens_only_after_sending_hears_why_it_is_refused(site):
    """Unlike requests, http.client gives up on a broken pipe, as hbench does."""
    connection = http.client.HTTPConnection("127.0.0.1", site.port)
    connection.request("POST", "/api/v1/uploads", bytes(50_000_000), {"Authorization": "Bearer hbs_wrong"})
    response = connection.getresponse()
    assert (response.status, json.load(response)["detail"]) == (401, "Invalid token.")

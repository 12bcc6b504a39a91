import json
import subprocess

import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families

from tests.jobs import run_of
from tests.live import MANAGE, LiveSite, live_site
from tests.programs import free_port, wait_for

PUBLIC = {"HBENCH_SITE_URL": "https://board.example.org"}


def test_check_deploy_is_clean_behind_a_proxy(tmp_path):
    printed = LiveSite(tmp_path, **PUBLIC).manage("check", "--deploy", "--fail-level", "DEBUG")
    assert printed == "System check identified no issues (0 silenced).\n"


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"DATABASE_URL": "mysql://me:hunter2@127.0.0.1/x"}, "DATABASE_URL must start with postgres://"),
        ({"DATABASE_URL": "postgres://me:hunter2/x@127.0.0.1/x"}, "Percent-encode"),
        ({"HBENCH_SITE_URL": "https://example.org/board"}, "HBENCH_SITE_URL must be a scheme and a host"),
        ({"HBENCH_MAX_TRIALS": "many"}, "HBENCH_MAX_TRIALS must be a whole number"),
        ({"HBENCH_SIGN_UP": "maybe"}, "HBENCH_SIGN_UP must be true or false"),
        ({"HBENCH_LOG_FORMAT": "xml"}, "must be text or json"),
        ({"HBENCH_SITE_NAME": "x" * 101}, "HBENCH_SITE_NAME must have at most 100 characters"),
        ({"HBENCH_S3_BUCKET": "jobs"}, "HBENCH_SECRET_KEY must be set, since HBENCH_S3_BUCKET is"),
        ({"HBENCH_GITHUB_CLIENT_ID": "id"}, "HBENCH_GITHUB_CLIENT_SECRET must be set"),
        ({"HBENCH_DATA_DIR": __file__}, "HBENCH_DATA_DIR must be a folder"),
    ],
)
def test_a_bad_setting_stops_the_start(tmp_path, settings, said):
    done = subprocess.run([*MANAGE, "serve"], env=LiveSite(tmp_path, **settings).env, capture_output=True, text=True)
    assert done.returncode == 1 and said in done.stderr
    assert "Traceback" not in done.stderr and "hunter2" not in done.stderr


def test_a_database_that_is_down_stops_the_start(tmp_path):
    site = LiveSite(tmp_path, DATABASE_URL=f"postgres://me@127.0.0.1:{free_port()}/x")
    done = subprocess.run([*MANAGE, "serve", "--port", str(site.port)], env=site.env, capture_output=True, text=True)
    assert done.stderr.startswith("The database cannot be used")


def test_a_first_run_needs_no_setup_and_only_it_brings_the_password_and_the_example(tmp_path):
    with live_site(tmp_path) as site:
        first = site.start("--demo").get("/api/v1/boards/shell-basics").json()
        assert (first["featured"], first["n_ranked"], site.log.count("with the password")) == (True, 5, 1)
        site.stop()
        assert site.start("--demo").get("/api/v1/boards/shell-basics").json() == first
        assert site.log.count("with the password") == 1


@pytest.fixture(scope="module")
def site(prepared_site, tmp_path_factory):
    settings = PUBLIC | {"HBENCH_LOG_FORMAT": "json", "HBENCH_METRICS_TOKEN": "scraper"}
    with prepared_site(tmp_path_factory.mktemp("site"), **settings) as site:
        site.start("--workers", "2").upload(site.key, run_of("x/a"))
        yield site


def test_behind_the_proxy_pages_are_https_only(site):
    def get(path, **headers):
        return requests.get(site.url + path, headers={"Host": "board.example.org", **headers}, allow_redirects=False)

    forwarded = {"X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.1"}
    assert get("/").headers["Location"] == "https://board.example.org/"
    assert [get(path).status_code for path in ("/api/v1/boards", "/healthz", "/readyz")] == [200] * 3
    page = get("/accounts/login/", **forwarded)
    assert "Secure" in page.headers["Set-Cookie"] and "max-age" in page.headers["Strict-Transport-Security"]
    assert get("/api/v1/boards", **forwarded).json()["results"][0]["url"].startswith("https://board.example.org/")


def test_logs_are_json_and_hold_no_key(site):
    requests.get(f"{site.url}/accounts/confirm-email/secret-key/", headers={"X-Forwarded-Proto": "https"})
    wait_for(lambda: '"account_confirm_email"' in site.log and '"accepted"' in site.log)
    lines = [json.loads(line) for line in site.log.splitlines() if line.startswith("{")]
    assert {(line["method"], line["status"]) for line in lines if line.get("route") == "api:uploads"} == {("POST", 201)}
    assert [line["state"] for line in lines if line["message"] == "upload"] == ["accepted"]
    assert "secret-key" not in site.log and "hbs_" not in site.log


def test_metrics_add_up_over_processes_and_need_their_token(site):
    for _ in range(30):
        site.get("/api/v1/datasets/none")
    assert site.get("/metrics").status_code == 401
    families = text_string_to_metric_families(site.get("/metrics", "scraper").text)
    values = {(sample.name, *sample.labels.values()): sample.value for family in families for sample in family.samples}
    assert values["hbench_request_seconds_count", "api:dataset", "404"] == 30
    assert (values["hbench_uploads", "accepted"], values["hbench_entries",]) == (1, 1)


@pytest.mark.parametrize("path", ["/", "/boards/shell-basics/", "/api/v1/boards/shell-basics/entries"])
def test_a_cdn_may_keep_a_visitors_page_until_an_upload_changes_it(owner, visitor, path):
    owner.upload(run_of("x/a"))
    page = visitor.get(path)
    assert (page["Cache-Control"], list(page.cookies)) == ("public, no-cache", [])
    assert {"Cookie", "Authorization"} <= set(page["Vary"].split(", "))
    assert visitor.get(path, headers={"If-None-Match": page["ETag"]}).status_code == 304
    owner.upload(run_of("x/b"))
    assert "x/b" in visitor.get(path, headers={"If-None-Match": page["ETag"]}).text
    for client in (owner.browser, owner.api):
        assert client.get(path)["Cache-Control"] == "private, no-cache"

"""`hbench-client` against a real site."""

import json
import shlex
import ssl
import stat
import subprocess
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from click.testing import CliRunner

from hbench_client.cli import main
from hbench_client.printing import command_line
from tests.jobs import TASKS, recorded
from tests.pools import FIRST_HALF, part
from tests.programs import free_port, program
from tests.registries.publishing import serve


@pytest.fixture(scope="module")
def site(prepared_site, tmp_path_factory):
    """Every upload gets a 202 first."""
    with prepared_site(tmp_path_factory.mktemp("site"), HBENCH_UPLOAD_WAIT_SECONDS="0") as site:
        yield site.start()


@pytest.fixture
def client(site, tmp_path):
    def run(*arguments, input=None, **env):
        given = [each.write(tmp_path / each.summary["id"]) if hasattr(each, "files") else each for each in arguments]
        env = {"HBENCH_URL": site.url, "HPG_API_TOKEN": site.key, "XDG_CONFIG_HOME": str(tmp_path), **env}
        return CliRunner().invoke(main, list(map(str, given)), input=input, env=env, catch_exceptions=False)

    return run


def test_the_exit_status_tells_ranked_unranked_and_refused_apart(client):
    slow = part(1, model="x/slow").set_everywhere("timeout_multiplier", 2)
    jobs = [part(1, model="x/a"), slow, recorded("not-a-job")]
    assert [client(command, job).exit_code for command in ("check", "upload") for job in jobs] == [0, 3, 4] * 2
    done = client("upload", "--json", *jobs)
    lines = list(map(json.loads, done.stdout.splitlines()))
    assert (done.exit_code, [each.get("duplicate") for each in lines], lines[2]["code"]) == (
        4,
        [True, True, None],
        "no-job",
    )


def test_the_pooled_entry_decides(client):
    broken = part(1, errors={TASKS[0]: "CancelledError"}, model="x/pooled")
    done = client("upload", "--pool", "a b", broken, part(2, TASKS[:1], model="x/pooled"))
    assert (
        done.exit_code == 0 and "100.0%, the pool a b, ranked on Shell Basics (example) (full, 24 tasks)" in done.stdout
    )


def test_login_saves_a_token_for_its_own_site_alone(client, site, tmp_path):
    unset = {"HBENCH_URL": None, "HPG_API_TOKEN": None}
    assert "HBENCH_URL" in client("upload", part(1), **unset).stderr
    assert client("login", site.url, input="wrong\n", **unset).exit_code == 1
    assert client("login", f"{site.url}/api/v1/uploads", input=f"{site.key}\r\n", **unset).exit_code == 0
    assert stat.S_IMODE((tmp_path / "hbench-client/login.json").stat().st_mode) == 0o600
    assert "is not public" in client("upload", "--draft", part(1, FIRST_HALF), **unset).stdout
    elsewhere = client("upload", part(1), HBENCH_URL=site.url.replace("127.0.0.1", "localhost"), HPG_API_TOKEN=None)
    assert elsewhere.exit_code == 1 and "Create a token" in elsewhere.stderr


def test_a_job_keeps_the_draft_and_pool_that_the_plugin_was_given(client, tmp_path):
    (tmp_path / "hbench-client").mkdir()
    (tmp_path / "hbench-client/login.json").touch()
    jobs = [part(day, model="x/kept") for day in (1, 2)]
    for job in jobs:
        job.files["hbench-run.json"] = {"draft": True, "pool": "kept", "url": "https://another.example.org"}
    answers = [
        json.loads(client("upload", "--json", *given).stdout)["job"] for given in ([jobs[0]], ["--no-draft", jobs[1]])
    ]
    assert [(each["state"], each["pool"]) for each in answers] == [("draft", "kept"), ("public", "kept")]


def test_a_run_of_some_tasks_is_told_how_the_full_runs_did_on_them(client):
    client("upload", part(1, fails=TASKS[:3], model="x/whole"))
    lines = client("upload", part(2, TASKS[:4], model="x/some")).stdout.splitlines()
    assert "trouble=0): 100% on these 4 tasks; the " in lines[1] and "does not predict the full score" in lines[1]
    assert " scores " in lines[2] and "(a selection, 4 tasks)" in "".join(lines)


def test_compare(client):
    good, bad = part(1, model="x/good"), part(1, fails=TASKS[:12], model="x/bad")
    entry = json.loads(client("upload", "--json", good).stdout)["entries"][0]
    assert "upload it first" in client("compare", bad, good).stderr
    client("upload", "--draft", bad)
    statuses = [
        client("compare", *pair, "--fail-if-worse").exit_code for pair in ((bad, entry["url"]), (entry["id"], bad))
    ]
    assert statuses == [3, 0] and client("compare", bad, good).exit_code == 0
    assert json.loads(client("compare", good, bad.summary["id"], "--json").stdout)["pairs"][0]["difference"] == 0.5


def test_it_waits_as_asked_and_sends_the_whole_archive_again(client):
    seen = []

    class Busy(BaseHTTPRequestHandler):
        def do_POST(self):
            seen.append((time.monotonic(), self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response([429, 503, 422][len(seen) - 1])
            self.send_header("Retry-After", "1")
            self.end_headers()
            self.wfile.write(b'{"code": "no-job", "detail": "No.\\u001b[2J"}')

    with serve(Busy) as address:
        done = client("upload", part(1), HBENCH_URL=address)
    assert (done.exit_code, len({body for _, body in seen}), "\x1b" in done.output) == (4, 1, False)
    assert seen[2][0] - seen[0][0] >= 2 and done.stderr.count("pause of 1 s") == 2


def test_a_site_that_is_down(client):
    done = client("login", f"http://127.0.0.1:{free_port()}", "--json")
    assert (done.exit_code, json.loads(done.stdout)["code"]) == (1, "no-response")


def test_it_does_not_wait_for_ever(client, monkeypatch):
    monkeypatch.setattr("hbench_client.cli.FOR_THE_RESULT", 0)
    done = client("upload", part(1, model="x/late"))
    assert done.exit_code == 1 and "not read it yet" in done.stderr


def test_it_trusts_the_certificates_that_harbor_does(client, tmp_path):
    certificate, key = tmp_path / "site.pem", tmp_path / "site.key"
    options = "req -x509 -newkey rsa:2048 -nodes -subj /CN=site -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([program("openssl"), *options.split(), "-out", certificate, "-keyout", key], check=True)

    class Account(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"username": "me"}')

    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate, key)
    with HTTPServer(("127.0.0.1", 0), Account) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        Thread(target=server.serve_forever, daemon=True).start()
        url = f"https://127.0.0.1:{server.server_port}"
        refused, trusted = client("login", url), client("login", url, SSL_CERT_FILE=str(certificate))
        server.shutdown()
    assert (refused.exit_code, "set SSL_CERT_FILE" in refused.stderr, trusted.exit_code) == (1, True, 0)


def test_a_hint_is_quoted_for_the_machines_shell():
    words = ("upload", "C:\\jobs\\a", "C:\\my jobs\\", "--pool=a&b", 'hbench.pool="1.10"')
    assert (
        command_line(*words, for_cmd=True) == r'''upload C:\jobs\a "C:\my jobs\\" "--pool=a&b" "hbench.pool=""1.10"""'''
    )
    assert tuple(shlex.split(command_line(*words, for_cmd=False))) == words


def test_a_floor_and_the_previous_runs_gate_ci(client):
    def gate(job):
        uploaded = client("upload", "--draft", "--fail-under", "75%", job)
        return uploaded, client("compare", job, "--previous", "--fail-if-worse")

    first, noise, worse = (gate(part(day, fails=TASKS[:n], model="x/ci")) for day, n in ((1, 5), (2, 6), (3, 16)))
    assert [[done.exit_code for done in each] for each in (first, noise, worse)] == [[0, 0], [0, 0], [3, 3]]
    assert "No earlier run" in first[1].stdout and f"Broke: {TASKS[5]}\n" in noise[1].stdout
    assert "scores 33.3%, below the floor of 75.0%" in worse[0].stderr
    assert "write 80%" in client("upload", "--fail-under", "80", part(4, model="x/ci")).stderr
    wrong = [("upload", "--fail-under", "nan", part(5)), ("compare", "1"), ("compare", "1", "2", "--previous")]
    assert [client(*each).exit_code for each in wrong] == [2, 2, 2]


def test_list_gives_ones_own_jobs(client, site):
    for day in (1, 2):
        client("upload", *["--draft"] * (day - 1), part(day, model="x/listed"))
    assert [json.loads(line)["name"] for line in client("list", "listed", "--json").stdout.splitlines()] == [
        "day-2",
        "day-1",
    ]
    [job, entry] = client("list", "listed", "--state", "draft").stdout.splitlines()
    assert job.startswith("2026-03-02 day-2 (draft)") and "100.0% scripted with x/listed" in entry
    assert "no job yet" in client("list", HPG_API_TOKEN=site.token("newcomer")).stderr
    assert client("list", HPG_API_TOKEN="wrong").exit_code == 1


def test_a_job_in_a_pool_is_compared_with_the_pools_earlier_jobs(client):
    jobs = [part(day, fails=fails, model="x/nightly") for day, fails in ((1, ()), (2, TASKS))]
    client("upload", "--pool", "nightly", *jobs)
    assert client("compare", jobs[1], "--previous", "--fail-if-worse").exit_code == 3


def test_it_uploads_and_lists_for_a_team_whose_uploads_are_drafts(client, site):
    name = json.loads(client("login", "--json").stdout)["username"]
    site.manage("team", "lab", "--add", name)
    site.manage("shell", "-c", "User.objects.filter(is_team=True).update(drafts_by_default=True)")
    refused = client("upload", "--team", "lag", part(1, model="x/team"))
    assert refused.exit_code == 4 and "Yours: lab." in refused.stderr
    assert "is uploaded for lab, and is not public (a draft)" in client("upload", "--team", "lab", part(1)).stdout
    assert "is uploaded for lab: " in client("upload", "--team", "lab", "--no-draft", part(2)).stdout
    assert len(client("list", "--team", "lab", "--json").stdout.splitlines()) == 2

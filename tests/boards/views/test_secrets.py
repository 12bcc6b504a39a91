import html
import io
import json
import re
import tarfile
import zipfile
from urllib.parse import urljoin

import pytest
from django.core import serializers
from django.core.files.storage import default_storage

from boards.models import Entry, EntryDetail, Job, Revision, Trial
from hbench_client.packing import packed
from tests.conftest import body, codes
from tests.jobs import ROOT, JobFiles, tar_of

KEY = "sk-ant-api03-" + "Zq7" * 13
LEAKS = ROOT / "tests/data/leaks"
PASSWORD = "correct-horse-battery"


def leaky_job():
    job = JobFiles.load().keep_tasks(["busiest-host", "count-bytes"]).set_everywhere("agent.env.DB_PASSWORD", PASSWORD)
    both, trial = f"{KEY} {PASSWORD}", job.trials[0]
    job.set_everywhere("agent.kwargs.note", both).set_model(f"m/{PASSWORD}").set_rewards([0, 1])
    job.config["job_name"] = both
    job.lock["invocation"] = ["harbor", "run", "--ae", f"X={KEY}"]
    job.result(0)["exception_info"] = {"exception_type": PASSWORD, "exception_message": both}
    job.files[f"{trial}/agent/trajectory.json"]["steps"].append(
        {"source": "agent", "message": both, "tool_calls": [{"function_name": PASSWORD, "arguments": {KEY: PASSWORD}}]}
    )
    for path in ("job.log", f"{trial}/verifier/test-stdout.txt", f"{trial}/exception.txt", f"{trial}/{PASSWORD}.txt"):
        job.files[path] = both.encode()
    job.files[f"{trial}/artifacts/core"] = b"\0" + both.encode()
    return job


def unzipped(response):
    """The names and content of its files."""
    archive = zipfile.ZipFile(io.BytesIO(response.getvalue()))
    files = (f"{name} {archive.read(name).decode(errors='replace')}" for name in archive.namelist())
    return " ".join([response["Content-Disposition"], *files])


def unwrapped(text):
    return re.sub(r"(\x1b|\\u001b)\[[0-9;]*[A-Za-z]|[\r\n]|\\[rn]", "", text)


def crawl(client, *starts):
    """Every page and file of jobs and entries that links lead to."""
    waiting, pages = list(starts), {}
    while waiting:
        url = waiting.pop()
        if url not in pages:
            response = client.get(url)
            if response["Content-Type"] == "application/zip":
                pages[url] = unzipped(response)
                continue
            pages[url] = body(response)
            links = (urljoin(url, html.unescape(link)) for link in re.findall(r'(?:href|src)="([^"#]+)', pages[url]))
            waiting += [
                link
                for link in links
                if re.match(r"/(jobs|entries|boards/shell-basics--tasks)", link) and "sort=" not in link
            ]
    return pages


@pytest.fixture(params=["curl", "client"])
def send(request, owner):
    def upload(folder):
        if request.param == "curl":
            files = (path for path in folder.rglob("*") if path.is_file())
            return owner.entry(tar_of((str(path.relative_to(folder.parent)), path.read_bytes()) for path in files))
        with packed(folder, "") as archive:
            return owner.entry(archive.read())

    return upload


@pytest.mark.parametrize(
    "case", json.loads((LEAKS / "cases.json").read_bytes())["cases"], ids=lambda case: case["file"]
)
def test_each_leak_is_hidden_however_the_job_is_sent(send, visitor, tmp_path, case):
    with tarfile.open(LEAKS / case["file"]) as tar:
        tar.extractall(tmp_path, filter="data")
    entry = send(tmp_path / "job")
    pages = crawl(visitor, "/", entry.get_absolute_url(), f"/api/v1/entries/{entry.pk}").values()
    download = unzipped(visitor.get(f"{entry.job.get_absolute_url()}download.zip"))
    for shown in map(unwrapped, (html.unescape(" ".join(pages)), download)):
        assert [text for text in (*case["hidden"], *case["shown"]) if text in shown] == case["shown"]

    def hits(text):
        return visitor.get(f"/api/v1/entries/{entry.pk}/search", {"q": text}).json()["results"]

    assert [text for whole in case["hidden"] for text in (whole[:200], whole[-12:]) if hits(text)] == []
    around = " ".join(hit["excerpt"] for hit in hits("REDACTED"))
    assert [text for text in case["hidden"] if text in around] == []


def test_no_page_file_or_response_shows_a_secret(send, visitor, tmp_path):
    entry = send(leaky_job().write(tmp_path))
    api = [f"jobs/{entry.job.public_id}", f"entries/{entry.pk}", f"entries/{entry.pk}/trials"]
    api += [f"entries/{entry.pk}/failures", f"entries/{entry.pk}/search?q=red"]
    pages = crawl(visitor, "/", entry.get_absolute_url(), *(f"/api/v1/{route}" for route in api))
    assert [url for url, page in pages.items() if PASSWORD in page or "Zq7Zq7" in page] == []
    assert pages[f"{entry.job.get_absolute_url()}files/job.log"] == "[REDACTED] [REDACTED]"
    assert any(url.endswith("trajectory.json?download") for url in pages)
    assert "trajectory.json" in pages[f"{entry.job.get_absolute_url()}download.zip"]


def test_no_row_holds_a_secret(owner):
    owner.entry(leaky_job())
    rows = [row for model in (Job, Revision, Entry, EntryDetail, Trial) for row in model.objects.all()]
    assert not re.search(f"{PASSWORD}|Zq7Zq7", serializers.serialize("json", rows))


def test_the_owner_is_told_to_rotate_it_and_the_entry_stays_ranked(owner):
    [entry] = owner.upload(leaky_job()).json()["entries"]
    [message] = [found["message"] for found in entry["findings"] if found["code"] == "secrets-redacted"]
    assert "DB_PASSWORD" in message and "rotate" in message
    assert entry["status"] == "ranked"


@pytest.mark.parametrize("path", ["job.log", "{trial}/agent/terminal.cast", "{trial}/artifacts/deep/x"])
def test_a_key_is_found_in_any_text_file_even_across_chunks(owner, path):
    job = JobFiles.load()
    job.files[path.format(trial=job.trials[0])] = b" " * (2**20 - 10) + KEY.encode()
    assert "secrets-redacted" in [found["code"] for found in owner.entry(job).findings]


def test_originals_are_for_the_owner_and_maintainers(owner, other, maintainer, visitor):
    archive = leaky_job().tar()
    entry = owner.entry(archive)
    original = f"{entry.job.get_absolute_url()}archive"
    binary = f"{entry.trials.order_by('pk')[0].get_absolute_url()}files/artifacts/core"
    for client in (visitor, other.browser):
        assert (client.get(original).status_code, client.get(binary).status_code) == (403, 403)
    for client in (owner.browser, maintainer.browser):
        assert client.get(original).getvalue() == archive
        assert client.get(binary)["Content-Disposition"].startswith("attachment")


def test_a_secret_changes_neither_the_board_nor_a_check(owner):
    job = JobFiles.load().set_everywhere("timeout_multiplier", 2)
    job.set_everywhere("agent.env", {"A_KEY": "timeout_multiplier", "B_KEY": "shell-basics", "C_KEY": "busiest-host"})
    entry = owner.entry(job)
    assert (entry.board.slug, entry.status) == ("shell-basics", "unranked")


def test_a_revision_keeps_hiding_what_an_earlier_one_named(owner, visitor):
    job = JobFiles.load()
    job.files["job.log"] = PASSWORD.encode()
    job.config["environment"] = {"env": {"DB_PASSWORD": PASSWORD}}
    owner.entry(job)
    del job.config["environment"]
    job.result(0)["agent_result"]["cost_usd"] = 1
    assert body(visitor.get(f"{owner.entry(job).job.get_absolute_url()}files/job.log")) == "[REDACTED]"


def test_a_registrys_credentials_are_hidden_without_a_note(owner, visitor):
    job = JobFiles.load()
    job.config["datasets"][0]["registry_url"] = "https://me:pw@example.org/registry.json?signature=0123"
    entry = owner.entry(job)
    assert entry.findings == []
    served = body(visitor.get(f"{entry.job.get_absolute_url()}files/config.json"))
    assert "https://[REDACTED]@example.org/registry.json?[REDACTED]" in served


def test_a_password_in_a_model_name_is_on_no_page(owner, visitor):
    entry = owner.entry(JobFiles.load().set_model(f"openai/https://me:{PASSWORD}@llm.example/m"))
    pages = crawl(visitor, "/", entry.get_absolute_url(), f"/api/v1/entries/{entry.pk}", "/api/v1/boards")
    assert [url for url, page in pages.items() if PASSWORD in page] == []
    assert "https://[REDACTED]@llm.example/m" in pages["/"]


def test_a_printed_variable_is_hidden_also_where_it_stands_alone(owner, visitor):
    job = JobFiles.load().set_everywhere("agent.env.DB_PASSWORD", "${DB_PASSWORD}")
    job.files["job.log"] = f"Signing in with {PASSWORD}".encode()
    job.files[f"{job.trials[-1]}/agent/out.txt"] = f"DB_PASSWORD={PASSWORD}\n".encode()
    entry = owner.entry(job)
    assert body(visitor.get(f"{entry.job.get_absolute_url()}files/job.log")) == "Signing in with [REDACTED]"
    assert "secrets-redacted" in codes(entry)


def stored_by_older_rules(monkeypatch, owner):
    job = JobFiles.load().set_model(f"openai/https://me:{PASSWORD}@llm.example/m")
    job.files["job.log"] = f"Signing in with {PASSWORD}".encode()
    with monkeypatch.context() as older_rules:
        older_rules.setattr("boards.jobfiles.reader.secrets_named_in", lambda *settings: {})
        older_rules.setattr("redaction.redactor.credential_spans", lambda data: [])
        entry = owner.entry(job)
        owner.change(entry.job, note=f"The password is {PASSWORD}")
    Job.objects.update(rules_version=1)
    return entry


def test_an_upgrade_hides_what_older_rules_missed(manage, monkeypatch, owner, visitor):
    entry = stored_by_older_rules(monkeypatch, owner)
    starts = (entry.get_absolute_url(), f"/api/v1/jobs/{entry.job.public_id}")
    assert PASSWORD in body(visitor.get(starts[0]))
    manage("setup")
    assert [url for url, page in crawl(visitor, "/", *starts).items() if PASSWORD in page] == []
    assert PASSWORD not in serializers.serialize("json", Revision.objects.all())


def test_an_upgrade_hides_it_in_the_model_of_a_job_whose_archive_is_lost(manage, monkeypatch, owner, visitor):
    entry = stored_by_older_rules(monkeypatch, owner)
    default_storage.delete(entry.job.uploads.get().archive_name)
    manage("setup")
    assert [url for url in ("/", entry.board.get_absolute_url()) if PASSWORD in body(visitor.get(url))] == []


SANDBOX = "/home/agent/x /home/user/notes /root/.ssh /home/someonelse/x https://example.org/Users/12/x"


@pytest.mark.parametrize(
    ("field", "told", "printed", "shown"),
    [
        ("trial_uri", "file:///home/someone/jobs/a", "HOME=/home/someone", "HOME=[REDACTED]"),
        ("trial_uri", "file:///nfs/home2/someone/a", "/nfs/home2/someone/.cache", "[REDACTED]/.cache"),
        ("trial_uri", "file:///home/user/bench/a", "/home/user/bench/b", "[REDACTED]/b"),
        ("trial_uri", "file:///data/a", 'File "/home/someone/lib/harbor/a.py"', 'File "[REDACTED]/lib/harbor/a.py"'),
        ("trial_uri", "file:///Users/someone/a", "projects/-Users-someone-a", "projects/[REDACTED]a"),
        ("trial_uri", "file:///C:/Users/Some%20One/a", r"C:\\Users\\Some One\\x", r"C:[REDACTED]\\x"),
        ("trial_uri", "file:///mnt/c/Users/someone/a", "/mnt/c/Users/someone/b", "/mnt/c[REDACTED]/b"),
        ("exception_info", {"exception_message": r"-f C:\Users\SOMEON~1\a"}, r"\Users\SOMEON~1", "[REDACTED]"),
        (
            "exception_info",
            {"exception_traceback": 'File "/home/someone/lib/harbor/job.py"\nFile "/home/someonelse/x.py"'},
            "/home/someone/lib",
            "[REDACTED]/lib",
        ),
    ],
)
def test_the_runners_home_is_hidden_and_a_sandboxs_is_not(owner, visitor, field, told, printed, shown):
    job = JobFiles.load().keep_tasks(["count-bytes"]).set_everywhere("agent.env.HOME", "/home/someonelse")
    job.result(0)[field] = told
    job.files["job.log"] = f"{printed} {SANDBOX}".encode()
    entry = owner.entry(job)
    assert body(visitor.get(f"{entry.job.get_absolute_url()}files/job.log")) == f"{shown} {SANDBOX}"
    assert "secrets-redacted" not in codes(entry)


def test_an_upgrade_hides_the_runners_home(manage, monkeypatch, owner, visitor):
    with monkeypatch.context() as older_rules:
        older_rules.setattr("boards.jobfiles.private_paths.MOST_HOMES", 0)
        start = owner.entry((LEAKS / "home-folder.tar.gz").read_bytes()).get_absolute_url()
    Job.objects.update(rules_version=6)
    assert "vfhohpgruvzomw" in "".join(crawl(visitor, start).values())
    manage("setup")
    assert "vfhohpgruvzomw" not in "".join(crawl(visitor, start).values())

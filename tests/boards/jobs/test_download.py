"""A job as a zip. tests/boards/views/test_secrets.py tries every leak on it."""

import io
import json
import zipfile

import pytest
from django.core.files.storage import default_storage

from boards.jobfiles.secrets import Secrets
from boards.jobfiles.valid_json import hide_in_json
from boards.models import Entry, Section
from tests.jobs import TASKS, JobFiles
from tests.pools import part

PASSWORD = "correct-horse-battery"


def downloaded(client, job):
    """By its path in the job's folder, each file's content."""
    archive = zipfile.ZipFile(io.BytesIO(client.get(f"{job.get_absolute_url()}download.zip").getvalue()))
    names = archive.namelist()
    assert len({name.partition("/")[0] for name in names}) == 1 and len(set(names)) == len(names)
    return {name.partition("/")[2]: archive.read(name) for name in names}


@pytest.mark.parametrize("is_owner", [False, True])
def test_it_has_every_text_file_as_its_page_serves_it_and_no_binary_one(owner, visitor, is_owner):
    job = part(1, TASKS[:2]).set_everywhere("agent.env.DB_PASSWORD", PASSWORD)
    job.files |= {"empty.txt": b"", "job.log": b"line\n" * 2**18 + PASSWORD.encode()}
    texts = set(job.files)
    job.files |= {"core": b"\0", f"{job.trials[0]}/artifacts/a.png": b"\x89PNG\0"}
    entry = owner.entry(job)
    files = downloaded(owner.browser if is_owner else visitor, entry.job)
    assert (set(files), files["job.log"][-15:]) == (texts, b"line\n[REDACTED]")
    pages = {trial.name: trial.get_absolute_url() for trial in entry.trials.all()} | {"": entry.job.get_absolute_url()}
    for path, content in files.items():
        folder, inner = path.split("/", 1) if "/" in path else ("", path)
        assert content == visitor.get(f"{pages[folder]}files/{inner}").getvalue(), path


def test_names_are_hidden_stay_apart_and_stay_in_the_folder(owner, visitor, tmp_path):
    job = part(1, TASKS[:3]).set_everywhere("agent.env", {"A_KEY": PASSWORD, "B_KEY": PASSWORD[::-1]})
    job.config["job_name"] = f'../../"\r\n{PASSWORD}'
    folders = dict(zip(job.trials, (PASSWORD, PASSWORD[::-1], ".. "), strict=True))
    paths = ((path.partition("/"), content) for path, content in job.files.items())
    job.files = {folders.get(top, top) + slash + rest: content for (top, slash, rest), content in paths}
    job.files |= {f"{PASSWORD}/agent/{name}": b"odd" for name in (PASSWORD, "é" * 300, "a\nb", "... /x")}
    response = visitor.get(f"{owner.entry(job).job.get_absolute_url()}download.zip")
    assert response["Content-Disposition"] == f'attachment; filename="redacted-{job.summary["id"][:8]}.zip"'
    archive = zipfile.ZipFile(io.BytesIO(response.getvalue()))
    assert [name for name in archive.namelist() if "horse" in name or "esroh" in name or "/.." in name] == []
    archive.extractall(tmp_path)
    assert len(list(tmp_path.glob("*/*/result.json"))) == 3
    assert sum(path.is_file() for path in tmp_path.rglob("*")) == len(job.files)


def test_a_secret_that_is_also_a_number_leaves_valid_json(owner, visitor):
    job = part(1, TASKS[:1]).set_everywhere("agent.env.PIN_SECRET", "73916428")
    job.files["notes.json"] = {"pin": 73916428, "said": "It is 73916428.", "other": 5}
    notes = downloaded(visitor, owner.entry(job).job)["notes.json"]
    assert json.loads(notes) == {"pin": None, "said": "It is [REDACTED].", "other": 5}


@pytest.mark.parametrize("length", [8, 13, 30])
def test_json_stays_valid_wherever_a_secret_lies(length):
    data = json.dumps({"first": 'é"a\\b\nü😀', "n": -1.5e-30, "in": {"yes": True}, "last": [12345678901, False, "end"]})
    for secret in (data[start : start + length] for start in range(len(data) - length + 1)):
        hidden = hide_in_json(Secrets([secret]), data.encode()).decode()
        assert isinstance(json.loads(hidden), dict) and secret not in hidden, secret


def test_an_entry_that_is_not_public_is_left_out(owner, visitor):
    hidden = owner.entry(JobFiles.load("full-two-agents"))
    Entry.objects.filter(pk=hidden.pk).update(section=Section.NOT_PUBLIC)
    folders = {path.partition("/")[0] for path in downloaded(visitor, hidden.job) if "/" in path}
    assert folders == set(hidden.job.entries.public().values_list("trials__name", flat=True))


def test_a_lost_pack_is_not_found_and_downloads_are_rate_limited(owner, visitor, settings):
    settings.HOURLY_LIMITS = settings.HOURLY_LIMITS | {"downloads": 1}
    job = owner.entry(part(1, TASKS[:1])).job
    default_storage.delete(job.pack)
    assert [visitor.get(f"{job.get_absolute_url()}download.zip").status_code for _ in range(2)] == [404, 429]

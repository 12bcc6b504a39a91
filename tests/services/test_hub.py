"""The real Harbor reads datasets from a mock of the Hub."""

import json
import os
import tempfile

import pytest
from django.core.management import CommandError, call_command

from boards.models import Entry
from catalog.files import release_hashes
from catalog.models import Dataset, Release
from registries.addresses import HARBOR_HUB
from tests.conftest import codes
from tests.forms import Form
from tests.programs import program
from tests.registries.mock_hub import MOST_ROWS, mock_hub
from tests.registries.publishing import example_tasks, task_folders
from tests.registries.reading import write_task
from tests.services.real_harbor import AGENT, Harbor


@pytest.fixture
def hub(monkeypatch, tmp_path):
    monkeypatch.setenv("HARBOR", program(os.environ.get("HARBOR", "harbor")))
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    with mock_hub() as hub:
        monkeypatch.setenv("HARBOR_SUPABASE_URL", hub.url)
        yield hub
    assert not list(scratch.glob("hbench-registry-*"))


@pytest.fixture
def tasks(tmp_path):
    """The last belongs to another org, and was published under a .gitignore that kept a .pyc."""
    folders = {"org/a": tmp_path / "a", "org/b": tmp_path / "b", "other/c": tmp_path / "c"}
    for folder, split in zip(folders.values(), ("dev", "test", "test"), strict=True):
        write_task(folder, {"task.toml": f'[metadata]\nsplit = "{split}"\nlevel = 1', "instruction.md": folder.name})
    write_task(tmp_path / "c", {"task.toml": '[metadata]\nsplit = "test"', "environment/kept.pyc": "bytes"})
    return folders


def test_a_real_job_of_a_tag_reaches_the_board_that_its_review_imports(hub, manage, maintainer, tmp_path):
    folders = task_folders(example_tasks(tmp_path) / "contest-2.0")[:2]
    for folder in folders:
        (folder / "README.md").write_text("No known dataset has this task.")
    ref = hub.publish("org/contest", {f"org/{folder.name}": folder for folder in folders}, "stable")
    Harbor(tmp_path, HARBOR_SUPABASE_URL=hub.url)(f"harbor run -d org/contest@stable {AGENT} --job-name a")
    n_requests = len(hub.requests)
    manage("ingest", tmp_path / "jobs/a")
    entry = Entry.objects.get()
    form = Form(maintainer.browser.get(f"{entry.board.get_absolute_url()}review/", follow=True))
    assert len(hub.requests) == n_requests
    assert "with 2 tasks. 1 stored entry moved" in form.send({}).text
    assert (codes(entry), entry.board.slug, entry.rank) == ([], "org-contest", 1)
    release = Release.objects.get(name="org/contest")
    assert (release.version, release.registry) == (ref, HARBOR_HUB) and "do not hash" not in release.provenance
    trial = json.loads(next(tmp_path.glob(f"jobs/a/{folders[0].name}*/result.json")).read_text())
    assert release_hashes(release)[folders[0].name]["checksum"] == trial["task_checksum"]


def test_a_moved_tag_is_drift_and_an_outage_changes_nothing(hub, tasks, manage, capsys):
    hub.publish("org/set", tasks, "stable")
    assert "Added org/set@stable" in manage("catalog", "add", "org/set@stable")
    before = manage("catalog", "export", "org-set")
    assert json.loads(before)["subsets"] == {"dev": ["a"], "test": ["b", "other/c"]}
    (tasks["org/b"] / "instruction.md").write_text("Easier.")
    hub.publish("org/set", tasks, "stable")
    for hub.failing, words in (("/", "try again later"), ("/storage", "the download failed")):
        with pytest.raises(SystemExit, match="1"):
            call_command("catalog", "sync", "org-set")
        said = capsys.readouterr().err
        assert "nothing was changed" in said and words in said and "Service Unavailable" in said
    hub.failing = None
    assert "DRIFT: 1 task changed (b)." in manage("catalog", "sync", "org-set")
    assert manage("catalog", "export", "org-set") == before
    manage("catalog", "accept", "org/set@stable")
    assert Release.objects.get(name="org/set").hashes.get(task__name="b").digest[7:] == hub.add_task(tasks["org/b"])


def test_a_task_that_may_not_be_seen_stops_the_import_even_on_the_second_page(hub, tasks, manage):
    hub.publish("org/set", {f"org/t{number}": tasks["org/a"] for number in range(MOST_ROWS + 2)})
    hub.private.add(f"org/t{MOST_ROWS + 1}")
    with pytest.raises(CommandError, match="1 of the dataset's 1,002 tasks cannot be seen"):
        manage("catalog", "add", "org/set")
    assert not Release.objects.filter(name="org/set") and not any("/storage/" in url for url in hub.requests)


def test_files_that_do_not_match_their_digest_are_refused(hub, tasks, manage):
    hub.publish("org/set", tasks)
    hub.archives[hub.add_task(tasks["org/b"])] = hub.archives[hub.add_task(tasks["org/a"])]
    with pytest.raises(CommandError, match="task b: its files have the digest"):
        manage("catalog", "add", "org/set@1", "--from", HARBOR_HUB)
    assert not Release.objects.filter(name="org/set")


def test_a_sync_completes_a_dataset_toml_around_its_curators_edits(hub, tasks, manage, owner, tmp_path):
    hub.publish("org/set", tasks)
    rows = (f'[[tasks]]\nname = "{name}"\ndigest = "sha256:{digest}"\n' for name, digest in hub.versions[0]["tasks"])
    (tmp_path / "dataset.toml").write_text("".join(rows))
    manage("catalog", "add", "org/set", "--from", tmp_path / "dataset.toml")
    Dataset.objects.filter(slug="org-set").update(curator=owner.user)
    dataset = Dataset.objects.get(slug="org-set")
    owner.browser.post("/datasets/org-set/curate/task/?name=a", {"metadata": '{"level": 9}'})
    dataset.subsets.create(name="test", task_names=["b"])
    said = manage("catalog", "sync", "org-set")
    assert "Filled in 3 checksums. Filled in metadata of 3 tasks. Splits added: dev." in said and "DRIFT" not in said
    assert dataset.tasks.get(name="a").metadata == {"level": 9, "split": "dev"}
    assert dict(dataset.subsets.values_list("name", "task_names")) == {"dev": ["a"], "test": ["b"]}

import hashlib
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from catalog.models import Release
from registries.addresses import HARBOR_HUB
from tests.conftest import codes
from tests.jobs import JobFiles

DIGESTS = {lock["task"]["name"]: lock["task"]["digest"] for lock in JobFiles.load("contest-v2").lock["trials"]}
TOML = '[dataset]\nname = "org/contest"\ndescription = "Ten tasks."\n' + "".join(
    f'\n[[tasks]]\nname = "org/{name}"\ndigest = "{digest}"\n' for name, digest in DIGESTS.items()
)
REF = (
    "sha256:"
    + hashlib.sha256(",".join(sorted(d.removeprefix("sha256:") for d in DIGESTS.values())).encode()).hexdigest()
)


@pytest.fixture
def add(manage, tmp_path):
    def run(ref, *arguments, text=TOML):
        (tmp_path / "download").write_bytes(text.encode())
        return manage("catalog", "add", ref, "--from", tmp_path / "download", *arguments)

    return run


@pytest.mark.parametrize(
    ("ref", "version", "text"),
    [("org/contest", REF, TOML), ("org/contest@7", "7", "\ufeff" + TOML.replace("\n", "\r\n"))],
)
def test_a_dataset_toml_is_imported_and_stored_runs_of_its_tasks_move(add, manage, owner, ref, version, text):
    job = JobFiles.load("contest-v2")
    job.config["datasets"] = [{"name": "org/contest", "ref": "latest"}]
    entry = owner.entry(job)
    assert "with 10 tasks. 1 stored entry moved" in add(ref, "--slug", "contest", text=text)
    (release,) = json.loads(manage("catalog", "export", "contest"))["releases"]
    assert (release["name"], release["version"], release["registry"]) == ("org/contest", version, HARBOR_HUB)
    assert release["tasks"] == {name: {"digest": digest} for name, digest in DIGESTS.items()}
    assert (codes(entry), entry.board.slug) == (["checksum-unchecked"], "contest")


def test_another_ref_of_the_same_tasks_is_no_new_dataset(add):
    add("org/contest")
    with pytest.raises(CommandError, match="add it into org-contest"):
        add("org/contest@stable")
    assert "Added org/contest@stable" in add("org/contest@stable", "--into", "org-contest")


def test_without_harbor_what_needs_it_says_how_to_install_it(manage, maintainer, monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("HARBOR", str(tmp_path / "missing"))
    with pytest.raises(CommandError, match=r"uv tool install .* dataset\.toml can be imported without"):
        manage("catalog", "add", "org/contest")
    page = maintainer.browser.post("/admin/catalog/catalogrun/add/", {"ref": "org/contest"}, follow=True)
    assert "uv tool install" in page.text
    with pytest.raises(SystemExit, match="1"):
        manage("catalog", "sync", "aider-polyglot-hub")
    assert "uv tool install" in capsys.readouterr().err


@pytest.mark.parametrize(("ref", "words"), [("contest@1", "Give a source for contest"), ("org/a/b", "no package")])
def test_only_a_packages_name_needs_no_source(manage, maintainer, ref, words):
    with pytest.raises(CommandError, match=words):
        manage("catalog", "add", ref)
    assert words in maintainer.browser.post("/admin/catalog/catalogrun/add/", {"ref": ref}).text


def test_an_attached_dataset_toml_is_still_of_the_hub(maintainer):
    form = {"ref": "org/contest", "file": SimpleUploadedFile("dataset.toml", TOML.encode())}
    maintainer.browser.post("/admin/catalog/catalogrun/add/", form)
    assert Release.objects.get(name="org/contest").is_on_hub


@pytest.mark.parametrize(
    ("text", "arguments", "words"),
    [
        (TOML + "[", [], "dataset.toml: "),
        (TOML.replace("sha256:", ""), [], r"malformed at \$.tasks\[0\].digest"),
        (TOML + f'[[tasks]]\nname = "org/{min(DIGESTS)}"\ndigest = "{REF}"', [], "two tasks are named"),
        ('[dataset]\nname = "org/contest"', [], "'tasks' is a required"),
        (TOML, ["--into", "shell-basics"], "no files to compare"),
    ],
)
def test_a_faulty_one_is_explained(add, text, arguments, words):
    with pytest.raises(CommandError, match=words):
        add("org/contest", *arguments, text=text)

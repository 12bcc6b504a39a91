import json
import re
import shutil

import pytest
from django.core.management import CommandError

from catalog.changes import changing_catalog
from catalog.importing import splits_in
from catalog.models import Dataset, Release
from tests.jobs import SHELL_BASICS
from tests.registries.publishing import docker_registry


def test_an_import_gives_both_runners_hashes_the_metadata_and_the_splits(manage, examples):
    with changing_catalog():
        Dataset.objects.get(slug="shell-basics").delete()
    manage("catalog", "add", "shell-basics@1.0", "--from", examples / "shell-basics-1.0", "--title", "Shell")
    added, wanted = json.loads(manage("catalog", "export", "shell-basics")), json.loads(SHELL_BASICS.read_bytes())
    assert all(len(task.pop("hbench_checksum")) == 64 for task in added["releases"][0]["tasks"].values())
    assert added["releases"][0]["tasks"] == wanted["releases"][0]["tasks"]
    assert (added["title"], added["tasks"], len(added["quick_fixed"])) == ("Shell", wanted["tasks"], 10)
    assert added["subsets"]["test"] == [name for name, task in wanted["tasks"].items() if task["split"] == "test"]


def test_a_path_on_the_server_is_not_shown(manage, examples, visitor):
    manage("catalog", "add", "contest@2.0", "--from", examples / "contest-2.0")
    for path in ("/datasets/contest/", "/api/v1/datasets/contest", "/boards/contest/"):
        page = visitor.get(path)
        assert page.status_code == 200 and str(examples) not in page.text


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["shell-basics@1.0"], "already a release"),
        (["contest@2.0", "--slug", "shell-basics"], "is taken"),
        (["contest@2.0", "--slug", "Bad Slug"], "cannot be a slug"),
        (["contest@2.0", "--into", "nothing"], "No dataset has the slug"),
        (["contest"], "version"),
    ],
)
def test_a_refused_import_changes_nothing(manage, examples, arguments, words):
    with pytest.raises(CommandError, match=words):
        manage("catalog", "add", *arguments, "--from", examples / "contest-2.0")
    assert not Release.objects.filter(name="contest").exists()


def test_another_version_gets_a_slug_of_its_own(manage, examples):
    manage("catalog", "add", "contest@1.0", "--from", examples / "contest-1.0")
    assert "(contest-2-0)" in manage("catalog", "add", "contest@2.0", "--from", examples / "contest-2.0")


def test_into_takes_the_same_tasks_under_another_name(manage, examples):
    manage("catalog", "add", "copy@7", "--from", examples / "shell-basics-1.0", "--into", "shell-basics")
    assert Release.objects.get(name="copy").dataset.slug == "shell-basics"


def test_into_shows_the_files_that_differ(manage, examples):
    manage("catalog", "add", "contest@1.0", "--from", examples / "contest-1.0")
    edited = shutil.copytree(examples / "contest-1.0", examples / "edited")
    (edited / "drop-info/instruction.md").write_text("Do nothing.")
    with pytest.raises(CommandError, match=r"drop-info.*instruction\.md"):
        manage("catalog", "add", "contest@1.1", "--from", edited, "--into", "contest")


def test_into_takes_another_image_only_if_it_is_identical_by_digest(manage, examples, tmp_path):
    def naming(image, version):
        folder = shutil.copytree(examples / "shell-basics-1.0", examples / version)
        for path in folder.glob("*/task.toml"):
            path.write_text(path.read_text().replace("images.example.org/shell-basics:1", image))
        return ["catalog", "add", f"imaged@{version}", "--from", folder]

    with docker_registry(tmp_path) as registry:
        same, other = registry.push_image("base", "1", b"one"), registry.push_image("base", "2", b"two")
        manage(*naming(f"{registry.host}/base:1", "1"))
        manage(*naming(f"{registry.host}/mirror@{same}", "2"), "--into", "imaged")
        with pytest.raises(CommandError, match="image"):
            manage(*naming(f"{registry.host}/mirror@{other}", "3"), "--into", "imaged")
    assert [release.version for release in Release.objects.filter(name="imaged")] == ["1", "2"]


def test_splits_that_are_named_in_another_script_stay_apart():
    splits = splits_in({"a": {"split": "训练"}, "b": {"split": "测试"}, "c": {"split": "Test Set"}})
    assert sorted(splits.values()) == [["a"], ["b"], ["c"]] and splits["test-set"] == ["c"]
    assert all(re.fullmatch(r"split-[0-9a-f]{6}|test-set", name) for name in splits)

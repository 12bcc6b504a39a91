import hashlib
import json
import zipfile
from contextlib import ExitStack
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

from registries.sources import open_source
from registries.tasks import read_task
from tests.registries import publishing
from tests.registries.harbor_cases import CASES, write_cases
from tests.registries.reading import KNOWN, RECORDED, hashes, read, refusal, write_task

HARBOR = json.loads((Path(__file__).parents[1] / "data" / "harbor-hashes.json").read_text())
KINDS = ["folder", "zip", "parquet", "registry file", "file URL", "registry URL", "relative paths", "oci", "layout"]


def publish(kind, tasks, version, tmp_path, stack):
    folders, registry = publishing.task_folders(tasks), tmp_path / "registry.json"
    match kind:
        case "folder":
            return tasks
        case "zip":
            with zipfile.ZipFile(tmp_path / "download.bin", "w", strict_timestamps=False) as archive:
                for path in tasks.rglob("*"):
                    archive.write(path, path.relative_to(tmp_path))
            return tmp_path / "download.bin"
        case "parquet":
            rows = [{"path": f"{task.name}.tar.gz", "task_binary": publishing.packed(task)} for task in folders]
            pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "tasks", row_group_size=10)
            return tmp_path / "tasks"
        case "oci" | "layout":
            remote = kind == "oci"
            store = (
                stack.enter_context(publishing.docker_registry(tmp_path)) if remote else publishing.Layouts(tmp_path)
            )
            store.push_dataset("shell-basics", version, tasks)
            return store.address
        case "relative paths":
            paths = [str(task.relative_to(tmp_path)) for task in folders]
            return publishing.write_json_registry(registry, [("shell-basics", version, None, None, paths)])
    entry = ("shell-basics", version, *publishing.git_repository(tasks), [task.name for task in folders])
    publishing.write_json_registry(registry, [entry])
    if kind == "registry URL":
        return stack.enter_context(publishing.serve_folder(tmp_path)) + "/registry.json"
    return registry.as_uri() if kind == "file URL" else registry


@pytest.mark.parametrize("version", RECORDED)
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_source_gives_the_hashes_that_harbor_recorded(kind, version, tmp_path):
    tasks, steps = publishing.example_tasks(tmp_path) / f"shell-basics-{version}", []
    with ExitStack() as stack:
        source = open_source(str(publish(kind, tasks, version, tmp_path, stack)))
        dataset = open_source(source.address).read("shell-basics", version, lambda *step: steps.append(step))
    assert (dataset.name, dataset.version) == ("shell-basics", version)
    assert hashes(dataset) == RECORDED[version]
    assert {name: task.metadata for name, task in dataset.tasks.items()} == KNOWN["tasks"]
    assert steps == [(done, 24) for done in range(25)]


def test_ignore_rules_links_and_empty_folders_hash_as_in_harbor(tmp_path):
    assert hashes(read(write_cases(tmp_path))) == HARBOR["folder"]


def test_links_in_git_hash_as_the_copies_that_harbor_makes(tmp_path):
    entry = ("demo", "1.0", *publishing.git_repository(write_cases(tmp_path / "tasks")), CASES)
    assert hashes(read(publishing.write_json_registry(tmp_path / "r.json", [entry]))) == HARBOR["git"]
    assert HARBOR["git"]["links"]["digest"] != HARBOR["folder"]["links"]["digest"]


@pytest.mark.parametrize(("target", "reason"), [("../../other", "leads outside"), ("..", "leads in a circle")])
def test_a_link_may_not_leave_the_task_or_loop(tmp_path, target, reason):
    (tmp_path / "other").write_text("not the task's")
    write_task(tmp_path / "one", links={"tests/link": target})
    assert reason in refusal(tmp_path)


def test_metadata_is_made_storable(tmp_path):
    toml = '\ufeff[metadata]\r\nday = 2026-01-02\r\nodd = [nan, -inf, 1.5]\r\n"a\\u0000"={at=10:00:00,b="\\u0000"}\r\n'
    write_task(tmp_path / "one", {"task.toml": toml})
    expected = {"day": "2026-01-02", "odd": ["nan", "-inf", 1.5], "a\ufffd": {"at": "10:00:00", "b": "\ufffd"}}
    assert read(tmp_path).tasks["one"].metadata == expected


@pytest.mark.parametrize("toml", ["[metadata", "metadata = 3", "[environment]\ndocker_image = 3", "a = " + "[" * 5000])
def test_a_bad_task_toml_is_named(tmp_path, toml):
    write_task(tmp_path / "one", {"task.toml": toml})
    assert "task one: task.toml: " in refusal(tmp_path)


def test_hbenchs_checksum_covers_every_file_in_the_order_of_their_parts(tmp_path):
    files = {"data/x": b"1", "data.txt": b"2", "task.toml": b"", "tests/.harborignore": b"y", "tests/y": b"3"}
    for path, content in files.items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_bytes(content)
    (tmp_path / "folder").symlink_to("data")
    (tmp_path / "z").symlink_to("data.txt")
    listing = b"".join(path.encode() + b"\0" + content + b"\0" for path, content in (files | {"z": b"2"}).items())
    assert read_task(tmp_path).hbench_checksum == hashlib.sha256(listing).hexdigest()
    (tmp_path / "tests/y").unlink()
    (tmp_path / "tests/y").symlink_to(__file__)
    assert read_task(tmp_path).hashes.keys() == {"digest", "checksum"}

"""Folders, zips and parquet files."""

import json
import struct
import sys
import tarfile
import zipfile
import zlib

import pyarrow
import pyarrow.parquet
import pytest

from registries import limits
from registries.published import Listing
from registries.sources import open_source
from tests.registries.publishing import packed, write_json_registry
from tests.registries.reading import hashes, read, refusal, tar_of, write_task


def zip_of(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def parquet_of(path, /, **columns):
    pyarrow.parquet.write_table(pyarrow.table(columns), path)
    return path


def test_a_manifest_adds_its_fields_and_task_toml_wins(tmp_path):
    write_task(tmp_path / "all/a", {"task.toml": '[metadata]\nlanguage = "go"'})
    write_task(tmp_path / "all/deeper/b")
    lines = [{"task_id": "a", "split": "test", "language": "c"}, {"path": "deeper/b/", "metadata": {"split": "train"}}]
    (tmp_path / "all/manifest.jsonl").write_text("\ufeff" + "\r\n\r\n".join(map(json.dumps, lines)))
    tasks = read(tmp_path).tasks
    assert (tasks["a"].metadata, tasks["b"].metadata) == ({"split": "test", "language": "go"}, {"split": "train"})


@pytest.mark.parametrize(
    ("line", "reason"),
    [("{", "not JSON"), ("[]", "malformed"), ('{"name": "gone"}', "no task gone"), ('{"x": 1}', "name a task")],
)
def test_a_bad_manifest_line_is_named(tmp_path, line, reason):
    write_task(tmp_path / "a")
    (tmp_path / "manifest.jsonl").write_text('{"name": "a"}\n' + line)
    assert "line 2" in (message := refusal(tmp_path))
    assert reason in message


def test_zips_from_macos_and_windows_read_as_a_clean_one(tmp_path):
    clean = {"set/日志/task.toml": "", "set/日志/tests/test.sh": "true"}
    litter = {"__MACOSX/set/日志/._task.toml": "x", "set/日志/.DS_Store": "x", "set/日志/tests/._test.sh": "x"}
    windows = {zipfile.ZipInfo(name.replace("/", "\\")): content for name, content in clean.items()}
    for member in windows:
        member.create_system = 0
    results = [hashes(read(zip_of(tmp_path / "a", members))) for members in (clean, clean | litter, windows)]
    assert list(results[0]) == ["日志"]
    assert results[0] == results[1] == results[2]


def unmarked_zip(path, encoding, with_unicode_path=False):
    """Its names are in an encoding that it does not state, which zipfile would never write."""
    name = "任务/task.toml"
    written = name.encode(encoding)
    member = zipfile.ZipInfo("x" * len(written))
    if with_unicode_path:
        member.extra = struct.pack("<HHBI", 0x7075, 5 + len(name.encode()), 1, zlib.crc32(written)) + name.encode()
    path.write_bytes(zip_of(path, {member: ""}).read_bytes().replace(b"x" * len(written), written))
    return path


def test_a_zip_that_does_not_state_its_encoding_is_read_only_if_no_guess_is_needed(tmp_path):
    assert list(read(unmarked_zip(tmp_path / "plain", "utf-8")).tasks) == ["任务"]
    assert list(read(unmarked_zip(tmp_path / "both", "gbk", with_unicode_path=True)).tasks) == ["任务"]
    assert "python -m zipfile -c" in refusal(unmarked_zip(tmp_path / "code-page", "gbk"))


def test_a_registry_in_a_zip_chooses_the_tasks(tmp_path):
    entries = [("demo", "1.0", None, None, ["./old/a"]), ("demo", "2.0", None, None, ["new/a", "new/b"])]
    members = {f"top/{task}/task.toml": "" for task in ("old/a", "new/a", "new/b")}
    members["top/registry.json"] = write_json_registry(tmp_path / "r", entries).read_text()
    path = zip_of(tmp_path / "a.zip", members)
    assert list(read(path, "demo", "2.0").tasks) == ["a", "b"]
    assert open_source(str(path)).datasets()[0] == Listing("demo", "1.0", 1, "The demo tasks.")
    assert "name one: 1.0, 2.0" in refusal(path, "demo", "")


def test_a_registry_in_a_zip_cannot_name_folders_outside(tmp_path):
    registry = write_json_registry(tmp_path / "r", [("demo", "1.0", None, None, [str(write_task(tmp_path / "a"))])])
    assert "leads outside" in refusal(zip_of(tmp_path / "a.zip", {"registry.json": registry.read_text()}))


@pytest.mark.parametrize(
    ("members", "reason"),
    [
        ({"../a/task.toml": ""}, "leads outside"),
        ({"x/a/task.toml": "", "y/a/task.toml": ""}, "two tasks are named a"),
        ({"README.md": ""}, "there are no tasks"),
        ({"a/task.toml": "", "a/big": "0" * 3000}, "more than 2 KiB"),
    ],
)
def test_bad_zips_are_refused(tmp_path, monkeypatch, members, reason):
    monkeypatch.setattr(limits, "DATASET_BYTES", 2048)
    assert reason in refusal(zip_of(tmp_path / "a.zip", members))


@pytest.mark.parametrize("content", [b"", b"PK\x03\x04cut", b"PAR1cut", b"\x1f\x8bcut", b"\xff\xfe\x00", b"[" * 10**5])
def test_a_damaged_file_is_named(tmp_path, content):
    (path := tmp_path / "tasks").write_bytes(content)
    assert refusal(path).startswith(f"{path}: ")


@pytest.mark.parametrize(
    ("address", "said"),
    [
        ("", "Name a source"),
        ("/no/such", "no such file"),
        ("ftp://127.0.0.1/a", "a source is a registry's URL"),
        ("oci://", "oci://host"),
        ("oci-layout:", "no such file"),
        ("http://[", "IPv6"),
        ("a\0", "no such file"),
    ],
)
def test_a_bad_address_is_refused(address, said):
    assert said in (message := refusal(address)) and message.endswith(".")


def test_a_parquet_row_may_hold_the_folder_around_the_task(tmp_path):
    task = write_task(tmp_path / "tasks/a")
    path = parquet_of(tmp_path / "t.parquet", path=["x/a.tar.gz"], task_binary=[packed(task.parent)])
    assert hashes(read(path)) == hashes(read(task))
    assert open_source(str(path)).datasets() == [Listing("t", "", 1)]


@pytest.mark.parametrize(
    ("columns", "reason"),
    [
        ({"path": ["a"]}, "lacks the column task_binary"),
        ({"path": ["a"], "task_binary": [None]}, "must hold bytes"),
        ({"path": ["a", "a.tar.gz"], "task_binary": [b"", b""]}, "two tasks are named a"),
        ({"path": ["a"], "task_binary": [b"plain"]}, "task a: Not a gzipped file"),
        ({"path": ["a"], "task_binary": [tar_of(("task.toml", tarfile.REGTYPE, ""))[:-6]]}, "task a: Compressed file"),
        ({"path": ["a"], "task_binary": [tar_of(("a" * 2**21, tarfile.REGTYPE, ""))]}, "header is too large"),
        ({"path": ["a"], "task_binary": [tar_of(("a", tarfile.REGTYPE, ""))]}, "no task.toml"),
    ],
)
def test_bad_parquet_files_are_refused(tmp_path, columns, reason):
    assert reason in refusal(parquet_of(tmp_path / "t.parquet", **columns))


def test_parquet_without_pyarrow_says_what_to_install(tmp_path, monkeypatch):
    path = parquet_of(tmp_path / "t.parquet", path=["a"])
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    assert "hbench-site[parquet]" in refusal(path)

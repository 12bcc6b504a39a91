"""Whatever is done to published tasks, they are refused with a RegistryError or read as they now are."""

import gzip
import io
import json
import tarfile
import tempfile
import zipfile
from pathlib import Path

import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from registries.published import RegistryError
from registries.tasks import read_task
from tests.jobs import JobFiles, tar_of, zip_of
from tests.mutations import damage_bytes, damage_json
from tests.registries.publishing import Layouts
from tests.registries.reading import read

TASK = {
    "task.toml": b'[metadata]\nsplit = "test"\nwhen = 2020-01-01\n[environment]\ndocker_image = "a:1"\n',
    "instruction.md": b"Do it.\n",
    ".gitignore": b"*.log\n![ab].log\n",
    "tests/test.sh": b"true\n",
}
TAR = tar_of(TASK.items(), gzipped=False)


def write(folder, files):
    return JobFiles(files, folder.name).write(folder.parent)


def untar(packed):
    with tarfile.open(fileobj=io.BytesIO(packed)) as tar:
        return {member.name: tar.extractfile(member).read() for member in tar if member.isfile()}


# Each of these publishes the task `one`, passing every part through `damage`. It returns the address, and a function
# that gives each task's files as the source now holds them, read without the site's code.


def in_a_zip(folder, damage):
    files = {f"one/{path}": damage(path, content) for path, content in TASK.items()}
    files["manifest.jsonl"] = damage("manifest.jsonl", b'{"name": "one", "a": 1}\n')
    (path := folder / "tasks.zip").write_bytes(damage("zip", zip_of(files.items())))

    def held():
        with zipfile.ZipFile(path) as bundle:
            return {"one": {name[4:]: bundle.read(name) for name in bundle.namelist() if name.startswith("one/")}}

    return path, held


def in_parquet(folder, damage):
    rows = [{"path": "one.tar.gz", "task_binary": gzip.compress(damage("tar", TAR), mtime=0)}]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path := folder / "tasks.parquet")
    path.write_bytes(damage("parquet", path.read_bytes()))

    def held():
        rows = pyarrow.parquet.ParquetFile(path).read().to_pylist()
        return {Path(row["path"]).name.removesuffix(".tar.gz"): untar(row["task_binary"]) for row in rows}

    return path, held


def in_a_registry(folder, damage):
    write(folder / "one", TASK)
    registry = [{"name": "demo", "version": "1.0", "description": "A demo.", "tasks": [{"name": "one", "path": "one"}]}]
    (path := folder / "registry.json").write_text(json.dumps(damage("registry", registry)))
    return path, lambda: {"one": TASK}


def in_a_layout(folder, damage):
    write(folder / "tasks/one", TASK)
    (layouts := Layouts(folder / "oci")).push_dataset(
        *("demo", "1.0", folder / "tasks"),
        pack=lambda task: damage("layer", gzip.compress(TAR, mtime=0)),
        edit=lambda config: damage("config", config),
    )
    index = folder / "oci/demo/index.json"
    index.write_text(json.dumps(damage("index", json.loads(index.read_text()))))
    return layouts.address, lambda: {"one": TASK}


PARTS = {
    in_a_zip: [*TASK, "manifest.jsonl", "zip"],
    in_parquet: ["tar", "parquet"],
    in_a_registry: ["registry"],
    in_a_layout: ["config", "layer", "index"],
}


def assert_read_as_held(dataset, held, folder):
    expected = {name: read_task(write(folder / "expected/task", files)) for name, files in held.items()}
    assert dataset.tasks and dataset.tasks.keys() == expected.keys()
    for name, task in dataset.tasks.items():
        assert (task.hashes, task.image) == (expected[name].hashes, expected[name].image)
        assert task.metadata.items() >= expected[name].metadata.items()


@pytest.mark.parametrize("publish", PARTS)
def test_whole_sources(publish, tmp_path):
    address, _ = publish(tmp_path, lambda part, content: content)
    assert_read_as_held(read(address), {"one": TASK}, tmp_path)


@pytest.mark.parametrize("publish", PARTS)
@given(data=st.data())
def test_damaged_sources(publish, data):
    chosen = data.draw(st.sampled_from(PARTS[publish]))

    def damage(part, content):
        if part == chosen and isinstance(content, bytes):
            return damage_bytes(data, content)
        if part == chosen:
            damage_json(data, content)
        return content

    with tempfile.TemporaryDirectory() as folder:
        address, held = publish(Path(folder), damage)
        try:
            dataset = read(address)
        except RegistryError as error:
            assert folder in str(error) and str(error).endswith(".")
        else:
            assert_read_as_held(dataset, held(), Path(folder))

"""Whatever is done to published tasks, they are read or refused with a RegistryError."""

import gzip
import json
import tempfile
from pathlib import Path

import pyarrow.parquet
from hypothesis import given
from hypothesis import strategies as st

from registries.published import RegistryError
from tests.jobs import tar_of, zip_of
from tests.mutations import damage_bytes, damage_json
from tests.registries.publishing import Layouts, packed
from tests.registries.reading import read, write_task

TASK = {
    "task.toml": b'[metadata]\nsplit = "test"\nwhen = 2020-01-01\n[environment]\ndocker_image = "a:1"\n',
    "instruction.md": b"Do it.\n",
    ".gitignore": b"*.log\n![ab].log\n",
    "tests/test.sh": b"true\n",
}


def damaged_zip(data, folder):
    files = {f"one/{path}": content for path, content in TASK.items()} | {
        "manifest.jsonl": b'{"name": "one", "a": 1}\n'
    }
    path = data.draw(st.sampled_from([*files, "the zip itself"]))
    packed = zip_of((name, damage_bytes(data, content) if name == path else content) for name, content in files.items())
    (folder / "tasks.zip").write_bytes(packed if path in files else damage_bytes(data, packed))
    return folder / "tasks.zip"


def damaged_parquet(data, folder):
    path, inside = folder / "tasks.parquet", data.draw(st.booleans())
    task = tar_of(TASK.items(), gzipped=False)
    rows = [{"path": "one.tar.gz", "task_binary": gzip.compress(damage_bytes(data, task) if inside else task, mtime=0)}]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)
    path.write_bytes(path.read_bytes() if inside else damage_bytes(data, path.read_bytes()))
    return path


def damaged_registry(data, folder):
    write_task(folder / "one")
    registry = [{"name": "demo", "version": "1.0", "description": "A demo.", "tasks": [{"name": "one", "path": "one"}]}]
    damage_json(data, registry)
    (folder / "registry.json").write_text(json.dumps(registry))
    return folder / "registry.json"


def damaged_layout(data, folder):
    write_task(folder / "tasks/one")
    layouts, part = Layouts(folder / "oci"), data.draw(st.sampled_from(["config", "layer", "index"]))
    layouts.push_dataset(
        *("demo", "1.0", folder / "tasks"),
        pack=lambda task: (
            damage_bytes(data, gzip.compress(tar_of(TASK.items(), gzipped=False), mtime=0))
            if part == "layer"
            else packed(task)
        ),
        edit=lambda config: damage_json(data, config) if part == "config" else None,
    )
    if part == "index":
        damage_json(data, index := json.loads((folder / "oci/demo/index.json").read_text()))
        (folder / "oci/demo/index.json").write_text(json.dumps(index))
    return layouts.address


@given(st.sampled_from([damaged_layout, damaged_zip, damaged_parquet, damaged_registry]), st.data())
def test_damaged_sources(damaged, data):
    with tempfile.TemporaryDirectory() as folder:
        try:
            assert read(damaged(data, Path(folder))).tasks
        except RegistryError as error:
            assert str(error)

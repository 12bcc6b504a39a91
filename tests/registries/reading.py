"""What the tests of every kind of source share."""

import io
import json
import tarfile
from pathlib import Path

import pytest

from registries.published import RegistryError
from registries.sources import open_source
from tests.jobs import SHELL_BASICS

KNOWN = json.loads(Path(SHELL_BASICS).read_text())
RECORDED = {release["version"]: release["tasks"] for release in KNOWN["releases"]}


def read(source, name="demo", version="1.0", **options):
    return open_source(str(source)).read(name, version, lambda done, total: None, **options)


def refusal(source, *arguments, **options):
    with pytest.raises(RegistryError) as caught:
        read(source, *arguments, **options)
    return str(caught.value)


def hashes(dataset):
    return {name: {"digest": task.digest, "checksum": task.checksum} for name, task in dataset.tasks.items()}


def write_task(folder, files=None, links=None):
    """A small task, with these files added or replaced."""
    for path, content in (
        {"task.toml": "", "instruction.md": "Do it.\n", "tests/test.sh": "true\n"} | (files or {})
    ).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content.encode())
    for path, target in (links or {}).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).symlink_to(target)
    return folder


def tar_of(*members):
    """Each member is (name, type, link target)."""
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as archive:
        for name, kind, target in members:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, target
            archive.addfile(member, io.BytesIO())
    return content.getvalue()

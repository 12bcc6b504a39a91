"""A Harbor Hub dataset, read from its dataset.toml. The Hub itself has no documented anonymous API."""

import hashlib
import re
import tomllib
from pathlib import Path
from typing import Any

from registries import limits
from registries.addresses import HARBOR_HUB
from registries.documents import check_task_names, checked, read_file, storable
from registries.errors import reading
from registries.published import Listing, Progress, PublishedDataset, PublishedTask, RegistryError

# No line of a JSON registry can look like this.
DATASET_TOML = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t]*(?:\[dataset\]|\[\[tasks\]\])", re.MULTILINE)


class DatasetToml:
    """It lists digests only, so its tasks have no checksums, metadata or files."""

    address = HARBOR_HUB

    def __init__(self, path: Path) -> None:
        self.path = path

    def datasets(self) -> list[Listing]:
        found = self.read("", "", lambda *_: None)
        return [Listing(found.name, found.version, len(found.tasks), found.description)]

    def read(
        self, name: str, version: str, progress: Progress, *, with_files: bool = False, commit: str = ""
    ) -> PublishedDataset:
        """Uses the dataset name in the file, not the one given, because Harbor runs the dataset by that name."""
        with reading("dataset.toml"):
            text = read_file(self.path, limits.DOCUMENT_BYTES).decode("utf-8-sig")
            document = storable(checked(tomllib.loads(text), "Hub dataset"))
            about = document.get("dataset", {})
            if "/" not in (name := about.get("name", name)):
                raise RegistryError("name the dataset as org/name")
            org = name.partition("/")[0]
            listed = sorted({(task["name"].removeprefix(f"{org}/"), task["digest"]) for task in document["tasks"]})
            check_task_names([task for task, _ in listed])
        progress(len(listed), len(listed))
        tasks = {task: PublishedTask(digest, "", {}, "") for task, digest in listed}
        return PublishedDataset(name, version or _content_ref(document), tasks, about.get("description", ""))


def _content_ref(document: dict[str, Any]) -> str:
    """The ref that Harbor computes as it publishes this file."""
    tasks = ",".join(sorted(task["digest"].removeprefix("sha256:") for task in document["tasks"]))
    files = ",".join(
        sorted(f"{file['path']}:{file.get('digest', '').removeprefix('sha256:')}" for file in document.get("files", []))
    )
    return "sha256:" + hashlib.sha256((f"{tasks};{files}" if files else tasks).encode()).hexdigest()

"""A folder of tasks, as it is or zipped."""

import os
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from registries import limits
from registries.documents import check_task_names, checked, parse, read_file, storable
from registries.errors import reading
from registries.json_registry import choose_dataset, listings, task_path
from registries.published import Listing, Progress, PublishedDataset, RegistryError
from registries.tasks import read_task
from registries.unpacking import unpacked_zip
from wording import size

# manifest.jsonl has no specification. A line names its task in one of these, as a name or a path.
_NAMING_FIELDS = ("path", "task_path", "task_dir", "dir", "task_name", "name", "task", "task_id", "id", "instance_id")


@dataclass
class _Contents:
    tasks: list[Path] = field(default_factory=list)
    manifests: list[Path] = field(default_factory=list)
    registries: list[Path] = field(default_factory=list)

    def search(self, folder: Path) -> "_Contents":
        if (folder / "task.toml").is_file():
            self.tasks.append(folder)
        elif not folder.is_symlink():
            for path in sorted(folder.iterdir()):
                if path.is_dir() and not path.name.startswith(".") and path.name != "__MACOSX":
                    self.search(path)
                elif path.name == "manifest.jsonl" and path.is_file():
                    self.manifests.append(path)
                elif path.name == "registry.json" and path.is_file():
                    self.registries.append(path)
        return self

    def registry(self) -> list[dict[str, Any]]:
        """The datasets in the folder's registry.json, if it has exactly one and that lists local tasks, not git."""
        if len(self.registries) != 1:
            return []
        with reading("registry.json"):
            datasets = parse(read_file(self.registries[0], limits.DOCUMENT_BYTES), "registry")
            tasks = (task for dataset in datasets for task in checked(dataset["tasks"], "task list"))
            return [] if any(task.get("git_url") for task in tasks) else list(datasets)


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.address = str(path)
        self.title = path.name

    def opened(self) -> AbstractContextManager[Path]:
        return nullcontext(self.path.resolve())

    def datasets(self) -> list[Listing]:
        with reading(self.address), self.opened() as root:
            contents = _Contents().search(root)
            return listings(contents.registry()) or [Listing(self.title, "", len(contents.tasks))]

    def read(
        self, name: str, version: str, progress: Progress, *, with_files: bool = False, commit: str = ""
    ) -> PublishedDataset:
        with reading(self.address), self.opened() as root:
            contents = _Contents().search(root)
            folders, description = contents.tasks, ""
            if datasets := contents.registry():
                dataset = datasets[0] if len(datasets) == 1 else choose_dataset(datasets, name, version)
                folders = [contents.registries[0].parent / task_path(task, confined=True) for task in dataset["tasks"]]
                version, description = version or storable(dataset["version"]), dataset.get("description") or ""
            names = [self.title if folder == root else folder.name for folder in folders]
            check_task_names(names)
            described = dict(_manifest_fields(contents.manifests, {*names, *(task.name for task in contents.tasks)}))

            tasks = {}
            progress(0, len(names))
            for task_name, folder in zip(names, folders, strict=True):
                with reading(f"task {task_name}"):
                    task = read_task(folder, with_files=with_files)
                tasks[task_name] = replace(task, metadata={**described.get(task_name, {}), **task.metadata})
                progress(len(tasks), len(names))
        return PublishedDataset(name, version, tasks, storable(description))


class Zip(Folder):
    def __init__(self, path: Path, title: str = "", most_bytes: int | None = None) -> None:
        """`title` names a task that has no folder of its own. `most_bytes` limits the unpacked size."""
        super().__init__(path)
        self.title = title or path.stem
        self.most_bytes = most_bytes

    def opened(self) -> AbstractContextManager[Path]:
        return unpacked_zip(self.path, self.most_bytes)


def _manifest_fields(manifests: list[Path], names: Collection[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    if sum(manifest.stat().st_size for manifest in manifests) > limits.DOCUMENT_BYTES:
        raise RegistryError(f"manifest.jsonl is larger than {size(limits.DOCUMENT_BYTES)}")
    for manifest in manifests:
        for number, line in enumerate(manifest.read_bytes().splitlines(), 1):
            if not line.strip():
                continue
            with reading(f"manifest.jsonl, line {number}"):
                fields = storable(parse(line, "line"))
                named = {key: _last_part(str(fields[key])) for key in _NAMING_FIELDS if key in fields}
                if not named:
                    raise RegistryError(f"it has none of the fields that name a task: {', '.join(_NAMING_FIELDS)}")
                name = next((each for each in named.values() if each in names), None)
                if name is None:
                    raise RegistryError(f"there is no task {next(iter(named.values()))}")
            nested = fields.pop("metadata", None) or {}
            yield name, {key: value for key, value in fields.items() if named.get(key) != name} | nested


def _last_part(path: str) -> str:
    return os.path.basename(path.replace("\\", "/").rstrip("/"))

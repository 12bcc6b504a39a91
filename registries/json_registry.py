"""Harbor's registry.json, by URL or as a file: datasets whose tasks lie in git or in local folders."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from registries import limits, web
from registries.addresses import registry_address
from registries.documents import check_task_names, checked, choose_version, parse, read_file, storable
from registries.errors import reading, without_credentials
from registries.git import checkout
from registries.published import Listing, Progress, PublishedDataset, PublishedTask, RegistryError
from registries.tasks import read_task

_GIT_URL = re.compile(r"(https?|ssh|git|file)://[^-\s].*|\w[\w.-]*@\w[\w.-]*:[^:].*")


class JsonRegistry:
    def __init__(self, location: str | Path, is_trusted: bool = True) -> None:
        """Unless it is trusted, one on this machine counts as remote: the site itself serves what anyone uploads."""
        self.location, self.is_trusted = location, is_trusted
        self.address = str(location) if isinstance(location, Path) else registry_address(location).url

    def datasets(self) -> list[Listing]:
        with reading(self.address):
            return listings(self.load()[0])

    def read(
        self, name: str, version: str, progress: Progress, *, with_files: bool = False, commit: str = ""
    ) -> PublishedDataset:
        with reading(self.address):
            datasets, base = self.load()
            dataset = choose_dataset(datasets, name, version)
            # Task paths, grouped by (repository, commit). The key is None for local folders.
            origins: dict[tuple[str, str] | None, list[PurePosixPath]] = defaultdict(list)
            for task in checked(dataset["tasks"], "task list"):
                url = task.get("git_url")
                origin = (_repository(url, base), commit or task.get("git_commit_id") or "") if url else None
                origins[origin].append(task_path(task, confined=bool(url)))
            # Jobs name a task after its folder, whatever the registry calls it.
            check_task_names([path.name for paths in origins.values() for path in paths])
            if None in origins and base is None:
                raise RegistryError("a remote registry may not name folders on this machine")

            tasks: dict[str, PublishedTask] = {}
            fetched = set()
            progress(0, total := len(dataset["tasks"]))
            for origin, paths in origins.items():
                for task_name, task, source in _read_tasks(origin, paths, base or Path(), with_files):
                    tasks[task_name] = task
                    fetched.add(source)
                    progress(len(tasks), total)
        git_url, git_commit_id = fetched.pop() if len(fetched) == 1 else ("", "")
        description = storable(dataset.get("description") or "")
        return PublishedDataset(name, storable(dataset["version"]), tasks, description, git_url, git_commit_id)

    def load(self) -> tuple[list[dict[str, Any]], Path | None]:
        """The datasets, and the folder that relative paths start from. A remote registry has none."""
        if isinstance(self.location, Path):
            return parse(read_file(self.location, limits.DOCUMENT_BYTES), "registry"), self.location.parent
        content, final_url = web.download(self.location, limits.DOCUMENT_BYTES)
        return parse(content, "registry"), Path.cwd() if self.is_trusted and web.is_loopback(final_url) else None


def listings(datasets: list[dict[str, Any]]) -> list[Listing]:
    return [
        Listing(*storable([each["name"], each["version"], len(each["tasks"]), each.get("description") or ""]))
        for each in datasets
    ]


def choose_dataset(datasets: list[dict[str, Any]], name: str, version: str) -> dict[str, Any]:
    version = choose_version(name, version, ((each["name"], each["version"]) for each in datasets))
    first, *others = (each for each in datasets if (each["name"], each["version"]) == (name, version))
    if any(other["tasks"] != first["tasks"] for other in others):
        raise RegistryError(f"{name}@{version} is listed twice, with different tasks")
    return first


def task_path(task: dict[str, Any], *, confined: bool) -> PurePosixPath:
    path = PurePosixPath(posixpath.normpath(task["path"].replace("\\", "/")))
    if confined and (path.is_absolute() or ".." in path.parts):
        raise RegistryError(f"the task path {path} leads outside")
    return path


def _repository(url: str, base: Path | None) -> str:
    """The address to hand to git."""
    if base is None:
        if not url.startswith("https://"):
            raise RegistryError(f"a remote registry may name only https repositories, not {url}")
        web.check_destination(url, from_loopback=False)
    elif ":" not in url:
        return Path(os.path.abspath(base / url)).as_uri()
    if not _GIT_URL.fullmatch(url):
        raise RegistryError(f"{url} is not the address of a git repository")
    return url


def _read_tasks(
    origin: tuple[str, str] | None, paths: list[PurePosixPath], base: Path, with_files: bool
) -> Iterator[tuple[str, PublishedTask, tuple[str, str]]]:
    """Each task's name and content, with the repository and commit that it came from."""
    if origin is None:
        for path in paths:
            with reading(f"task {path}"):
                yield path.name, read_task(base / path, with_files=with_files), ("", "")
        return
    url, commit = origin
    with reading(f"{url} at {commit or 'its default branch'}"), checkout(url, commit, paths) as (tree, fetched):
        for path in paths:
            with reading(f"task {path}"):
                if Path(os.path.realpath(tree / path)) != tree / path:
                    raise RegistryError("its path goes through a link")
                task = read_task(tree / path, with_files=with_files, links_are_copies=True)
            yield path.name, task, (without_credentials(url), fetched)

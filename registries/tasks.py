"""Reads a task folder: its digest, its checksums as Harbor and hbench compute them, its metadata and its image."""

import hashlib
import json
import os
import tomllib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from dirhash import Filter, dirhash_impl
from pathspec import PathSpec

from registries import limits
from registries.documents import checked, read_file, storable
from registries.errors import reading
from registries.published import PublishedTask, RegistryError
from registries.task_files import SizeLimit, TaskFiles, ignore_patterns, link_target

PACKAGED_FILES = ("task.toml", "instruction.md", "README.md", "trajectory.json")
PACKAGED_FOLDERS = ("environment/", "tests/", "solution/", "steps/")
_WITHOUT_GITIGNORE = PathSpec.from_lines("gitignore", ["__pycache__/", "*.pyc", ".DS_Store", "*.swp", "*.swo", "*~"])
# Called with a task, its folder and the paths of its files, before the folder is removed.
Watcher = Callable[[PublishedTask, Path, Collection[str]], None]
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Shows it each task that this thread reads meanwhile, whatever the source. It may raise to stop the reading."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def read_task(
    folder: Path, *, with_files: bool = False, links_are_copies: bool = False, harborignore: bool = True
) -> PublishedTask:
    """Only hbench runs OCI tasks, and it knows no `.harborignore`."""
    root = Path(os.path.realpath(folder))
    if not (root / "task.toml").is_file():
        raise RegistryError("there is no task.toml")
    # The walk refuses links that leave the task, so it comes before any file is opened.
    behind_link = dict(TaskFiles(root, links_are_copies=links_are_copies, harborignore=harborignore).walk())
    with reading("task.toml"):
        text = read_file(root / "task.toml", limits.SMALL_DOCUMENT_BYTES).decode("utf-8-sig")
        settings = checked(tomllib.loads(text), "task configuration")
    image = settings.get("environment", {}).pop("docker_image", "")

    packaged = _packaged(root, (path for path, hidden in behind_link.items() if not hidden))
    hashes = {path: _file_hash(root / path) for path in (behind_link if with_files else packaged)}
    listing = "".join(f"{path}\0{hashes[path]}\n" for path in packaged)
    task = PublishedTask(
        digest="sha256:" + hashlib.sha256(listing.encode()).hexdigest(),
        checksum=_checksum(root, behind_link),
        metadata=storable(settings.get("metadata", {})),
        image=storable(image),
        files=hashes | {"task.toml": _settings_hash(settings)} if with_files else None,
        outside_digest=frozenset(hashes.keys() - packaged),
        hbench_checksum=_hbench_checksum(root),
    )
    if watcher := _watcher.get():
        watcher(task, root, behind_link.keys())
    return task


def _packaged(root: Path, paths: Iterable[str]) -> list[str]:
    ignored = _WITHOUT_GITIGNORE
    if (root / ".gitignore").is_file():
        with reading(".gitignore"):
            ignored = PathSpec.from_lines("gitignore", ignore_patterns(root / ".gitignore"))
    candidates = (path for path in paths if path in PACKAGED_FILES or path.startswith(PACKAGED_FOLDERS))
    return sorted(path for path in candidates if not ignored.match_file(path))


def _file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _settings_hash(settings: dict[str, Any]) -> str:
    """Hashes the parsed values, because a tool that replaces the image may also reformat task.toml."""
    return hashlib.sha256(json.dumps(settings, sort_keys=True, default=repr).encode()).hexdigest()


def _checksum(root: Path, files: Collection[str]) -> str:
    folders = {path[:end] for path in files for end, character in enumerate(path) if character == "/"}
    seen = Filter()
    seen.include = lambda entry: entry.relative in files or entry.relative in folders
    return str(dirhash_impl(root, "sha256", filter_=seen))


def _hbench_checksum(root: Path) -> str:
    """Includes files that .harborignore hides. Empty if one links outside the task or they are too large."""
    limit, paths = SizeLimit(limits.TASK_FILES, limits.TASK_BYTES), []
    try:
        for folder, _, names in os.walk(root):
            for path in filter(Path.is_file, (Path(folder, name) for name in names)):
                if path.is_symlink():
                    link_target(path, root)
                limit.add(path.stat().st_size)
                paths.append(path)
    except RegistryError:
        return ""
    checksum = hashlib.sha256()
    for path in sorted(paths, key=lambda path: path.parts):
        checksum.update(os.fsencode(path.relative_to(root).as_posix()) + b"\0")
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: checksum)
        checksum.update(b"\0")
    return checksum.hexdigest()

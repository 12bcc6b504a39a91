"""A Harbor Hub dataset, read from the Hub by Harbor's own command, or from its dataset.toml."""

import hashlib
import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from registries import limits
from registries.addresses import HARBOR_HUB
from registries.documents import check_task_names, checked, parse, read_file, storable
from registries.errors import NotFound, Unreachable, reading
from registries.harbor import Harbor, HarborFailed, installed_harbor
from registries.published import Listing, Progress, PublishedDataset, PublishedTask, RegistryError
from registries.tasks import read_task
from wording import count

# No line of a JSON registry can look like this.
DATASET_TOML = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t]*(?:\[dataset\]|\[\[tasks\]\])", re.MULTILINE)
# Neither can be taken for a flag or lead out of a folder.
_PACKAGE = re.compile(r"(?!.*\.\.)[A-Za-z0-9][\w.-]*/[A-Za-z0-9][\w.-]*", re.ASCII)
_REF = re.compile(r"sha256:[0-9a-f]{1,64}|[A-Za-z0-9][\w.-]*", re.ASCII)


def check_package(name: str, ref: str) -> None:
    if len(name) > 255 or not _PACKAGE.fullmatch(name):
        raise RegistryError(f"{name[:80]!r} is no package's name. Write it as org/name, or org/name@ref.")
    if ref and (len(ref) > 255 or not _REF.fullmatch(ref)):
        raise RegistryError(f"{ref[:80]!r} is no ref. A ref is a tag, a revision's number or sha256:… in lower case.")


class HarborHub:
    """The Hub has no documented API, so Harbor does the asking."""

    address = HARBOR_HUB

    def datasets(self) -> list[Listing]:
        raise RegistryError(f"Harbor Hub's datasets are listed only on its own pages, at {HARBOR_HUB}/datasets.")

    def read(
        self, name: str, version: str, progress: Progress, *, with_files: bool = False, commit: str = ""
    ) -> PublishedDataset:
        """A tag or revision stays the version. Without one it is the digest, which is what a job records."""
        with reading("Harbor Hub"):
            check_package(name, version)
            ref = f"sha256:{version}" if re.fullmatch(r"[0-9a-f]{64}", version) else version or "latest"
            with installed_harbor() as harbor:
                shown = _show(harbor, name, ref)
                digests = _by_task_name(name, _packages(shown))
                # By digest, since a tag may move between the two commands.
                folders = _download(harbor, name, shown["content_hash"], digests, progress)
                tasks = {}
                for task, folder in folders.items():
                    with reading(f"task {task}"):
                        tasks[task] = _verified(folder, digests[task], with_files)
                    progress(len(tasks), len(folders))
        if not version or ref.startswith("sha256:"):
            version = shown["content_hash"]
        description = shown.get("description") or ""
        return PublishedDataset(name, version, tasks, description, provenance=_provenance(shown, digests.values()))


def _show(harbor: Harbor, name: str, ref: str) -> Any:
    try:
        printed = harbor.run("version", "show", "--tasks", "--files", "--json", "--", f"{name}@{ref}")
    except HarborFailed as error:
        if "Package not found" in str(error):
            raise NotFound(f"there is no public package {name}. The site reads the Hub without a login") from error
        if "Version not found" in str(error):
            raise NotFound(f"{name} has no version {ref}. `harbor version list {name}` shows those it has") from error
        if "only valid for dataset" in str(error):
            raise RegistryError(f"{name} is a task, not a dataset") from error
        raise Unreachable(f"it cannot be reached or is failing, so try again later. Harbor said: {error}") from error
    shown = storable(parse(printed, "Hub version"))
    if ref.startswith("sha256:") and not shown["content_hash"].startswith(ref):
        raise RegistryError(f"asked for {ref}, it gave {shown['content_hash']}")
    for path in (file["path"] for file in shown["files"]):
        # Harbor would write it wherever this leads.
        if path.startswith("/") or ".." in path.split("/"):
            raise RegistryError(f"the dataset's file {path[:80]} leads outside")
    return shown


def _packages(shown: dict[str, Any]) -> list[tuple[str, str]]:
    """Each task's org/name and digest."""
    versions = [row["task_version"] for row in shown["tasks"]]
    if n_hidden := versions.count(None):
        raise NotFound(
            f"{n_hidden:,} of the dataset's {count(len(versions), 'task')} cannot be seen without a login, and the "
            "rest would be another benchmark. Ask its publisher to make every task public, or for its dataset.toml"
        )
    packages = [
        (f"{it['package']['org']['name']}/{it['package']['name']}", "sha256:" + _bare(it["content_hash"]))
        for it in versions
    ]
    for package in packages:
        check_package(*package)
    return packages


def _download(harbor: Harbor, name: str, ref: str, digests: Mapping[str, str], progress: Progress) -> dict[str, Path]:
    """Each task's folder."""
    root, org = harbor.home / "tasks", name.partition("/")[0]
    folders = {task: root / ("" if "/" in task else org) / task / _bare(digest) for task, digest in digests.items()}

    def show_progress() -> None:
        progress(sum(map(Path.exists, folders.values())), len(folders))

    try:
        harbor.run("download", "--cache", "--output-dir", str(root), "--", f"{name}@{ref}", meanwhile=show_progress)
    except HarborFailed as error:
        raise Unreachable(f"the download failed, so try again later. Harbor said: {error}") from error
    return folders


def _verified(folder: Path, digest: str, with_files: bool) -> PublishedTask:
    task = read_task(folder, with_files=with_files)
    # A package holds just the files of its digest, but not the .gitignore that chose them. So all of them may count.
    if task.digest != digest and _digest_of_every_file(folder) != digest:
        raise RegistryError(f"its files have the digest {task.digest}, but the Hub lists {digest}")
    return replace(task, digest=digest)


def _digest_of_every_file(folder: Path) -> str:
    listing = hashlib.sha256()
    for path in sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()):
        with (folder / path).open("rb") as file:
            listing.update(f"{path}\0{hashlib.file_digest(file, 'sha256').hexdigest()}\n".encode())
    return "sha256:" + listing.hexdigest()


def _provenance(shown: dict[str, Any], digests: Iterable[str]) -> str:
    words = f"Revision {shown['revision']} on Harbor Hub. Each task's files match its digest."
    # The Hub does not always compute a ref in this way, so a difference is no fault.
    if _content_ref(digests, {file["path"]: file["content_hash"] for file in shown["files"]}) != shown["content_hash"]:
        words += " The digests do not hash to the package's own, so compare the number of tasks with the Hub's page."
    return words + " Its publisher has yanked this revision." * bool(shown.get("yanked_at"))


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
            digests = _by_task_name(name, ((task["name"], task["digest"]) for task in document["tasks"]))
        progress(len(digests), len(digests))
        files = {file["path"]: file.get("digest", "") for file in document.get("files", [])}
        return PublishedDataset(
            name,
            version or _content_ref((task["digest"] for task in document["tasks"]), files),
            {task: PublishedTask(digest, "", {}, "") for task, digest in digests.items()},
            about.get("description", ""),
            provenance="The digests are as its dataset.toml lists them.",
        )


def _by_task_name(dataset: str, packages: Iterable[tuple[str, str]]) -> dict[str, str]:
    """A task keeps its org only where that is not the dataset's."""
    org = dataset.partition("/")[0]
    listed = sorted({(package.removeprefix(f"{org}/"), digest) for package, digest in packages})
    check_task_names([task for task, _ in listed])
    return dict(listed)


def _content_ref(digests: Iterable[str], files: Mapping[str, str]) -> str:
    """The ref that Harbor computes as it publishes a dataset."""
    tasks = ",".join(sorted(map(_bare, digests)))
    others = ",".join(sorted(f"{path}:{_bare(digest)}" for path, digest in files.items()))
    return "sha256:" + hashlib.sha256((f"{tasks};{others}" if others else tasks).encode()).hexdigest()


def _bare(digest: str) -> str:
    return digest.removeprefix("sha256:")

"""Which dataset of config.json each task belongs to, and what the job reports about that dataset."""

import glob
import posixpath
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from boards.jobfiles.job import LockedTask
from boards.jobfiles.refusals import Refusal
from boards.jobfiles.values import Json, mapping, posix_path, sequence, storable, text
from catalog.identity import ReportedDataset, last_part
from registries.addresses import (
    HARBOR_HUB,
    HARBOR_REGISTRY,
    LOCAL,
    UNKNOWN,
    RegistryAddress,
    oci_address,
    registry_address,
    repository_address,
)
from wording import few


@dataclass(frozen=True)
class ConfiguredDataset:
    name: str
    version: str = ""
    registry: RegistryAddress | None = None
    unfiltered: bool = False
    from_repo: bool = False
    by_name: bool = True
    registry_path: str = ""
    n_named_tasks: int = 0


ADHOC = ConfiguredDataset("adhoc", registry=LOCAL, by_name=False)


def datasets_by_source(config: Json, tasks: Iterable[LockedTask]) -> dict[str, ConfiguredDataset]:
    sources = {task.source: task for task in sorted(tasks, key=lambda task: task.name, reverse=True)}
    named: dict[str, ConfiguredDataset] = {}
    nameless: list[ConfiguredDataset] = []
    for dataset in map(_read_dataset, sequence(config.get("datasets"))):
        if not dataset.name:
            nameless.append(dataset)
            continue
        twin = named.setdefault(dataset.name, dataset)
        if (twin.version, _registry(twin)) != (dataset.version, _registry(dataset)):
            raise Refusal(
                "ambiguous-dataset",
                f"The job has two datasets called {dataset.name}, of different versions or registries, "
                "and its trials do not say which they ran; run each as a job of its own.",
            )
        if dataset.unfiltered:
            named[dataset.name] = dataset
    unmatched = nameless + [dataset for name, dataset in named.items() if name not in sources]

    def dataset_of(source: str) -> ConfiguredDataset:
        if not source:
            return ADHOC
        if source in named:
            return named[source]
        if len(unmatched) == 1:
            return replace(unmatched[0], name=unmatched[0].name or source)
        return _named_by_its_trials(sources[source])

    return {source: dataset_of(source) for source in sources}


def check_one_digest_each(tasks: Iterable[LockedTask], datasets: Mapping[str, ConfiguredDataset]) -> None:
    digests: dict[tuple[ConfiguredDataset, str], str] = {}
    torn = [
        task.name
        for task in tasks
        if digests.setdefault((datasets[task.source], task.name), task.digest) != task.digest
    ]
    if torn:
        raise Refusal(
            "lock-mismatch",
            f"The job gives two different digests or checksums for {few(torn)}, so the task changed during the run "
            "or trials of several runs were mixed; run the job again on unchanged tasks.",
        )


def read_reported_dataset(dataset: ConfiguredDataset, tasks: Sequence[LockedTask], derived: bool) -> ReportedDataset:
    commits = {task.commit for task in tasks}
    return ReportedDataset(
        name=dataset.name,
        version=dataset.version,
        registry=_registry(dataset, min(tasks, key=lambda task: task.name)),
        digests={task.name: task.digest for task in tasks},
        unfiltered=dataset.unfiltered and not derived,
        commit=commits.pop() if len(commits) == 1 else "",
        by_name=dataset.by_name,
    )


def repo_path(dataset: ConfiguredDataset, task: LockedTask) -> str:
    if not dataset.from_repo:
        return ""
    return dataset.registry_path if dataset.by_name else text(posixpath.dirname(task.path), 1000) or "."


def local_folders(tasks: Iterable[LockedTask]) -> list[str]:
    """The local dataset folders, each with `/` and with `\\`, since task paths have been normalised to `/`."""
    folders = sorted({posixpath.dirname(task.path) for task in tasks if task.type == "local" and task.source})
    return [variant for folder in folders[:20] for variant in (folder, folder.replace("/", "\\"))]


def _named_by_its_trials(task: LockedTask) -> ConfiguredDataset:
    """A dataset that config.json does not list, as when that file is missing."""
    if task.type == "package":
        return ConfiguredDataset(task.source, registry=registry_address(HARBOR_HUB), by_name=False)
    # A registry can list local tasks too. Only a folder gives its own name to the dataset.
    if task.type == "local" and last_part(posixpath.dirname(task.path)) in (task.source, "", ".", ".."):
        return ConfiguredDataset(task.source, registry=LOCAL, by_name=False)
    # Harbor calls the dataset of a nameless --repo <host>/<org>/<name>/tree/<commit>/<folder>.
    if task.git_url and "/tree/" in task.source:
        repository = _storable(repository_address, task.git_url)
        return ConfiguredDataset(task.source, registry=repository, from_repo=True, by_name=False)
    is_oci = task.type == "oci" and task.registry
    return ConfiguredDataset(task.source, registry=_storable(oci_address, task.registry) if is_oci else UNKNOWN)


def _read_dataset(config: Json) -> ConfiguredDataset:
    name, registry = text(config.get("name")), _named_registry(config)
    folder_name = last_part(posix_path(config.get("path")))
    filtered = config.get("task_names") or config.get("exclude_task_names") or config.get("n_tasks") is not None
    names = set(map(text, sequence(config.get("task_names"))))
    is_a_list = not (config.get("exclude_task_names") or config.get("n_tasks") or any(map(glob.has_magic, names)))
    return ConfiguredDataset(
        name=name or text("" if folder_name in (".", "..") else folder_name),
        version=text(config.get("version") or config.get("ref")),
        registry=registry,
        unfiltered=not filtered,
        from_repo=bool(config.get("repo")),
        by_name=bool(name) and (bool(registry) or "/" not in name),
        registry_path=text(posix_path(config.get("registry_path")), 1000),
        n_named_tasks=len(names) if is_a_list else 0,
    )


def _named_registry(config: Json) -> RegistryAddress | None:
    old = mapping(config.get("registry"))
    for address in (config.get("registry"), old.get("url"), old.get("path"), config.get("registry_url")):
        if address and isinstance(address, str):
            return _storable(registry_address, address)
    if config.get("repo"):
        # An unnamed dataset is identified by its tasks, so the branch or commit is dropped from the address.
        repo = config["repo"] if config.get("name") else re.sub(r"/tree/.*|@[^/:@]*$", "", config["repo"])
        return _storable(repository_address, repo)
    if config.get("registry_path"):
        return _storable(registry_address, config["registry_path"])
    return LOCAL if config.get("path") is not None else None


def _storable(read: Callable[[str], RegistryAddress], address: str) -> RegistryAddress:
    # Truncate after removing the credentials: without their closing `@` they would not be recognised.
    return RegistryAddress(text(read(storable(address)).key, 1000))


def _registry(dataset: ConfiguredDataset, task: LockedTask | None = None) -> RegistryAddress:
    if dataset.registry:
        return dataset.registry
    if "/" in dataset.name:
        return registry_address(HARBOR_HUB)
    if task and task.type == "oci" and task.registry:
        return _storable(oci_address, task.registry)
    return registry_address(HARBOR_REGISTRY)

"""hbench's datasets as OCI artifacts: a manifest for each version, and a layer for each task."""

from abc import ABC, abstractmethod
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from registries import limits
from registries.addresses import registry_address
from registries.documents import check_task_names, choose_version, parse, storable
from registries.errors import NotFound, reading
from registries.oci_repositories import DIGEST, HOST, NAME, Layout, RemoteRepository, Repository
from registries.published import Listing, Progress, PublishedDataset, PublishedTask, RegistryError
from registries.tasks import read_task
from registries.unpacking import unpacked_tar
from wording import size

DATASET = "application/vnd.hbench.dataset.v1"
DATASET_CONFIG = "application/vnd.hbench.dataset.config.v1+json"
DATASET_INDEX = "application/vnd.hbench.dataset-index.v1"
TASK_LAYER = "application/vnd.oci.image.layer.v1.tar+gzip"


class OciSource(ABC):
    address: str

    @abstractmethod
    def repository(self, name: str) -> Repository: ...

    @abstractmethod
    def index(self) -> list[tuple[str, str, str]]:
        """Each dataset's name and version, and the tag or digest of its manifest."""

    def datasets(self) -> list[Listing]:
        found = []
        with reading(self.address):
            for name, version, reference in self.index():
                with reading(f"{name}@{version}"), closing(self.repository(name)) as repository:
                    config, layers = _open_dataset(repository, repository.manifest(reference), name, version)
                found.append(Listing(*storable([name, version, len(layers), config.get("description", "")])))
        return found

    def read(
        self, name: str, version: str, progress: Progress, *, with_files: bool = False, commit: str = ""
    ) -> PublishedDataset:
        with reading(self.address), closing(self.repository(name)) as repository:
            version = version or choose_version(name, "", self.known_versions(name, repository))
            try:
                manifest = repository.manifest(version)
            except NotFound as error:
                if known := self.known_versions(name, repository):
                    choose_version(name, version, known)
                raise NotFound(f"there is no dataset {name}@{version} ({error})") from error
            config, layers = _open_dataset(repository, manifest, name, version)
            tasks = {}
            progress(0, len(layers))
            for listed, layer in zip(config["tasks"], layers, strict=True):
                with reading(f"task {listed['name']}"):
                    tasks[listed["name"]] = _read_layer(repository, layer, listed["package_digest"], with_files)
                progress(len(tasks), len(layers))
        return PublishedDataset(name, storable(config["version"]), tasks, storable(config.get("description", "")))

    def known_versions(self, name: str, repository: Repository) -> list[tuple[str, str]]:
        """The versions published under this name, or if there are none, all datasets in the registry's index."""
        with suppress(NotFound):
            if tags := repository.tags():
                return [(name, tag) for tag in tags]
        with suppress(NotFound):
            return [(other, version) for other, version, _ in self.index()]
        return []


class OciRegistry(OciSource):
    def __init__(self, url: str) -> None:
        self.address = registry_address(url).url
        self.host, _, self.namespace = self.address.removeprefix("oci://").partition("/")
        if not HOST.fullmatch(self.host) or (self.namespace and not NAME.fullmatch(self.namespace)):
            raise RegistryError("an OCI registry is written oci://host/namespace, in lower case")

    def repository(self, name: str) -> Repository:
        return RemoteRepository(self.host, f"{self.namespace}/{name}".removeprefix("/"))

    def index(self) -> list[tuple[str, str, str]]:
        with closing(self.repository("index")) as repository:
            try:
                manifest = parse(repository.manifest("latest"), "manifest")
            except NotFound as error:
                raise NotFound(f"it has no dataset index, so its datasets are read by name only ({error})") from error
            if manifest.get("artifactType") != DATASET_INDEX or len(manifest["layers"]) != 1:
                raise RegistryError("index:latest is not a dataset index")
            listed = repository.document(manifest["layers"][0], "dataset index")["datasets"]
        return [(each["name"], each["version"], each["digest"]) for each in listed]


class OciLayouts(OciSource):
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.address = f"oci-layout:{folder}"

    def repository(self, name: str) -> Repository:
        if not NAME.fullmatch(name):
            raise NotFound(f"{name} is not the name of an OCI repository")
        return Layout(self.folder / name)

    def index(self) -> list[tuple[str, str, str]]:
        if (self.folder / "oci-layout").is_file():
            raise RegistryError("this is one dataset's layout. Name the folder above it")
        layouts = sorted(path for path in self.folder.iterdir() if (path / "index.json").is_file())
        return [(path.name, tag, tag) for path in layouts if path.name != "index" for tag in Layout(path).tags()]


def _open_dataset(
    repository: Repository, content: bytes, name: str, version: str
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The config and the layers, checked against each other and against the requested name and version."""
    manifest = parse(content, "manifest")
    if manifest.get("artifactType") != DATASET or manifest["config"]["mediaType"] != DATASET_CONFIG:
        raise RegistryError(f"{name}:{version} is not an hbench dataset")
    config, layers = repository.document(manifest["config"], "dataset config"), manifest["layers"]
    if config["name"] != name or (config["version"] != version and not DIGEST.fullmatch(version)):
        raise RegistryError(f"{name}:{version} holds {config['name']}@{config['version']}")
    check_task_names([task["name"] for task in config["tasks"]])
    if [task["layer_digest"] for task in config["tasks"]] != [layer["digest"] for layer in layers]:
        raise RegistryError("the config and the manifest list different layers")
    if sum(layer["size"] for layer in layers) > limits.DATASET_BYTES:
        raise RegistryError(f"the layers are larger than {size(limits.DATASET_BYTES)}")
    for task, layer in zip(config["tasks"], layers, strict=True):
        notes = layer.get("annotations", {})
        if (
            layer["mediaType"] != TASK_LAYER
            or notes.get("org.opencontainers.image.title", task["name"]) != task["name"]
            or notes.get("dev.hbench.task.package-digest", task["package_digest"]) != task["package_digest"]
        ):
            raise RegistryError(f"the config and the manifest disagree about the task {task['name']}")
    return config, layers


def _read_layer(repository: Repository, layer: dict[str, Any], digest: str, with_files: bool) -> PublishedTask:
    with TemporaryFile() as packed:
        repository.copy_blob(layer, packed, limits.TASK_BYTES)
        with unpacked_tar(packed) as folder:
            task = read_task(folder, with_files=with_files, harborignore=False)
    if task.digest != digest:
        raise RegistryError(f"its files give the package digest {task.digest}, not the published {digest}")
    return task

"""Which dataset a set of tasks is. Pure functions over a snapshot of the catalog."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from registries.addresses import RegistryAddress


@dataclass(frozen=True)
class KnownRelease:
    name: str
    version: str
    digests: Mapping[str, str]
    checksums: Mapping[str, str] = field(default_factory=dict)
    commit: str = ""

    @property
    def ref(self) -> str:
        return f"{self.name}@{self.version}"


@dataclass(frozen=True)
class KnownDataset:
    slug: str
    title: str
    task_names: frozenset[str]
    releases: Sequence[KnownRelease]
    subsets: Mapping[str, frozenset[str]] = field(default_factory=dict)
    quick_fixed: frozenset[str] = frozenset()

    @cached_property
    def digests(self) -> frozenset[str]:
        return frozenset(digest for release in self.releases for digest in release.digests.values())


Catalog = Sequence[KnownDataset]


@dataclass(frozen=True)
class Claim:
    """What a job says that it ran. Only `digests`, by task name, is evidence."""

    name: str
    version: str
    registry: RegistryAddress
    digests: Mapping[str, str]
    unfiltered: bool
    commit: str = ""

    @cached_property
    def digest(self) -> str:
        return "sha256:" + hash_lines(set(self.digests.values()))


@dataclass(frozen=True)
class Identity:
    """`key` is equal for entries of one dataset: a known dataset's slug, or a hash for an unreviewed one."""

    key: str
    label: str
    dataset: KnownDataset | None = None
    release: KnownRelease | None = None


def hash_lines(lines: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(sorted(lines)).encode()).hexdigest()


def shown_version(version: str) -> str:
    digest = re.fullmatch(r"(?:sha256:)?([0-9a-f]{64})", version)
    return digest[1][:8] if digest else version


def reference(name: str, version: str) -> str:
    return f"{name}@{version}" if version else name


def named_releases(name: str, version: str, catalog: Catalog) -> list[tuple[KnownDataset, KnownRelease]]:
    """The releases that `name@version` may mean. Without a version, that is all of the name."""
    return [
        (dataset, release)
        for dataset in catalog
        for release in dataset.releases
        if release.name == name and version in ("", release.version)
    ]


def identify(claim: Claim, catalog: Catalog) -> Identity:
    for dataset, release in named_releases(claim.name, claim.version, catalog):
        if claim.digests.items() <= release.digests.items():
            return Identity(dataset.slug, dataset.title, dataset, release)
    parts = repr((claim.name, claim.version, claim.digest, claim.registry.key)).encode()
    label = f"{reference(claim.name, shown_version(claim.version))} ({claim.registry.host})"
    return Identity("unreviewed--" + hashlib.sha256(parts).hexdigest(), label)

"""Tasks as they are published, and the one interface that every source of them has."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

# Called with the number of tasks read so far and their total.
Progress = Callable[[int, int], None]
HASHES = ("digest", "checksum", "hbench_checksum")


class RegistryError(Exception):
    """A source cannot be read. The message says which and why, and holds no credentials."""


@dataclass(frozen=True, slots=True)
class PublishedTask:
    digest: str
    checksum: str
    # The `[metadata]` of task.toml, as JSON that any database can hold.
    metadata: Mapping[str, Any]
    image: str
    # Each file's SHA-256 by path, with the image left out of task.toml. Set only when read `with_files`.
    files: Mapping[str, str] | None = None
    # The paths in `files` that the digest does not cover.
    outside_digest: frozenset[str] = frozenset()
    hbench_checksum: str = ""

    @property
    def hashes(self) -> dict[str, str]:
        """The hashes that are known, keyed as in a catalog file."""
        return {kind: value for kind in HASHES if (value := getattr(self, kind))}


@dataclass(frozen=True)
class PublishedDataset:
    name: str
    version: str
    tasks: Mapping[str, PublishedTask]
    description: str = ""
    # Set where all tasks come from one repository and commit.
    git_url: str = ""
    git_commit_id: str = ""
    # Where the digests come from, if the site did not just compute them.
    provenance: str = ""


@dataclass(frozen=True)
class Listing:
    name: str
    version: str
    n_tasks: int | None = None
    description: str = ""


class Source(Protocol):
    # For opening this source again: a URL without credentials, or an absolute path.
    address: str

    def datasets(self) -> list[Listing]: ...

    def read(
        self, name: str, version: str, progress: Progress, *, with_files: bool = False, commit: str = ""
    ) -> PublishedDataset:
        """If `commit` is given, git tasks are fetched at that commit instead of the one that the source names."""

"""How an unreviewed dataset resembles a known one. Pure functions."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from catalog.hashes import REDACTED
from catalog.identity import Catalog, KnownDataset, KnownRelease, ReportedDataset, last_part, named_releases


class Likeness(StrEnum):
    IDENTICAL = "identical"
    CHANGED = "changed"
    UNCONFIRMED = "unconfirmed"  # A known name, for which the catalog has no digest to compare.
    NEW = "new"


@dataclass(frozen=True)
class Lookalike:
    dataset: KnownDataset
    release: KnownRelease
    tasks: Mapping[str, Likeness]
    suggests_line_endings: bool

    @property
    def counts(self) -> Counter[Likeness]:
        return Counter(self.tasks.values())


def incomplete_release(reported: ReportedDataset, catalog: Catalog) -> tuple[KnownDataset, KnownRelease] | None:
    """The release that these tasks would belong to, if the digests that the catalog lacks turn out to match."""
    for dataset, release in named_releases(reported.name, reported.version, catalog):
        if reported.digests.keys() <= dataset.task_names and all(
            release.has(name, digest) or not release.hash_like(name, digest)
            for name, digest in reported.digests.items()
        ):
            return dataset, release
    return None


def find_lookalike(reported: ReportedDataset, catalog: Catalog) -> Lookalike | None:
    best: tuple[tuple[int, int, bool], Lookalike] | None = None
    for dataset in catalog:
        if not dataset.releases:
            continue
        candidate = _compare(reported, dataset)
        shared = len(reported.digests) - candidate.counts[Likeness.NEW]
        namesake = any(release.name in (reported.name, last_part(reported.name)) for release in dataset.releases)
        closeness = (shared, candidate.counts[Likeness.IDENTICAL], namesake)
        if (namesake or 2 * shared >= len(reported.digests)) and (best is None or closeness > best[0]):
            best = closeness, candidate
    return best[1] if best else None


def _compare(reported: ReportedDataset, dataset: KnownDataset) -> Lookalike:
    known_names = {last_part(name): name for name in dataset.task_names}

    def is_in(release: KnownRelease, name: str, digest: str) -> bool:
        # A search for a redacted checksum would read the whole catalog for each task.
        if REDACTED in digest:
            return release.has(known_names.get(last_part(name), ""), digest)
        return bool(release.tasks_with(digest))

    def likeness(name: str, digest: str) -> Likeness:
        known = known_names.get(last_part(name), "")
        if any(is_in(release, name, digest) for release in dataset.releases):
            return Likeness.IDENTICAL
        if any(release.hash_like(known, digest) for release in dataset.releases):
            return Likeness.CHANGED
        return Likeness.UNCONFIRMED if known else Likeness.NEW

    tasks = {name: likeness(name, digest) for name, digest in sorted(reported.digests.items())}
    release = max(
        dataset.releases,
        key=lambda release: (
            sum(is_in(release, *task) for task in reported.digests.items()),
            release.version == reported.version,
        ),
    )
    on_known_commit = bool(reported.commit) and any(release.commit == reported.commit for release in dataset.releases)
    return Lookalike(dataset, release, tasks, on_known_commit and set(tasks.values()) == {Likeness.CHANGED})

"""How an unreviewed dataset resembles a known one. Pure functions."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from catalog.identity import Catalog, Claim, KnownDataset, KnownRelease, named_releases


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


def last_part(name: str) -> str:
    return name.rpartition("/")[2]


def incomplete_release(claim: Claim, catalog: Catalog) -> tuple[KnownDataset, KnownRelease] | None:
    """The release that the claim would be of, if the digests that the catalog lacks turn out equal."""
    for dataset, release in named_releases(claim.name, claim.version, catalog):
        if claim.digests.keys() <= dataset.task_names and all(
            release.digests.get(name, digest) == digest for name, digest in claim.digests.items()
        ):
            return dataset, release
    return None


def find_lookalike(claim: Claim, catalog: Catalog) -> Lookalike | None:
    best: tuple[tuple[int, int, bool], Lookalike] | None = None
    for dataset in catalog:
        if not dataset.releases:
            continue
        candidate = _compare(claim, dataset)
        shared = len(claim.digests) - candidate.counts[Likeness.NEW]
        namesake = any(release.name in (claim.name, last_part(claim.name)) for release in dataset.releases)
        closeness = (shared, candidate.counts[Likeness.IDENTICAL], namesake)
        if (namesake or 2 * shared >= len(claim.digests)) and (best is None or closeness > best[0]):
            best = closeness, candidate
    return best[1] if best else None


def _compare(claim: Claim, dataset: KnownDataset) -> Lookalike:
    known_names = {last_part(name) for name in dataset.task_names}
    hashed_names = {last_part(name) for release in dataset.releases for name in release.digests}

    def likeness(name: str, digest: str) -> Likeness:
        if digest in dataset.digests:
            return Likeness.IDENTICAL
        if last_part(name) in hashed_names:
            return Likeness.CHANGED
        return Likeness.UNCONFIRMED if last_part(name) in known_names else Likeness.NEW

    tasks = {name: likeness(name, digest) for name, digest in sorted(claim.digests.items())}
    claimed = set(claim.digests.values())
    release = max(
        dataset.releases,
        key=lambda release: (len(claimed.intersection(release.digests.values())), release.version == claim.version),
    )
    on_known_commit = bool(claim.commit) and any(release.commit == claim.commit for release in dataset.releases)
    return Lookalike(dataset, release, tasks, on_known_commit and set(tasks.values()) == {Likeness.CHANGED})

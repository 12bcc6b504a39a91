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
    short_names = {name: last_part(name) for name in reported.digests}
    by_short_name, by_digest = _names_by(short_names), _names_by(reported.digests)
    redacted = [name for name, digest in reported.digests.items() if REDACTED in digest]
    candidates = []
    for dataset in (dataset for dataset in catalog if dataset.releases):
        known = {last_part(name): name for name in dataset.task_names}
        found = [
            {name for digest in release.hashes & by_digest.keys() for name in by_digest[digest]}
            # A search for a redacted checksum would read the whole catalog for each task.
            | {name for name in redacted if release.has(known.get(short_names[name], ""), reported.digests[name])}
            for release in dataset.releases
        ]
        identical = set().union(*found)
        shared = len(identical.union(*map(by_short_name.__getitem__, known.keys() & by_short_name.keys())))
        namesake = any(release.name in (reported.name, last_part(reported.name)) for release in dataset.releases)
        if namesake or 2 * shared >= len(reported.digests):
            candidates.append(((shared, len(identical), namesake), dataset, known, found))
    return _compare(reported, *max(candidates, key=lambda candidate: candidate[0])[1:]) if candidates else None


def _names_by(values: Mapping[str, str]) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for name, value in values.items():
        names.setdefault(value, []).append(name)
    return names


def _compare(
    reported: ReportedDataset, dataset: KnownDataset, known: dict[str, str], found: list[set[str]]
) -> Lookalike:
    """`known` has the dataset's tasks by their short names, and `found` the reported tasks that each release has."""

    def likeness(name: str) -> Likeness:
        if not (own := known.get(last_part(name))):
            return Likeness.NEW
        has_hash = any(release.hash_like(own, reported.digests[name]) for release in dataset.releases)
        return Likeness.CHANGED if has_hash else Likeness.UNCONFIRMED

    tasks = dict.fromkeys(sorted(reported.digests), Likeness.IDENTICAL)
    tasks |= {name: likeness(name) for name in set(tasks).difference(*found)}
    releases = zip(dataset.releases, found, strict=True)
    release, _ = max(releases, key=lambda each: (len(each[1]), each[0].version == reported.version))
    on_known_commit = bool(reported.commit) and any(release.commit == reported.commit for release in dataset.releases)
    return Lookalike(dataset, release, tasks, on_known_commit and set(tasks.values()) == {Likeness.CHANGED})

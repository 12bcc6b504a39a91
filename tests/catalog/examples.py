"""A small catalog, and claims to hold against it."""

import hashlib

from catalog.identity import KnownDataset, KnownRelease, ReportedDataset
from registries.addresses import registry_address


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def digests(names, edition="1"):
    return {name: "sha256:" + sha256(name + edition) for name in names}


def reported_dataset(tasks, name="bench", version="1", registry="https://r.example/r.json", unfiltered=True):
    return ReportedDataset(name, version, registry_address(registry), tasks, unfiltered)


RELEASES = [
    KnownRelease("bench", "1", digests("abcd")),
    KnownRelease("bench", "2", digests("abcd", "2")),
    KnownRelease("bench", "partial", digests("ab", "3")),
]
CATALOG = [KnownDataset("bench", "Bench", frozenset("abcd"), RELEASES, {"pair": frozenset("ab")})]

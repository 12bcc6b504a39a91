"""Compares releases with their sources. A sync fills gaps; only a maintainer's decision replaces a digest."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from django.utils import timezone

from catalog.acceptance import Acceptance
from catalog.changes import changing_catalog
from catalog.files import CatalogError, dataset_with_slug, release_hashes, set_hashes, set_tasks
from catalog.importing import Progress, catalog_document
from catalog.models import Dataset, Drift, Release
from registries.published import PublishedDataset, RegistryError
from registries.sources import open_source
from wording import count, few


class Outcome(NamedTuple):
    report: str
    failed: bool = False


def releases_of(slugs: Sequence[str]) -> list[Release]:
    datasets = list(map(dataset_with_slug, slugs)) or list(Dataset.objects.order_by("pk"))
    return [release for dataset in datasets for release in dataset.releases.all()]


def releases_to_fill() -> list[Release]:
    """The releases that lack digests and have a source to read them from."""
    releases = Release.objects.exclude(registry="").with_gaps().filter(n_missing__gt=0).select_related("dataset")
    return [release for release in releases if not release.is_on_hub]


def sync(slugs: Sequence[str], progress: Progress, only_gaps: bool = False) -> Iterator[Outcome]:
    """Yields an outcome for each release. A source that fails does not stop the others."""
    for release in releases_to_fill() if only_gaps else releases_of(slugs):
        try:
            yield Outcome(f"{release}: {sync_release(release, progress)}")
        except (RegistryError, CatalogError) as error:
            yield Outcome(f"{release}: nothing was changed. {error}", failed=True)


def sync_release(release: Release, progress: Progress) -> str:
    if not release.registry:
        return "it has no source to compare with."
    if release.is_on_hub:
        return "skipped. Harbor Hub cannot be synced with, as it has no anonymous API."
    read = partial(open_source(release.registry).read, release.name, release.version, partial(progress, str(release)))
    current = read()
    pinned: PublishedDataset | None = current
    if release.git_commit_id and current.git_commit_id != release.git_commit_id:
        pinned = None
        with suppress(RegistryError):
            pinned = read(commit=release.git_commit_id)
    with changing_catalog() as change:
        n_known = release.hashes.count()
        # If the source contradicts a known digest, its other digests are not trusted either.
        if pinned and "changed" not in changes_in(pinned, release):
            _fill_gaps(release, pinned)
        n_filled, changes = release.hashes.count() - n_known, changes_in(current, release)
        if changes:
            document = catalog_document(current, release.registry)
            Drift.objects.update_or_create(release=release, defaults={"changes": changes, "document": document})
        else:
            Drift.objects.filter(release=release).delete()
            Release.objects.filter(pk=release.pk).update(confirmed_at=timezone.now())
    filled = f"filled in {count(n_filled, 'digest')}; {count(change.n_moved, 'stored entry', 'stored entries')} moved."
    if not changes:
        return f"confirmed {count(n_known, 'digest')} and {filled}"
    how = "; ".join(f"{len(names):,} {kind} ({few(names, 10)})" for kind, names in changes.items())
    return (
        f"{filled} DRIFT: its source has moved, and no digest was overwritten. Tasks: {how}. "
        f"Decide under Moved releases in the admin, or with `catalog accept {release}`."
    )


def changes_in(published: PublishedDataset, release: Release) -> dict[str, list[str]]:
    known, names = release_hashes(release), set(release.dataset.tasks.values_list("name", flat=True))
    found = {name: task.hashes for name, task in published.tasks.items()}
    changes = {
        "changed": {name for name in known.keys() & found if not known[name].items() <= found[name].items()},
        "added": found.keys() - names,
        "removed": names - found.keys(),
        "unconfirmed": (names & found.keys()) - known.keys(),
    }
    return {kind: sorted(tasks) for kind, tasks in changes.items() if tasks}


def _fill_gaps(release: Release, published: PublishedDataset) -> None:
    metadata = dict(release.dataset.tasks.values_list("name", "metadata"))
    tasks = {name: task for name, task in published.tasks.items() if name in metadata}
    set_hashes(release, {name: task.hashes for name, task in tasks.items()})
    set_tasks(release.dataset, metadata | {name: {**task.metadata, **metadata[name]} for name, task in tasks.items()})


def accept_drift(drift: Drift, seen: str = "") -> str:
    """Makes the release its source's. `seen` is the fingerprint of the `Acceptance` that the maintainer was shown."""
    with changing_catalog() as change:
        if not (current := Drift.objects.filter(pk=drift.pk).first()):
            raise CatalogError("It has been decided already.")
        acceptance = Acceptance(current)
        if obstacle := acceptance.obstacle:
            raise CatalogError(obstacle)
        effects = acceptance.effects
        if seen and seen != acceptance.fingerprint:
            raise CatalogError(
                f"The source or the catalog has changed again since you opened this page. Accepting now would do "
                f"this: {' '.join(effects)}"
            )
        acceptance.apply()
    moved = count(change.n_moved, "stored entry", "stored entries")
    return f"{current.release} now has its source's tasks. {' '.join(effects)} {moved} moved."

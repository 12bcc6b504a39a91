"""Compares releases with their sources. A sync fills gaps; only a maintainer's decision replaces a digest."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from catalog.acceptance import OTHER_CHECKSUM, OTHER_METADATA, Acceptance
from catalog.changes import Change, changing_catalog
from catalog.edits import edited_subsets, keeping_edits
from catalog.files import CatalogError, dataset_with_slug, release_hashes, set_hashes, set_tasks
from catalog.importing import Progress, catalog_document, splits_in
from catalog.models import Dataset, Drift, Release
from registries.harbor import NoHarbor
from registries.published import HASHES, PublishedDataset, PublishedTask, RegistryError
from registries.sources import open_source
from wording import count, few


class Outcome(NamedTuple):
    report: str
    failed: bool = False
    has_news: bool = False


def releases_of(slugs: Sequence[str]) -> list[Release]:
    datasets = list(map(dataset_with_slug, slugs)) or list(Dataset.objects.order_by("pk"))
    return [release for dataset in datasets for release in dataset.releases.all()]


def releases_to_fill() -> list[Release]:
    """The releases that lack digests and have a source to read them from."""
    return list(Release.objects.exclude(registry="").with_gaps().filter(n_missing__gt=0).select_related("dataset"))


def sync(slugs: Sequence[str], progress: Progress, only_gaps: bool = False) -> list[Outcome]:
    """An outcome for each release, first those with something to read. A source that fails does not stop the others."""
    outcomes = []
    for release in releases_to_fill() if only_gaps else releases_of(slugs):
        try:
            outcome = sync_release(release, progress)
        except (RegistryError, CatalogError) as error:
            # Every site has Hub releases, and Harbor is optional. Its absence fails only those that were asked for.
            is_skipped = isinstance(error, NoHarbor) and not slugs and not only_gaps
            outcome = Outcome(f"{'skipped' if is_skipped else 'nothing was changed'}. {error}", failed=not is_skipped)
        outcomes.append(outcome._replace(report=f"{release}: {outcome.report}"))
    return sorted(outcomes, key=lambda outcome: (not outcome.has_news, not outcome.failed))


def sync_release(release: Release, progress: Progress) -> Outcome:
    if not release.registry:
        return Outcome("it has no source to compare with.")
    source = open_source(release.registry)
    read = partial(source.read, release.name, release.version, partial(progress, release.short_ref))
    # The Hub spells a digest out in full, but accepting must change this release and not add another.
    current = replace(read(), version=release.version)
    pinned: PublishedDataset | None = current
    if release.git_commit_id and current.git_commit_id != release.git_commit_id:
        pinned = None
        with suppress(RegistryError):
            pinned = read(commit=release.git_commit_id)
    with changing_catalog() as change:
        n_known, filled = release.hashes.count(), []
        # If the source contradicts a known digest, its other digests are not trusted either.
        if pinned and changes_in(pinned, release).keys().isdisjoint(("changed", OTHER_CHECKSUM)):
            filled = _fill_gaps(release, pinned)
        changes = changes_in(current, release)
        if changes:
            document = catalog_document(current, release.registry)
            Drift.objects.update_or_create(release=release, defaults={"changes": changes, "document": document})
        else:
            Drift.objects.filter(release=release).delete()
        if changes.keys() <= {OTHER_METADATA}:
            Release.objects.filter(pk=release.pk).update(confirmed_at=timezone.now())
    news = []
    if changes:
        how = "; ".join(f"{count(len(names), 'task')} {kind} ({few(names, 10)})" for kind, names in changes.items())
        news.append(
            f"DRIFT: {how}. Nothing was overwritten. "
            f"Decide under Moved releases in the admin, or with `catalog accept {release}`."
        )
    news += filled
    if filled or change != Change():
        news.append(change.describe())
    confirmed = [f"Confirmed {count(n_known, 'digest')}."] * bool(n_known and not changes)
    return Outcome(" ".join([*(news or ["No change."]), *confirmed]), has_news=bool(news))


def changes_in(published: PublishedDataset, release: Release) -> dict[str, list[str]]:
    known, metadata = release_hashes(release), dict(release.dataset.tasks.values_list("name", "metadata"))
    found = {name: task.hashes for name, task in published.tasks.items()}
    offered = keeping_edits(release.dataset, {name: task.metadata for name, task in published.tasks.items()})
    shared = known.keys() & found
    changed = {name for name in shared if known[name]["digest"] != found[name]["digest"]}
    changes = {
        "changed": changed,
        OTHER_CHECKSUM: {
            name
            for name in shared - changed
            if any(known[name][kind] != found[name].get(kind) for kind in HASHES if kind in known[name])
        },
        "added": found.keys() - metadata.keys(),
        "removed": metadata.keys() - found.keys(),
        "unconfirmed": (metadata.keys() & found.keys()) - known.keys(),
        OTHER_METADATA: {
            name
            for name in shared - changed
            if any(metadata[name].get(key) != value for key, value in offered[name].items())
        },
    }
    return {kind: sorted(tasks) for kind, tasks in changes.items() if tasks}


def _fill_gaps(release: Release, published: PublishedDataset) -> list[str]:
    """Returns a sentence for each kind of thing that it filled in."""
    names, known = set(release.dataset.tasks.values_list("name", flat=True)), release_hashes(release)
    tasks = {name: task for name, task in published.tasks.items() if name in names}
    set_hashes(release, {name: task.hashes for name, task in tasks.items()})
    unchecked = {name for name, hashes in known.items() if "checksum" not in hashes}
    numbers = {"digest": len(tasks.keys() - known.keys()), "checksum": len(unchecked & tasks.keys())}
    filled = [f"Filled in {count(number, noun)}." for noun, number in numbers.items() if number]
    # Once the tasks' files have been read, new metadata is drift. A dataset.toml confirms a release without them.
    if not release.confirmed_at or unchecked == names:
        filled += _fill_metadata(release.dataset, tasks)
    return filled


def _fill_metadata(dataset: Dataset, tasks: Mapping[str, PublishedTask]) -> list[str]:
    """Values and subsets that the dataset already has stay as they are."""
    old = dict(dataset.tasks.values_list("name", "metadata"))
    offered = keeping_edits(dataset, {name: task.metadata for name, task in tasks.items()})
    new = old | {name: offered[name] | old[name] for name in tasks}
    set_tasks(dataset, new)
    subsets = dict(dataset.subsets.values_list("name", "task_names"))
    taken = subsets.keys() | splits_in(old).keys() | edited_subsets(dataset)
    splits = {name: sorted(set(members)) for name, members in splits_in(new).items() if name not in taken}
    added = [
        dataset.subsets.create(name=name, task_names=members).name
        for name, members in splits.items()
        if members not in subsets.values()
    ]
    n_described = sum(new[name].keys() != old[name].keys() for name in tasks)
    described = [f"Filled in metadata of {count(n_described, 'task')}."] * bool(n_described)
    return described + [f"Splits added: {few(added, 10)}."] * bool(added)


def forecast(drift: Drift) -> str:
    """What accepting would do to the stored entries. It accepts and rolls back, so that the two cannot differ."""
    with transaction.atomic():
        with changing_catalog() as change:
            Acceptance(Drift.objects.get(pk=drift.pk)).apply()
        transaction.set_rollback(True)
    return change.describe(is_done=False)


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
    return f"{current.release} now has its source's tasks. {' '.join(effects)} {change.describe()}"

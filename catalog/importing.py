"""Adds a published dataset to the catalog, as a new dataset or as another release of a known one."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone

from catalog.changes import changing_catalog
from catalog.files import (
    CatalogError,
    Document,
    dataset_with_slug,
    load_dataset,
    load_release,
    parse_catalog_file,
    release_hashes,
)
from catalog.identity import short_reference, shown_version
from catalog.models import Dataset, Release
from catalog.models.datasets import validate_not_reserved, validate_slug
from catalog.quick import default_fixed
from registries.addresses import HARBOR_HUB
from registries.equivalence import differences
from registries.hub import check_package
from registries.published import PublishedDataset, RegistryError, Source
from registries.sources import open_source
from wording import count

# Called with the release that is being read, the number of its tasks read so far, and their total.
Progress = Callable[[str, int, int], None]
MOST_DIFFERENCES = 40


def split_reference(ref: str) -> tuple[str, str]:
    name, _, version = ref.strip().partition("@")
    if not name:
        raise CatalogError("Name the dataset as name@version.")
    return name, version


def default_source(ref: str) -> str:
    """As for Harbor, a name with an org is a Hub package."""
    name, version = split_reference(ref)
    if "/" not in name:
        raise CatalogError(f"Give a source for {name}. Only a Harbor Hub package, named org/name, needs none.")
    check_package(name, version)
    return HARBOR_HUB


def check_target(ref: str, slug: str = "", into: str = "") -> None:
    """Raises the errors that can be found before the download starts."""
    if not ref.isprintable():
        raise CatalogError(f"{ref!a} cannot be a dataset's name and version.")
    name, version = split_reference(ref)
    if " " in name + version:
        example = re.sub(r" +", "-", re.sub(r" *@ *", "@", ref.strip()))
        raise CatalogError(f"No runner can name a dataset that has a space in it. Write it as {example}.")
    if release := Release.objects.filter(name=name, version=version).first():
        raise CatalogError(
            f"{release} is already a release of {release.dataset}. Sync it to compare it with its source."
        )
    if into:
        dataset_with_slug(into)
    elif slug:
        try:
            Dataset._meta.get_field("slug").clean(slug, None)
        except ValidationError as error:
            raise CatalogError(f"{slug} cannot be a slug. {' '.join(error.messages)}") from error
        if Dataset.objects.filter(slug=slug).exists():
            raise CatalogError(f"The slug {slug} is taken. Choose another, or add this release into that dataset.")


def add_dataset(
    *,
    ref: str,
    source: Source,
    progress: Progress,
    slug: str = "",
    title: str = "",
    into: str = "",
    lasting: bool = True,
) -> tuple[Dataset, str]:
    """Returns the dataset and a report. A source that is not `lasting` is not recorded for later syncs."""
    check_target(ref, slug, into)
    name, version = split_reference(ref)
    published = source.read(name, version, partial(progress, short_reference(name, version)), with_files=bool(into))
    if not published.version:
        raise CatalogError(f"The source gives no version. Choose one, as in {published.name}@1.0.")
    document = catalog_document(published, source.address if lasting or source.address == HARBOR_HUB else "")
    ref = f"{published.name}@{published.version}"
    if into:
        _check_equivalent(dataset_with_slug(into), published, progress)
    with changing_catalog() as change:
        check_target(ref, slug, into)
        if into:
            dataset = load_release(dataset_with_slug(into), document["releases"][0]).dataset
        else:
            if source.address == HARBOR_HUB:
                check_new_package(published.name, {name: task.digest for name, task in published.tasks.items()})
            slug = slug or _free_slug(published)
            dataset = load_dataset(document | {"slug": slug, "title": title or document["title"]})
        dataset.releases.filter(name=published.name, version=published.version).update(confirmed_at=timezone.now())
    dataset.refresh_from_db()
    added = f"Added {ref} to {dataset.title} ({dataset.slug}), with {count(len(published.tasks), 'task')}."
    return dataset, " ".join(filter(None, [added, change.describe(), published.provenance, dataset.range_question]))


def catalog_document(published: PublishedDataset, address: str) -> Document:
    release = {
        "name": published.name,
        "version": published.version,
        "registry": address,
        "git_url": published.git_url,
        "git_commit_id": published.git_commit_id,
        "provenance": published.provenance or "Computed by this site from the published tasks.",
        "tasks": {name: task.hashes for name, task in published.tasks.items()},
    }
    metadata = {name: task.metadata for name, task in published.tasks.items()}
    document = {
        "slug": "",
        "title": f"{published.name} {shown_version(published.version)}"[:200],
        "description": published.description,
        "tasks": metadata,
        "subsets": splits_in(metadata),
        "quick_fixed": default_fixed(published.tasks),
        "releases": [release],
    }
    return parse_catalog_file(json.dumps(document).encode())


def splits_in(metadata: Mapping[str, Mapping[str, Any]]) -> dict[str, list[str]]:
    members = defaultdict(list)
    for name, values in metadata.items():
        splits = values.get("split")
        for split in splits if isinstance(splits, list) else [splits]:
            if isinstance(split, str | int) and split != "":
                members[_as_slug(str(split), "split")].append(name)
    return {split: names for split, names in members.items() if len(set(names)) < len(metadata)}


def _as_slug(words: str, prefix: str) -> str:
    slug = words[:50]
    try:
        validate_slug(slug)
    except ValidationError:
        slug = "-".join(re.findall(r"[a-z0-9]+", slug.lower()))
        # Or all names in another script would be one.
        if any(letter.isalnum() and not letter.isascii() for letter in words):
            slug = f"{slug[:43].strip('-') or prefix}-{hashlib.sha256(words.encode()).hexdigest()[:6]}"
    return f"{prefix}-{slug}".strip("-") if not slug or validate_not_reserved.regex.search(slug) else slug  # type: ignore[union-attr]


def _free_slug(published: PublishedDataset) -> str:
    for words in (published.name, f"{published.name} {shown_version(published.version)}"):
        if not Dataset.objects.filter(slug=(slug := _as_slug(words, "dataset"))).exists():
            return slug
    raise CatalogError(f"The slug {slug} is taken. Choose another.")


def check_new_package(name: str, digests: Mapping[str, str]) -> None:
    """A version has several refs, and jobs are placed by digests, so a second dataset could take the first's."""
    for release in Release.objects.filter(name=name):
        if release.is_on_hub and dict(release.hashes.values_list("task__name", "digest")) == digests:
            raise CatalogError(
                f"It has the same tasks as {release.short_ref}, so its jobs already reach {release.dataset}. "
                f"To list this ref too, add it into {release.dataset.slug}."
            )


def _check_equivalent(dataset: Dataset, candidate: PublishedDataset, progress: Progress) -> None:
    digests = {name: task.digest for name, task in candidate.tasks.items()}
    catalogued = {
        release: {name: pair["digest"] for name, pair in release_hashes(release).items()}
        for release in dataset.releases.all()
    }
    names = set(dataset.tasks.values_list("name", flat=True))
    if digests in catalogued.values() and digests.keys() == names:
        return
    if any(task.files is None for task in candidate.tasks.values()):
        raise CatalogError(
            f"Its digests are not those of {dataset.title}, and a dataset.toml has no files to compare. "
            "Add it as a dataset of its own."
        )
    faults = []
    for release in (release for release in catalogued if release.registry):
        try:
            known = open_source(release.registry).read(
                release.name,
                release.version,
                partial(progress, release.short_ref),
                with_files=True,
                commit=release.git_commit_id,
            )
        except RegistryError as error:
            faults.append(str(error))
            continue
        if known.tasks.keys() != names or any(known.tasks[name].digest != d for name, d in catalogued[release].items()):
            faults.append(f"The source of {release} no longer holds the catalogued tasks; sync it first.")
        elif lines := differences(known, candidate):
            more = [f"… and {len(lines) - MOST_DIFFERENCES:,} more"] if len(lines) > MOST_DIFFERENCES else []
            opening = f"It is not the same benchmark as {release}. Add it as a dataset of its own. The differences:"
            raise CatalogError("\n  ".join([opening, *lines[:MOST_DIFFERENCES], *more]))
        else:
            return
    reason = " ".join(faults) or "None of its releases has a source; give one a registry in the admin."
    raise CatalogError(f"Its digests are not those of {dataset.title}, whose files cannot be compared. {reason}")

"""Loads and exports catalog files. Each describes one known dataset as JSON."""

import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from catalog.models import Dataset, Release, Subset, Task, TaskHash
from catalog.quick import HALF
from catalog.rules import Rules
from registries.published import HASHES
from wording import few

Document = dict[str, Any]
DATASET_FIELDS = ("title", "description", "licence", "homepage", "leaderboard", "known_issues")
RELEASE_FIELDS = ("registry", "git_url", "git_commit_id", "provenance")
HASH_FIELDS = (*HASHES, "earlier_checksums")


class CatalogError(Exception):
    """A problem that a maintainer can fix. The message is shown to them."""


def dataset_with_slug(slug: str) -> Dataset:
    if dataset := Dataset.objects.filter(slug=slug).first():
        return dataset
    slugs = few(Dataset.objects.values_list("slug", flat=True), 30)
    raise CatalogError(f"No dataset has the slug {slug}. There are: {slugs}.")


def parse_catalog_file(data: bytes) -> Document:
    try:
        document: Document = json.loads(data)
        written = json.dumps(document, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError) as error:
        raise CatalogError(f"It is not valid JSON: {error}") from error
    if b"\\u0000" in written.replace(b"\\\\", b""):
        raise CatalogError("It has a NUL character in it.")
    schema = json.loads((Path(__file__).parent / "file.schema.json").read_bytes())
    if fault := best_match(Draft202012Validator(schema).iter_errors(document)):
        raise CatalogError(f"It is not a catalog file: at {fault.json_path}, {fault.message[-200:]}")
    return document


def check_known_tasks(what: str, names: Collection[str], tasks: Collection[str]) -> None:
    if unknown := set(names).difference(tasks):
        raise CatalogError(f"{what} names tasks that the dataset does not have: {few(unknown, 10)}.")


def check_quick_fixed(names: Collection[str], tasks: Collection[str]) -> None:
    check_known_tasks("The quick set", names, tasks)
    if len(set(names)) not in (0, HALF):
        raise CatalogError(f"A quick set has exactly {HALF} fixed tasks, not {len(set(names))}.")
    if names and len(tasks) < 2 * HALF:
        raise CatalogError(f"A quick set needs a dataset of at least {2 * HALF} tasks, and this one has {len(tasks)}.")


def load_dataset(document: Document, **more: Any) -> Dataset:
    """Add or update a dataset. Releases, subsets and hashes that the file does not mention stay.

    `more` are fields that no file has.
    """
    dataset = Dataset.objects.filter(slug=document["slug"]).first() or Dataset(slug=document["slug"])
    quick_fixed = sorted(set(document.get("quick_fixed", dataset.quick_fixed)))
    check_quick_fixed(quick_fixed, document["tasks"])
    described = {field: document[field] for field in DATASET_FIELDS if field in document}
    if "other_repositories" in document:
        described["other_repositories"] = "\n".join(document["other_repositories"])
    if "follows" in document:
        described["follows"] = _followed(document["follows"]) if document["follows"] else None
    if "reward_range" in document:
        described |= {"reward_range": document["reward_range"], "range_state": Dataset.RangeState.SET}
    if "rules" in document:
        given = {name: value for name, value in (document["rules"] or {}).items() if value is not None}
        described |= Rules(**given)._asdict()
    _update(dataset, described | {"quick_fixed": quick_fixed} | more)
    set_tasks(dataset, document["tasks"])
    for name, members in document.get("subsets", {}).items():
        subset = dataset.subsets.filter(name=name).first() or Subset(dataset=dataset, name=name)
        _update(subset, {"task_names": sorted(set(members))})
    for subset in dataset.subsets.all():
        check_known_tasks(f"The subset {subset.name}", subset.task_names, document["tasks"])
    for release in document["releases"]:
        load_release(dataset, release)
    return dataset


def _followed(slug: str) -> Dataset:
    try:
        return dataset_with_slug(slug)
    except CatalogError as error:
        raise CatalogError(f"Load the dataset that it follows first, or leave out `follows`. {error}") from error


def load_release(dataset: Dataset, document: Document) -> Release:
    identity = {"name": document["name"], "version": document["version"]}
    release = Release.objects.filter(**identity).first() or Release(dataset=dataset, **identity)
    if release.dataset != dataset:
        raise CatalogError(f"{release} is already a release of {release.dataset}.")
    _update(release, {field: document[field] for field in RELEASE_FIELDS if field in document})
    set_hashes(release, document["tasks"])
    return release


def set_tasks(dataset: Dataset, metadata: Mapping[str, Document]) -> None:
    gone = [pk for pk, name in dataset.tasks.values_list("pk", "name") if name not in metadata]
    Task.objects.filter(pk__in=gone).delete()
    tasks = [Task(dataset=dataset, name=name, metadata=values) for name, values in sorted(metadata.items())]
    Task.objects.bulk_create(
        tasks, batch_size=1000, update_conflicts=True, unique_fields=["dataset", "name"], update_fields=["metadata"]
    )


def set_hashes(release: Release, hashes: Mapping[str, Document]) -> None:
    task_ids = dict(release.dataset.tasks.values_list("name", "pk"))
    check_known_tasks(f"The release {release}", hashes, task_ids)
    known, rows = release_hashes(release), []
    for name, given in hashes.items():
        old, new = known.get(name, {}), {kind: given[kind] for kind in HASH_FIELDS if kind in given}
        # A checksum that is left out stays, unless the task has changed.
        is_unchanged = all(old.get(kind, value) == value for kind, value in new.items())
        rows.append(TaskHash(release=release, task_id=task_ids[name], **(old | new if is_unchanged else new)))
    TaskHash.objects.bulk_create(
        rows, batch_size=1000, update_conflicts=True, unique_fields=["release", "task"], update_fields=HASH_FIELDS
    )


def release_hashes(release: Release) -> dict[str, Document]:
    return {
        name: {kind: value for kind, value in zip(HASH_FIELDS, values, strict=True) if value}
        for name, *values in sorted(release.hashes.values_list("task__name", *HASH_FIELDS))
    }


def export_dataset(dataset: Dataset) -> Document:
    tasks = sorted(dataset.tasks.all(), key=lambda task: task.name)
    return {
        **_filled(dataset, "slug", *DATASET_FIELDS),
        **({"other_repositories": dataset.other_repositories.split()} if dataset.other_repositories else {}),
        **({"follows": dataset.follows.slug} if dataset.follows else {}),
        "tasks": {task.name: task.metadata for task in tasks},
        "subsets": {subset.name: subset.task_names for subset in dataset.subsets.all()},
        "quick_fixed": dataset.quick_fixed,
        **({} if dataset.range_state == Dataset.RangeState.ASKED else {"reward_range": dataset.reward_range}),
        **({} if dataset.rules == Rules() else {"rules": dataset.rules._asdict()}),
        "releases": [
            {**_filled(release, "name", "version", *RELEASE_FIELDS), "tasks": release_hashes(release)}
            for release in dataset.releases.all()
        ],
    }


def _filled(row: models.Model, *fields: str) -> Document:
    return {field: getattr(row, field) for field in fields if getattr(row, field)}


def _update(row: models.Model, values: Document) -> None:
    """Saves only if a value differs, so that the row's history lists only real changes."""
    if row.pk and all(getattr(row, field) == value for field, value in values.items()):
        return
    for field, value in values.items():
        setattr(row, field, value)
    try:
        row.full_clean()
    except ValidationError as error:
        faults = " ".join(f"{field}: {' '.join(messages)}" for field, messages in error.message_dict.items())
        raise CatalogError(f"The {row._meta.verbose_name} {row} is not valid. {faults}") from error
    row.save()

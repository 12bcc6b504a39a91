"""Puts entries on their boards, and keeps the boards in step with the catalog."""

from collections.abc import Sequence
from typing import Any

from boards.checks.datasets import CATALOG_CODES, check_dataset
from boards.checks.findings import status_of, unranking_first
from boards.models import Board, BoardTasks, Entry, EntryDetail
from catalog.identity import Catalog, KnownDataset
from catalog.models import Dataset
from catalog.task_sets import Placement, place, standing_placements


def place_entry(entry: Entry, detail: EntryDetail, catalog: Catalog) -> None:
    """Set the entry's board, its findings about the dataset, and so its status. The caller saves it."""
    claim = detail.claim
    placement = place(claim, catalog)
    known = placement.identity.release
    entry.board = Board.objects.filter(key=placement.board_key).first() or _save_board(placement, claim.digest)
    entry.release = known.ref if known else ""
    others = [found for found in entry.findings if found["code"] not in CATALOG_CODES]
    entry.findings = unranking_first([*others, *check_dataset(claim, detail.checksums, placement.identity, catalog)])
    entry.status = status_of(entry.findings, baseline=entry.status == Entry.Status.BASELINE)


def follow_catalog(catalog: Catalog, changed: Sequence[KnownDataset], **_: Any) -> None:
    slugs = {dataset.slug for dataset in changed}
    Board.objects.filter(dataset_key__in=slugs).update(is_standing=False)
    for dataset in catalog:
        if dataset.slug in slugs:
            Board.objects.filter(dataset_key=dataset.slug).update(label=dataset.title)
            for placement in standing_placements(dataset):
                _save_board(placement, is_standing=True)


def _save_board(placement: Placement, digest: str = "", is_standing: bool = False) -> Board:
    identity, task_set = placement.identity, placement.task_set
    board, _ = Board.objects.update_or_create(
        key=placement.board_key,
        defaults={
            "slug": placement.slug,
            "dataset": Dataset.objects.get(slug=identity.key) if identity.dataset else None,
            "dataset_key": identity.key,
            "label": identity.label,
            "digest": "" if identity.dataset else digest,
            "kind": task_set.kind,
            "task_set": task_set.label,
            "n_tasks": len(task_set.names),
            "is_standing": is_standing,
        },
    )
    BoardTasks.objects.update_or_create(board=board, defaults={"names": sorted(task_set.names)})
    return board

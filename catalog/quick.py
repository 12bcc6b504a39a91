"""Quick sets: a dataset's fixed tasks, and as many again drawn for each run. Pure functions."""

import hashlib
from collections.abc import Collection
from random import Random

from catalog.identity import KnownDataset

HALF = 10


def default_fixed(names: Collection[str]) -> list[str]:
    """Chosen by the hash of each name, so that nobody picks them. Empty if the dataset is too small."""
    by_hash = sorted(names, key=lambda name: hashlib.sha256(f"quick/{name}".encode()).digest())
    return sorted(by_hash[:HALF]) if len(names) >= 2 * HALF else []


def has_quick_set(dataset: KnownDataset) -> bool:
    return len(dataset.quick_fixed) == HALF and len(dataset.task_names) >= 2 * HALF


def draw_tasks(dataset: KnownDataset, dice: Random) -> list[str]:
    return sorted(dice.sample(sorted(dataset.task_names - dataset.quick_fixed), HALF))

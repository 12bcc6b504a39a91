"""Tasks' metadata as people edit it: its limits, and saving many values at once."""

import json
from collections.abc import Iterable
from typing import Any

from catalog.edits import Difference, Metadata, set_value
from catalog.files import CatalogError, set_tasks
from catalog.models import Dataset
from wording import few, size

MOST_KEYS, MOST_BYTES, MOST_DEPTH = 100, 16 * 2**20, 20


class StorableDecoder(json.JSONDecoder):
    """Refuses what a database could not store, or a page not show."""

    def decode(self, s: str, *args: Any, **kwargs: Any) -> Any:
        try:
            value = super().decode(s, *args, **kwargs)
            written = json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
            if b"\\u0000" not in written and _depth(value) <= MOST_DEPTH:
                return value
        except (ValueError, RecursionError):
            pass
        raise json.JSONDecodeError("It cannot be stored", s, 0)


def _depth(value: Any) -> int:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return 1 + max(map(_depth, inner), default=0)


def metadata_in(dataset: Dataset) -> dict[str, dict[str, Any]]:
    return dict(dataset.tasks.values_list("name", "metadata"))


def check_growth(before: Metadata, after: Metadata) -> None:
    """A dataset that was imported with more may keep it."""
    n_before, n_after = (len(set().union(*each.values())) for each in (before, after))
    if n_after > max(n_before, MOST_KEYS):
        raise CatalogError(f"A dataset's metadata can have {MOST_KEYS} keys, and this would make {n_after:,}.")
    n_before, n_after = (len(json.dumps(each, ensure_ascii=False).encode()) for each in (before, after))
    if n_after > max(n_before, MOST_BYTES):
        raise CatalogError(f"A dataset's metadata can take {size(MOST_BYTES)}, and this would make {size(n_after)}.")


def changed(stored: Metadata, changes: Iterable[Difference]) -> dict[str, dict[str, Any]]:
    """Raises CatalogError if a value is no longer the one that its change replaces."""
    after, stale = {name: {**values} for name, values in stored.items()}, []
    for each in changes:
        if each.name in after and after[each.name].get(each.key) in (each.before, each.after):
            set_value(after[each.name], each.key, each.after)
        else:
            stale.append(each.label)
    if stale:
        raise CatalogError(f"Nothing was saved. Changed since the preview: {few(stale)}. Choose the file again.")
    check_growth(stored, after)
    return after


def save_changes(dataset: Dataset, changes: Iterable[Difference]) -> None:
    set_tasks(dataset, changed(metadata_in(dataset), changes))

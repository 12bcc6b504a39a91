"""Brings entries, pools and proposals in step with a changed catalog, and counts what that did."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from boards.leaderboard.placement import place_after_catalog_change
from boards.leaderboard.reward_ranges import settle_assumed_ranges
from boards.models import Entry, Job
from boards.moderation.proposals import close_added
from boards.pools.refresh import refresh_after_catalog_change
from catalog.changes import Change
from catalog.identity import Catalog, KnownDataset
from catalog.task_sets import Kind

BOARDS = {
    Kind.FULL.value: "the full board",
    Kind.NAMED.value: "a subset's board",
    Kind.QUICK.value: "the quick board",
    Kind.SELECTION.value: "a selection's board",
}


class Place(NamedTuple):
    board: int
    dataset: int | None
    kind: str
    status: str


def follow_catalog(catalog: Catalog, changed: Sequence[KnownDataset], change: Change, **_: Any) -> None:
    before = _places()
    place_after_catalog_change(catalog, changed)
    refresh_after_catalog_change(changed)
    close_added()
    settle_assumed_ranges()
    for pk, now in _places().items():
        was = before.get(pk, now)
        if now.board != was.board:
            change.moved[BOARDS[now.kind] if now.dataset else "an unreviewed board"] += 1
        if now.status != was.status:
            change.n_unranked += now.status == Entry.Status.UNRANKED
            change.n_ranked += now.status == Entry.Status.RANKED


def _places() -> dict[int, Place]:
    """No count includes a draft, and a pooled entry stands for its members."""
    entries = Entry.objects.filter(pooled_in=None).exclude(job__state=Job.State.DRAFT)
    rows = entries.values_list("pk", "board", "board__dataset", "board__kind", "status")
    return {row[0]: Place(*row[1:]) for row in rows}

"""The dataset and task set of several entries together."""

from dataclasses import replace

from boards.pools.groups import Group
from catalog.changes import current_catalog
from catalog.identity import Identity, ReportedDataset
from catalog.task_sets import Kind, Placement, classify, place


def place_group(group: Group) -> tuple[Placement, ReportedDataset]:
    """Also returns what one job of all its tasks would report. A known dataset's tasks go by the catalog's names."""
    last = group.members[-1]
    if not last.board.is_known:
        is_full = any(member.board.kind == Kind.FULL for member in group.members)
        reported = replace(last.detail.reported_dataset, digests=group.digests, unfiltered=is_full)
        return place(reported, ()), reported
    dataset = next(each for each in current_catalog() if each.slug == last.board.dataset_key)
    releases = {release.ref: release for release in dataset.releases}
    digests = {}
    for member in reversed(group.members):
        known, renamed = releases[member.release].digests, member.detail.renamed
        for own, digest in member.detail.digests.items():
            name = renamed.get(own, own)
            digests[name] = known.get(name, digest)
    placement = Placement(Identity(dataset.slug, dataset.title, dataset), classify(frozenset(digests), dataset))
    return placement, replace(last.detail.reported_dataset, digests=digests)

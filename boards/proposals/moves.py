"""Which stored entries a proposed dataset would take, and whether they would rank there. It changes nothing."""

from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from django.core.cache import caches
from django.db import transaction
from django.db.models import Q

from boards.findings.base import Finding
from boards.jobfiles.values import fingerprint
from boards.models import Board, Entry, Proposal, Section
from boards.models.entry_queries import EntryQuerySet
from boards.proposals.adding import add_to_catalog
from boards.proposals.contents import Contents, contents_of
from catalog.changes import changing_catalog, current_catalog
from catalog.files import CatalogError
from catalog.identity import KnownDataset, identify

if TYPE_CHECKING:
    from hbench_site.models import User


class Move(NamedTuple):
    entry: Entry
    task_set: str
    reasons: list[Finding]

    @property
    def loses_rank(self) -> bool:
        return bool(self.reasons) and self.entry.status == Entry.Status.RANKED


def moves_to(
    proposal: Proposal, contents: Contents, slug: str, viewer: "User", count: Callable[[], None]
) -> list[Move]:
    """Of the public entries, and those of its author that the viewer may see. A pooled entry stands for its members.

    Finding out holds the write lock, so the answer is kept until one of them changes, and `count` may refuse a new one.
    """
    shown = Entry.objects.visible_to(viewer).filter(
        ~Q(section=Section.NOT_PUBLIC) | Q(owner__in=proposal.owner.related_ids)
    )
    if not (taken := sorted(_taken_by(contents.as_known(proposal, slug), shown))):
        return []
    versions = Board.objects.filter(entries__in=taken).order_by("pk").values_list("updated_at", flat=True).distinct()
    key = "moves-" + fingerprint([proposal.version, slug, taken, list(map(str, versions))])
    if (places := caches["boards"].get(key)) is None:
        count()
        caches["boards"].set(key, places := _try_adding(proposal, contents, slug))
    entries = shown.for_display().defer("board__facets").in_bulk(places)
    moves = [Move(entries[pk], *places[pk]) for pk in sorted(entries, reverse=True)]
    return sorted(moves, key=lambda move: (not move.entry.board.is_known, not move.loses_rank))


def takes_others(proposal: Proposal, slug: str, previewed: str) -> bool:
    """Of two datasets that fit a job equally, the first by slug gets it."""
    if slug == previewed or not (contents := contents_of(proposal)):
        return False
    first, second = (_taken_by(contents.as_known(proposal, each), Entry.objects.public()) for each in (slug, previewed))
    return set(first) != set(second)


def _try_adding(proposal: Proposal, contents: Contents, slug: str) -> dict[int, tuple[str, list[Finding]]]:
    """Each entry's task set and reasons afterwards, by its id. A pooled entry that is new goes by a member's."""
    places = {}
    with transaction.atomic():
        try:
            with changing_catalog():
                pooled = set(Entry.objects.filter(job=None).values_list("pk", flat=True))
                add_to_catalog(proposal, contents, slug)
        except CatalogError:
            return {}
        listed = Entry.objects.filter(board__dataset_key=slug, pooled_in=None).select_related("board")
        for entry in listed.defer("board__facets"):
            pk = entry.pk if entry.job_id or entry.pk in pooled else entry.members.earliest("pk").pk
            places[pk] = entry.board.shown_task_set, entry.reasons * (entry.status != Entry.Status.BASELINE)
        transaction.set_rollback(True)
    return places


def _taken_by(dataset: KnownDataset, entries: EntryQuerySet) -> list[int]:
    """Entries that report the same tasks under the same name share an identity, so one is read for all."""
    release, catalog = dataset.releases[0], (*current_catalog(), dataset)
    by_name = Q(dataset_name=release.name, dataset_version__in=["", release.version])
    by_digests = Q(detail__by_name=False, board__n_tasks__lte=len(dataset.task_names))
    same = ("board", "dataset_name", "dataset_version", "dataset_digest", "detail__by_name")
    alike = defaultdict(list)
    for pk, *key in entries.exclude(job=None).filter(by_name | by_digests).values_list("pk", *same):
        alike[tuple(key)].append(pk)
    groups = {pks[0]: pks for pks in alike.values()}
    firsts = Entry.objects.filter(pk__in=list(groups)).select_related("detail")
    taken = []
    for entry in firsts.defer("detail__checksums", "detail__settings").iterator(20):
        reported = entry.detail.reported_dataset
        if identify(reported, (dataset,)).dataset and identify(reported, catalog).dataset is dataset:
            taken += groups[entry.pk]
    return taken

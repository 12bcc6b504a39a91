"""Which stored entries a proposed dataset would take, and whether they would rank there. It changes nothing."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from django.db.models import Q

from boards.entries.placing import Placed, place_part, place_together
from boards.findings.base import Finding
from boards.findings.board_rules import check_rules, without_allowed
from boards.findings.codes import one_of_each, unranks
from boards.models import Entry, Proposal, Section
from boards.models.entry_queries import EntryQuerySet
from catalog.changes import current_catalog
from catalog.identity import KnownDataset, identify
from catalog.task_sets import TaskSet

if TYPE_CHECKING:
    from hbench_site.models import User

# The reasons for being unranked that another dataset decides anew.
OF_THE_DATASET = {"checksum-mismatch", "reward-out-of-range", "limits-changed", "too-few-attempts", "no-trajectories"}


class Move(NamedTuple):
    entry: Entry
    task_set: TaskSet
    reasons: list[Finding]

    @property
    def loses_rank(self) -> bool:
        return bool(self.reasons) and self.entry.status == Entry.Status.RANKED


def by_its_author(proposal: Proposal) -> Q:
    return Q(owner__in=[proposal.owner_id, proposal.author_id or proposal.owner_id])


def moves_to(dataset: KnownDataset, proposal: Proposal, viewer: "User") -> list[Move]:
    """Of the public entries, and those of its author that the viewer may see. A pooled entry stands for its members."""
    shown = Entry.objects.visible_to(viewer).filter(~Q(section=Section.NOT_PUBLIC) | by_its_author(proposal))
    parts = Entry.objects.filter(pk__in=_taken_by(dataset, shown)).as_parts().defer("detail__settings")
    # By the entry that a board lists.
    placed, found = defaultdict[int, list[Placed]](list), defaultdict[int, list[Finding]](list)
    for part in parts.order_by("pk").iterator(20):
        own, pk = place_part(part, (dataset,)), part.pooled_in_id or part.pk
        found[pk] += without_allowed([*part.detail.findings, *own.findings], dataset.rules)
        placed[pk] = [place_together([*placed[pk], own])] if placed[pk] else [own]
    entries = shown.filter(pk__in=list(placed)).for_display().defer("board__facets").order_by("-pk")
    moves = [Move(it, placed[it.pk][0].placement.task_set, _reasons(it, found[it.pk], dataset)) for it in entries]
    return sorted(moves, key=lambda move: (not move.entry.board.is_known, not move.loses_rank))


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


def _reasons(entry: Entry, of_parts: Sequence[Finding], dataset: KnownDataset) -> list[Finding]:
    if entry.status == Entry.Status.BASELINE:
        return []
    anew = [*of_parts, *check_rules(dataset.rules, entry.attempts, entry.n_passed, entry.n_unseen)]
    lasting = [each for each in entry.reasons if each["code"] not in OF_THE_DATASET]
    return [*one_of_each(each for each in anew if each["code"] in OF_THE_DATASET and unranks(each)), *lasting]

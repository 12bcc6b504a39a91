"""Makes an edit, and finds what it did to the boards. A preview is the same edit, rolled back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from django.db.models import QuerySet

from boards.access.visibility import acts_for
from boards.curating.history import shown
from boards.jobfiles.values import fingerprint
from boards.models import Action, Board, Decision, Entry, Section
from catalog.changes import changing_catalog
from catalog.edits import recording
from catalog.models import Dataset, Edit
from catalog.models.datasets import all_follows
from catalog.versions import other_versions
from wording import count

if TYPE_CHECKING:
    from hbench_site.models import User

MOST_LISTED = 200


class Place(NamedTuple):
    board: str
    task_set: str
    is_unranked: bool
    is_public: bool


class Group(NamedTuple):
    """Entries that an edit does the same to."""

    verb: str
    done: str
    # Where each is afterwards, by its id.
    places: dict[int, Place]

    def size(self) -> str:
        return count(len(self.places), "entry", "entries")


@dataclass
class Effects:
    """Only entries that the editor may see are in it, so that no count tells of the others."""

    edit: Edit
    groups: list[Group]
    # The boards on the home page that it changes, takes off or puts there.
    featured: list[str]

    @property
    def fingerprint(self) -> str:
        return fingerprint([self.edit.changes, self.groups, self.featured])

    def summary(self, only_public: bool = False) -> str:
        sizes = (
            (group.done, sum(place.is_public or not only_public for place in group.places.values()))
            for group in self.groups
        )
        return " ".join(f"It {done} {count(n, 'entry', 'entries')}." for done, n in sizes if n)

    def listed(self) -> list[dict[str, Any]]:
        """For the preview, once the edit is rolled back. The curator's own entries come first."""
        curator, lists = self.edit.dataset.curator, []
        own = curator.related_ids if curator else set()
        owned = set(Entry.objects.filter(owner__in=own).values_list("pk", flat=True))
        for group in self.groups:
            first = sorted(group.places, key=lambda pk: pk not in owned)[:MOST_LISTED]
            entries = Entry.objects.for_display().in_bulk(first)
            rows = [(entries[pk], group.places[pk], pk in owned) for pk in first if pk in entries]
            lists.append({"group": group, "rows": rows, "n_own": len(owned.intersection(group.places))})
        return lists


def make_edit(dataset: Dataset, user: "User", save: Callable[[], object], reason: str = "") -> Effects:
    """Call it under the write lock. A maintainer who is also the curator acts as the curator."""
    edit = Edit(dataset=dataset, by=user, reason=reason, role=Edit.Role.MAINTAINER)
    if acts_for(user, dataset.curator_id):
        edit.role, edit.curator = Edit.Role.CURATOR, dataset.curator
    # A pool on a later version carries this one's trials.
    boards = Board.objects.filter(dataset_key__in=[dataset.slug, *other_versions(dataset.slug, all_follows())])
    before, featured = _places(boards, user), _featured(boards)
    with changing_catalog(), recording(edit):
        save()
    boards.renew_versions()
    pairs = [(pk, before[pk], now) for pk, now in _places(boards, user).items() if pk in before]
    groups = [
        Group("unrank", "unranked", {pk: now for pk, was, now in pairs if now.is_unranked > was.is_unranked}),
        Group("rank", "ranked", {pk: now for pk, was, now in pairs if now.is_unranked < was.is_unranked}),
        Group("move", "moved", {pk: now for pk, was, now in pairs if now.board != was.board}),
    ]
    touched = sorted({name for name, *_ in featured ^ _featured(boards)})
    return Effects(edit, [group for group in groups if group.places], touched)


def log_rules(effects: Effects) -> Decision:
    """The line is only a record: nothing derives from it, and it cannot be reversed."""
    edit = effects.edit
    lines = [f"{each.label}: {each.before} → {each.after}" for each in shown(edit.changes)]
    return Decision.objects.create(
        action=Action.RULES,
        dataset_key=edit.dataset.slug,
        reason=edit.reason,
        created_at=edit.created_at,
        by=edit.curator or edit.by,
        is_by_curator=edit.role == Edit.Role.CURATOR,
        change="\n".join([*lines, effects.summary(only_public=True)]).strip(),
    )


def hide_values(edit: Edit, is_hidden: bool) -> None:
    """Its reason also stands on the log, if it changed the rules."""
    Edit.objects.filter(pk=edit.pk).update(is_hidden=is_hidden)
    logged = Decision.objects.filter(action=Action.RULES, dataset_key=edit.dataset.slug, created_at=edit.created_at)
    logged.update(reason="A maintainer has hidden its reason." if is_hidden else edit.reason)


def _places(boards: QuerySet[Board], user: "User") -> dict[int, Place]:
    """A pooled entry stands for its members."""
    entries = Entry.objects.visible_to(user).filter(board__in=boards, pooled_in=None)
    rows = list(entries.order_by("-score", "pk").values_list("pk", "board", "status", "section"))
    found = Board.objects.defer("facets").in_bulk({board for _, board, *_ in rows})
    return {
        pk: Place(
            found[board].slug,
            found[board].shown_task_set,
            status == Entry.Status.UNRANKED,
            section != Section.NOT_PUBLIC,
        )
        for pk, board, status, section in rows
    }


def _featured(boards: QuerySet[Board]) -> set[tuple[str, bool, str]]:
    """A board whose subset has other tasks is no longer the one that a maintainer chose."""
    chosen = boards.exclude(featured_order=None)
    listed = set(Board.objects.featured().values_list("pk", flat=True))
    return {(str(each), each.pk in listed, fingerprint(each.tasks.names)) for each in chosen.select_related("tasks")}

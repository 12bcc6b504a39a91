"""Records what a change did to the parts of a dataset that a curator keeps."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from django.db.models import QuerySet

from catalog.models import Dataset, Edit
from catalog.rules import Rules
from wording import few

DESCRIPTION_FIELDS = ("description", "homepage", "leaderboard", "known_issues")
FIELD, SUBSET, METADATA = "field", "subset", "metadata"
N_FIRST = 8
# By task.
Metadata = Mapping[str, Mapping[str, Any]]


class Difference(NamedTuple):
    """None stands for no value. Of a subset, `before` has the tasks that left it, and `after` those that joined."""

    part: str
    # Of the field, the subset or the task.
    name: str
    key: str
    before: Any
    after: Any

    @property
    def label(self) -> str:
        if self.part == FIELD:
            return str(Dataset._meta.get_field(self.name).verbose_name).capitalize()  # type: ignore[union-attr]
        return f"Subset {self.name}" if self.part == SUBSET else f"{self.name}: {self.key}"


@contextmanager
def recording(edit: Edit) -> Iterator[None]:
    """Saves the edit if the block changes anything. Use it under the write lock."""
    before = _values(edit.dataset_id)
    yield
    after = _values(edit.dataset_id)
    edit.changes = [
        _difference(place, before.get(place), after.get(place))
        for place in before | after
        # Python takes 1, 1.0 and True for equal.
        if (old := before.get(place)) != (new := after.get(place)) or type(old) is not type(new)
    ]
    edit.first_changes, edit.n_changes = edit.changes[:N_FIRST], len(edit.changes)
    edit.summary = few(map(_summary, edit.changes), 5)
    if edit.changes:
        edit.save()


def _summary(change: Difference) -> str:
    if change.part == SUBSET:
        how = "added" if change.before is None else "removed" if change.after is None else "changed"
        return f"{change.label} {how}"
    return "Metadata" if change.part == METADATA else change.label


def _values(dataset_id: int) -> dict[tuple[str, str, str], Any]:
    dataset = Dataset.objects.get(pk=dataset_id)
    fields = {name: getattr(dataset, name) for name in ("title", *DESCRIPTION_FIELDS, *Rules._fields)}
    # By id, so that no name outlasts its account.
    fields |= {"reward_range": _range_of(dataset), "curator": dataset.curator_id}
    tasks = dataset.tasks.values_list("name", "metadata")
    return {
        **{(FIELD, name, ""): value for name, value in fields.items()},
        **{(SUBSET, name, ""): set(names) for name, names in dataset.subsets.values_list("name", "task_names")},
        **{(METADATA, name, key): value for name, metadata in tasks for key, value in metadata.items()},
    }


def _range_of(dataset: Dataset) -> str:
    if dataset.reward_range:
        return " to ".join(f"{bound:.15g}" for bound in dataset.reward_range)
    return "undecided" if dataset.range_state == Dataset.RangeState.ASKED else "no bounds"


def _difference(place: tuple[str, str, str], before: Any, after: Any) -> Difference:
    if place[0] == SUBSET:
        left, joined = sorted(set(before or ()) - set(after or ())), sorted(set(after or ()) - set(before or ()))
        return Difference(*place, None if before is None else left, None if after is None else joined)
    return Difference(*place, before, after)


def differences(edits: QuerySet[Edit], part: str) -> Iterator[Difference]:
    """In that part, by any of the edits, the latest first."""
    for changes in edits.values_list("changes", flat=True).iterator(10):
        yield from (Difference(*change) for change in changes if change[0] == part)


def _by_hand(dataset: Dataset, part: str) -> Iterator[Difference]:
    return differences(dataset.edits.filter(role__in=[Edit.Role.CURATOR, Edit.Role.MAINTAINER]), part)


def edited_subsets(dataset: Dataset) -> set[str]:
    """The names of those that someone has added, changed or removed. A source has no say in them."""
    return {each.name for each in _by_hand(dataset, SUBSET)}


def keeping_edits(dataset: Dataset, offered: Metadata) -> dict[str, dict[str, Any]]:
    """A source's metadata, but with each value that someone has edited as it is now."""
    stored, kept = dict(dataset.tasks.values_list("name", "metadata")), {name: {**offered[name]} for name in offered}
    for each in _by_hand(dataset, METADATA):
        if each.name in kept and each.name in stored:
            set_value(kept[each.name], each.key, stored[each.name].get(each.key))
    return kept


def set_value(metadata: dict[str, Any], key: str, value: Any) -> None:
    if value is None:
        metadata.pop(key, None)
    else:
        metadata[key] = value

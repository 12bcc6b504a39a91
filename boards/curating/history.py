"""Words the values that an edit changed."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from django.contrib.auth import get_user_model

from catalog.edits import FIELD, SUBSET, Difference
from catalog.metadata_sheet import cell_of
from wording import count, cut, few


class Shown(NamedTuple):
    label: str
    before: str
    after: str


def shown(changes: Iterable[Sequence[Any]], is_whole: bool = False) -> Iterator[Shown]:
    """Long lists and long metadata are cut, unless it `is_whole`."""
    for each in map(Difference._make, changes):
        if each.part == SUBSET:
            is_changed = None not in (each.before, each.after)
            before = _tasks(each.before, "left" * is_changed, is_whole)
            after = _tasks(each.after, "joined" * is_changed, is_whole)
        elif each.part == FIELD:
            before, after = (_field(each.name, value) for value in (each.before, each.after))
        else:
            before, after = (str(cell_of(value)) for value in (each.before, each.after))
            before, after = (before, after) if is_whole else (cut(before, 200), cut(after, 200))
        yield Shown(each.label, before, after)


def _tasks(names: list[str] | None, verb: str, is_whole: bool) -> str:
    if not names:
        return ""
    return f"{count(len(names), 'task')} {verb}".strip() + f": {', '.join(names) if is_whole else few(names, 8)}"


def _field(name: str, value: Any) -> str:
    if name == "curator":
        return str(get_user_model().objects.filter(pk=value).first() or "a deleted account") if value else ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.15g}" if isinstance(value, float) else str(value)

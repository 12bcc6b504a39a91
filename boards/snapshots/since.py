"""What has become of a snapshot's entries: which names may still be shown, and what a reader must be told."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from boards import formatting
from boards.models import Decision, Entry, FrozenEntry, Job, Trial
from boards.snapshots.names import IDENTITY, marks_of, names_of
from wording import count

LOSSES = ("withdrawn", "hidden", "deleted")
CODES = (*LOSSES, "voided", "warning", "unranked", "rescored", "renamed", "dissolved")


class Note(NamedTuple):
    code: str
    message: str


@dataclass(frozen=True)
class Since:
    names: dict[str, str]
    notes: list[Note]
    # The entry that has its trials now, if that is public.
    public: Entry | None
    # Of the jobs' own entries that its names may be read from.
    part_ids: list[int]


class Present:
    """The jobs, entries and voids behind some frozen entries, as they are now. It is the same for every viewer."""

    def __init__(self, frozen: Sequence[FrozenEntry], is_dataset_hidden: bool) -> None:
        parts = dict(part for each in frozen for part in each.parts)
        jobs = Job.objects.filter(pk__in=parts.values())
        self._states = dict(jobs.values_list("pk", "state"))
        hidden = jobs if is_dataset_hidden else jobs.filter(Decision.objects.hide())
        self._states |= dict.fromkeys(hidden.values_list("pk", flat=True), "hidden")
        entries = Entry.objects.select_related("owner", "board").defer("findings", "board__facets")
        self._entries = entries.in_bulk({*parts, *(each.entry_id for each in frozen)})
        self._voided = defaultdict(set)
        with_voids = [entry.pk for entry in self._entries.values() if entry.n_voided]
        for pk, key in Trial.objects.filter(entry__in=with_voids, is_voided=True).values_list("entry", "key"):
            self._voided[pk].add(key)

    def of(self, frozen: FrozenEntry) -> Since:
        states = {pk: self._state(pk, job_id) for pk, job_id in frozen.parts}
        named = [self._entries[pk] for pk, state in states.items() if state in Job.State and pk in self._entries]
        notes = list(_losses(Counter({job_id: states[pk] for pk, job_id in frozen.parts}.values())))
        if not named:
            return Since({}, notes, None, [])
        if voided := {key for part in named for key in self._voided[part.pk]}.difference(frozen.voided):
            notes.append(Note("voided", f"{count(len(voided), 'trial')} voided"))
        if any(part.has_warning for part in named) and not frozen.figures["has_warning"]:
            notes.append(Note("warning", "has a warning"))

        source = max(reversed(named), key=lambda part: part.is_public)
        # Otherwise a pool's id may have passed to other jobs.
        if any(part.pooled_in_id == frozen.entry_id for part in named):
            source = self._entries.get(frozen.entry_id, source)
        marks = marks_of(source)
        changed = {field for field in (*marks, *frozen.marks) if marks.get(field) != frozen.marks.get(field)}
        # What changed out of sight was never published. Another dataset is never this snapshot's.
        withheld = changed & {"dataset"} if source.is_public else changed
        names = {field: name for field, name in names_of(source).items() if field not in withheld}
        if source.is_public:
            notes += _changes(source, frozen, is_renamed=not changed.isdisjoint(IDENTITY))
        return Since(names, notes, source if source.is_public else None, [part.pk for part in named])

    def _state(self, entry_id: int, job_id: int) -> str:
        state, entry = self._states.get(job_id, "deleted"), self._entries.get(entry_id)
        if entry:
            return "hidden" if entry.board.is_hidden else state
        # A revision has dropped it.
        return "deleted" if state == Job.State.PUBLIC else state


def _losses(states: Counter[str]) -> Iterator[Note]:
    for code in filter(states.__getitem__, LOSSES):
        n, n_jobs = states[code], states.total()
        yield Note(code, code if n == n_jobs else f"{n:,} of {n_jobs:,} jobs {code}")


def _changes(entry: Entry, frozen: FrozenEntry, is_renamed: bool) -> Iterator[Note]:
    if entry.pk != frozen.entry_id:
        yield Note("dissolved", "pool dissolved")
    else:
        if entry.status == Entry.Status.UNRANKED:
            yield Note("unranked", "unranked")
        if entry.score != frozen.figures["score"]:
            yield Note("rescored", f"now scores {formatting.score(entry)}")
    if is_renamed:
        yield Note("renamed", "renamed")

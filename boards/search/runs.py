"""Searches the trials of some runs, a bounded amount in each request."""

import math
import re
import threading
import time
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

from django.db.models import F, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from rest_framework.exceptions import Throttled, ValidationError

from boards.access.lookups import while_stored
from boards.access.rate_limits import check_rate_limit
from boards.access.visibility import acts_for
from boards.analysis.task_results import FIELDS
from boards.history.runs import runs_like
from boards.jobfiles.trajectory_parts import STEPS_IN_A_PART
from boards.jobs.storage import WholePack, read_in_ranges
from boards.models import Entry, Job, Trial
from boards.search.query import LONGEST_QUERY, Query
from boards.search.trial import Match, TrialSearch

MOST_HITS, MOST_RUNS = 50, 500
# The work of one request, in unpacked bytes.
# It must not depend on what matches, or where a search stops would tell of a secret.
MOST_BYTES, MOST_TRIALS = 128 * 2**20, 1000
# Real trials stay far below it. Crafted ones can be slow to show.
MOST_SECONDS = 5
# In seconds. A response takes a whole number of these, so that small differences tell nothing of a secret.
TICK = 0.01
# In seconds. Where searches fill every core, a page otherwise waits out their time slices.
PAUSE_EVERY = 0.0005
# A process runs one search at a time and lets a few wait, so that its other threads are free for pages.
_turn, _room = threading.Lock(), threading.BoundedSemaphore(6)


class Cursor(NamedTuple):
    """Where a search goes on: a trial's position, that of one of its files, and a step."""

    trial: int = 0
    file: int = 0
    step: int = 0

    @property
    def text(self) -> str:
        return ".".join(map(str, self))


class Hit(NamedTuple):
    trial: Any
    match: Match
    query: str

    @property
    def name(self) -> str:
        return str(self.trial.name)

    def get_absolute_url(self) -> str:
        place = {"of": self.match.file, "from": self.match.step} if self.match.step else {"in": self.match.file}
        return reverse("trial", args=[self.trial.entry_id, self.trial.key], query=place | {"q": self.query}) + "#hit"


@dataclass
class Found:
    query: Query
    hits: list[Hit]
    n_trials: int
    # None once every trial has been searched.
    cursor: Cursor | None = None

    @property
    def is_finished(self) -> bool:
        return self.cursor is None

    @property
    def n_searched(self) -> int:
        return self.cursor.trial if self.cursor else self.n_trials


def search_asked(request: HttpRequest, entry: Entry, most_in_a_trial: int | None = None) -> Found:
    """By the parameters `q`, `history`, `trial` and `cursor`. Raises ValidationError, Throttled and Http404."""
    text, cursor = request.GET.get("q", "").strip(), request.GET.get("cursor") or "0.0.0"
    if not 0 < len(text) <= LONGEST_QUERY:
        raise ValidationError({"q": f"Give the text to find, of 1 to {LONGEST_QUERY} characters."})
    if not re.fullmatch(r"\d{1,9}\.\d{1,9}\.\d{1,9}", cursor):
        raise ValidationError({"cursor": "It is not one that a search gave. Leave it out to start again."})
    if not acts_for(request.user, entry.owner_id):
        check_rate_limit(request, "searches")
    if key := request.GET.get("trial"):
        trials = Trial.objects.held_by(entry.pk).filter(key=key)
    else:
        runs = runs_like(entry, request.user)[:MOST_RUNS] if wants_history(request) else [entry]
        trials = Trial.objects.counted_in(runs)
    with while_stored(), _in_turn():
        return search(trials, Query(text), Cursor(*map(int, cursor.split("."))), most_in_a_trial)


def wants_history(request: HttpRequest) -> bool:
    return request.GET.get("history", "").lower() in ("true", "1")


def search(trials: QuerySet[Trial], query: Query, start: Cursor, most_in_a_trial: int | None) -> Found:
    trials = trials.filter(files_at__isnull=False)
    found, first = Found(query, [], trials.count()), start.trial - start.trial % MOST_TRIALS
    # A search for a part of the word that hides secrets can rule no file out.
    budget, n_hits = MOST_BYTES if query.sure_parts else MOST_BYTES // 10, Counter[int]()
    deadline, paused = math.inf, time.monotonic()
    with closing(_in_stored_order(_rows(trials, first), first, start.trial)) as stored:
        for position, pack, trial in stored:
            for place in TrialSearch(query, pack, trial).places():
                here = Cursor(position, place.position, place.first_step)
                if _ends_before(here, start) or n_hits[position] == most_in_a_trial:
                    continue
                if budget <= 0 or time.monotonic() > deadline:
                    found.cursor = here
                    return found
                n_read, deadline = pack.n_bytes_unpacked, min(deadline, time.monotonic() + MOST_SECONDS)
                for match in place.matches(start.step if here[:2] == start[:2] else 0):
                    if len(found.hits) == MOST_HITS:
                        found.cursor = here._replace(step=match.step or 0)
                        return found
                    found.hits.append(Hit(trial, match, query.text))
                    n_hits[position] += 1
                    if n_hits[position] == most_in_a_trial:
                        break
                budget -= pack.n_bytes_unpacked - n_read
                if time.monotonic() - paused > PAUSE_EVERY:
                    time.sleep(0)
                    paused = time.monotonic()
    found.cursor = Cursor(first + MOST_TRIALS) if first + MOST_TRIALS < found.n_trials else None
    return found


def _ends_before(place: Cursor, start: Cursor) -> bool:
    is_an_earlier_part = place[:2] == start[:2] and 0 < place.step <= start.step - STEPS_IN_A_PART
    return place[:2] < start[:2] or is_an_earlier_part


def _rows(trials: QuerySet[Trial], first: int) -> list[Any]:
    """With its job's pack in the same query, so that a trial's offsets are that pack's."""
    of_the_job = {name: F(f"entry__job__{name}") for name in ("pack", "pack_version", "secrets_at", "has_secrets")}
    trials = trials.annotate(**of_the_job, job_name=F("entry__job__name"), agent=F("entry__agent"))
    own = ("name", "task", "files_at", "parts_at", "error_message")
    rows = trials.order_by("-entry__started_at", "entry", "pk")[first : first + MOST_TRIALS]
    return list(rows.values_list(*own, *FIELDS, *of_the_job, "job_name", "agent", named=True))


def _in_stored_order(trials: Sequence[Any], first: int, start: int) -> Generator[Any, None, None]:
    """Each job's in the order of its pack, so that no block is unpacked twice."""
    for _, of_a_job in groupby(trials, attrgetter("pack")):
        own = list(of_a_job)
        if (first := first + len(own)) <= start:
            continue
        job = Job(pack=own[0].pack, pack_version=own[0].pack_version, secrets_at=own[0].secrets_at)
        with read_in_ranges(job.pack) as file:
            pack = WholePack(job, file)
            # A real trial lists hundreds of files, so no more than one list is held.
            own.sort(key=lambda trial: min((each.address for each in pack.files(trial.files_at).values()), default=0))
            for position, trial in enumerate(own, first - len(own)):
                if position >= start:
                    yield position, pack, trial


@contextmanager
def _in_turn() -> Iterator[None]:
    if not _room.acquire(blocking=False):
        raise Throttled(5, "The site is busy with other searches.")
    try:
        with _turn:
            started = time.monotonic()
            yield
        time.sleep(TICK - (time.monotonic() - started) % TICK)
    finally:
        _room.release()

"""The flat row that a board's table, its API and its exports are made from. Model instances take much longer."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from types import SimpleNamespace
from typing import Any
from urllib.parse import quote

from django.urls import reverse
from django.utils.http import RFC3986_SUBDELIMS

from boards.models import Board, Entry
from boards.models.entry_queries import BEST_FIRST

ROWS_AT_A_TIME = 500
KEYS = ("key", "series", "agent_key", "run_key", "name_key")
NOT_IN_A_TABLE = ("dataset_name", "dataset_version", "dataset_digest", "release", "pass_at_k", "reward_means")
JOB_IN_A_TABLE = ("name", "display_name", "is_example", "registered_at")
JOB = ("public_id", "uploaded_at", "runner", "runner_version", "results_epoch", "state", "link", "note", "pool")
# A row has an entry's properties, so that one function can show either.
_PROPERTIES = {name: it for name, it in vars(Entry).items() if isinstance(it, property)}
Row = type("Row", (SimpleNamespace,), _PROPERTIES | {"whole": None})


def _selection(leaving_out: tuple[str, ...], of_the_job: tuple[str, ...]) -> Any:
    own = (field.attname for field in Entry._meta.fields if field.name not in leaving_out)
    job = (f"latest_job__{name}" for name in of_the_job)
    return (
        Entry.objects.public()
        .best_first()
        .values_list("owner__username", "owner__is_team", "owner__website", *own, *job)
    )


# Built once: naming this many columns takes Django longer than the database takes to read them.
WHOLE_ROWS, TABLE_ROWS = _selection(KEYS, JOB + JOB_IN_A_TABLE), _selection(KEYS + NOT_IN_A_TABLE, JOB_IN_A_TABLE)


@dataclass
class Rows:
    """A board's entries, to slice or to stream. Of their relations they have `board`, `owner` and `latest_job`."""

    board: Board
    selected: Any  # `WHOLE_ROWS` or `TABLE_ROWS`, filtered.
    n_rows: int | None = None  # Where their number is stored.

    def count(self) -> int:
        return int(self.selected.count()) if self.n_rows is None else self.n_rows

    def __iter__(self) -> Iterator[Entry]:
        return self._rows(self.selected.iterator(chunk_size=ROWS_AT_A_TIME))

    def __getitem__(self, part: slice) -> list[Entry]:
        is_indexed = self.selected.query.order_by == BEST_FIRST
        return list(self._rows(self.selected[part] if is_indexed else self.selected.between(part.start, part.stop)))

    def _rows(self, found: Iterable[tuple[Any, ...]]) -> Iterator[Entry]:
        names = list(self.selected.query.selected)[3:]
        own = [name for name in names if "__" not in name]
        job = [name.removeprefix("latest_job__") for name in names[len(own) :]]
        for username, is_team, website, *values in found:
            owner = SimpleNamespace(username=username, is_team=is_team, website=website)
            row = Row(board=self.board, owner=owner, pk=values[0])
            row.latest_job, row.get_absolute_url = SimpleNamespace(owner=row.owner), partial(path_to, "entry", row.pk)
            row.__dict__.update(zip(own, values, strict=False))
            row.latest_job.__dict__.update(zip(job, values[len(own) :], strict=True))
            yield row


def path_to(route: str, key: int | str) -> str:
    """As `reverse`, which is too slow to call for each row."""
    return _pattern(route).replace("/0/", f"/{key if isinstance(key, int) else quote(key, RFC3986_SUBDELIMS + '~:@')}/")


@cache
def _pattern(route: str) -> str:
    return reverse(route, args=[0])

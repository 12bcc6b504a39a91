"""Reads and writes many rows at once. The ORM takes several times as long, and a job has up to 100,000 trials."""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, fields
from itertools import starmap
from operator import attrgetter
from typing import Any

from django.db import connection, models

from boards.findings.errors import is_fair
from boards.models import Entry, Trial


@dataclass(slots=True, eq=False)
class TrialRow:
    """A `Trial`'s columns."""

    task: str
    key: str = ""
    name: str = ""
    id: int = 0
    entry_id: int = 0
    attempt: str | None = None
    has_result: bool = False
    graded: bool = False
    reward: float | None = None
    rewards: dict[str, float] | None = None
    is_voided: bool = False
    voided_reward: float | None = None
    error: str = ""
    never_reached_model: bool = False
    n_steps: int | None = None
    has_partial_trajectory: bool = False
    cost_usd: float | None = None
    estimated_cost_usd: float | None = None
    counted_cost: float | None = None
    n_replies: int = 0
    other_models: dict[str, int] | None = None
    start_time: float | None = None
    is_witnessed: bool = False
    is_suspect: bool = False
    is_cleared: bool = False
    audit_gap: str = ""
    seconds: float | None = None
    # No figure needs those from here on, so they are not read back.
    error_message: str = ""
    failure: str = ""
    outside_cause: str = ""
    input_tokens: int | None = None
    cache_tokens: int | None = None
    output_tokens: int | None = None
    signals: list[Any] | None = None
    n_tests_passed: int | None = None
    n_tests_failed: int | None = None
    n_tests_other: int = 0
    failed_tests: Sequence[str] | None = None
    files_at: int | None = None
    parts_at: int | None = None

    @property
    def is_fair(self) -> bool:
        return is_fair(self.error, self.has_result, self.never_reached_model)


def read_trials(entries: Collection[Entry]) -> list[TrialRow]:
    names = [field.name for field in fields(TrialRow)]
    rows = Trial.objects.filter(entry__in=entries).order_by("pk").values_list(*names[: names.index("error_message")])
    return list(starmap(TrialRow, rows))


def insert(model: type[models.Model], rows: Iterable[object]) -> None:
    """Each row has the model's columns as attributes, with plain values or JSON."""
    columns = [field for field in model._meta.concrete_fields if field.name != "id"]
    documents = [field.column for field in columns if isinstance(field, models.JSONField)]
    plain = [field.column for field in columns if field.column not in documents]
    get = attrgetter(*plain)
    values = [(*get(row), *[_json(getattr(row, name)) for name in documents]) for row in rows]
    target = f"{model._meta.db_table} ({', '.join(map(connection.ops.quote_name, plain + documents))})"
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for each in values:
                    copy.write_row(each)
        else:
            cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(columns))})", values)


def update(model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Each row has a value for each of the columns, and then its id."""
    changes = ", ".join(f"{connection.ops.quote_name(column)} = %s" for column in columns)
    values = [[_json(each) if isinstance(each, list | dict) else each for each in row] for row in rows]
    if values:
        with connection.cursor() as cursor:
            cursor.executemany(f"UPDATE {model._meta.db_table} SET {changes} WHERE id = %s", values)


def _json(value: object) -> str | None:
    return json.dumps(value) if value else None

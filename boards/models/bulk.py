"""Writes many trials at once. The ORM takes several times as long, and a job has up to 100,000 trials."""

import json
from collections.abc import Mapping, Sequence
from operator import attrgetter

from django.db import connection

from boards.models import Entry, Trial


def insert_trials(trials: Sequence[Trial]) -> None:
    as_json = ("rewards", "failed_tests", "signals")
    plain = [field.column for field in Trial._meta.concrete_fields if field.name not in ("id", *as_json)]
    values, documents = attrgetter(*plain), attrgetter(*as_json)
    rows = [(*values(trial), *[json.dumps(each) if each else None for each in documents(trial)]) for trial in trials]
    columns = [*plain, *as_json]
    target = f"{Trial._meta.db_table} ({', '.join(map(connection.ops.quote_name, columns))})"
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(columns))})", rows)


def rename_tasks(entry: Entry, names: Mapping[str, str]) -> None:
    """By id, since two tasks may swap their names."""
    rows = [(names[task], pk) for pk, task in entry.trials.values_list("pk", "task") if names[task] != task]
    with connection.cursor() as cursor:
        cursor.executemany(f"UPDATE {Trial._meta.db_table} SET task = %s WHERE id = %s", rows)


def set_aside(changes: Mapping[int, bool]) -> None:
    """By a trial's id, whether it is set aside now."""
    with connection.cursor() as cursor:
        rows = [(is_set_aside, pk) for pk, is_set_aside in changes.items()]
        cursor.executemany(f"UPDATE {Trial._meta.db_table} SET is_set_aside = %s WHERE id = %s", rows)


def set_signals(signals: Mapping[int, object]) -> None:
    """By a trial's id."""
    with connection.cursor() as cursor:
        rows = [(json.dumps(each), pk) for pk, each in signals.items()]
        cursor.executemany(f"UPDATE {Trial._meta.db_table} SET signals = %s WHERE id = %s", rows)

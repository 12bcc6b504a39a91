"""An entry's settings as one flat table, to show, compare and run again."""

import json
from collections import Counter
from collections.abc import Iterator

from boards.jobfiles.job import JobEntry
from boards.jobfiles.secrets import Secrets
from boards.jobfiles.values import Json
from catalog.hashes import REDACTED

MOST_SETTINGS = 200
MOST_VARIETIES = 20
LONGEST_VALUE = 2000
# Some versions of the runners write their defaults and some leave them out.
_DEFAULTS = {"environment.delete": True, "environment.type": "docker", "timeout_multiplier": 1}
_UNSET: tuple[object, ...] = ("", [], {}, "auto")


def settings_table(entry: JobEntry, secrets: Secrets) -> dict[str, list[str]]:
    """By dotted name, each value that is not a default, the commonest first. Values other than text are JSON."""
    # A trial's files may have been redacted where the job's lock was not.
    used = Counter(lock.settings for lock in entry.planned)
    for trial in entry.trials:
        used.update(settings for settings in trial.settings if settings not in used)
    table: dict[str, list[str]] = {}
    for settings, _ in used.most_common(MOST_VARIETIES):
        for name, value in _flat(settings.values):
            if len(table) < MOST_SETTINGS:
                values = table.setdefault(secrets.hide(name, 200), [])
                shown = secrets.hide(as_text(value), LONGEST_VALUE)
                if shown not in values and not (values and REDACTED in shown):
                    values.append(shown)
    return dict(sorted(table.items()))


def _flat(values: Json, prefix: str = "") -> Iterator[tuple[str, object]]:
    is_free = prefix.endswith((".kwargs.", ".env."))
    for key, value in values.items():
        name = prefix + key
        if isinstance(value, dict) and not is_free:
            yield from _flat(value, f"{name}.")
        elif is_free or not (_is_default(name, value) or value == REDACTED):
            yield name, value


def _is_default(name: str, value: object) -> bool:
    return value == _DEFAULTS[name] if name in _DEFAULTS else value is False or value in _UNSET


def as_text(value: object) -> str:
    """As `--ak name=value` takes it: text that would be read as JSON is quoted."""
    if isinstance(value, str) and value == value.strip() and value not in ("True", "False", "None"):
        try:
            json.loads(value)
        except (ValueError, RecursionError):
            return value
    return json.dumps(value, ensure_ascii=False, sort_keys=True)

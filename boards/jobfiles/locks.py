"""Reads planned trials out of locks, and joins a result to the task that it ran."""

import re
from collections import deque
from collections.abc import Sequence

from boards.jobfiles.agents import read_agent
from boards.jobfiles.job import LockedTask, Settings, TrialLock
from boards.jobfiles.refusals import Limits, too_large
from boards.jobfiles.validation import bad_file, schema_fault
from boards.jobfiles.values import Json, mapping, posix_path, text, without_nulls
from catalog.hashes import REDACTED
from catalog.identity import last_part
from wording import count

_PER_TRIAL_KEYS = {"task", "trial_name", "trials_dir", "job_id", "schema_version"}
_DIGEST = re.compile(r"sha256:[0-9a-f]{64}")


class LockReader:
    """A lock repeats its settings for every trial. Equal settings are parsed once, which keeps a large job fast."""

    def __init__(self) -> None:
        self._settings: dict[str, Settings] = {}
        self._latest: deque[tuple[Json, Settings]] = deque(maxlen=4)
        self._valid_shapes: set[object] = set()

    def settings(self, document: Json) -> Settings:
        values = {key: value for key, value in document.items() if key not in _PER_TRIAL_KEYS}
        if values.get("source_trial"):
            values["source_trial"] = True
        for seen, settings in self._latest:
            if seen == values:
                return settings
        cache_key = repr(values)
        if cache_key not in self._settings:
            self._settings[cache_key] = Settings(without_nulls(values), read_agent(mapping(values.get("agent"))))
        self._latest.append((values, self._settings[cache_key]))
        return self._settings[cache_key]

    @property
    def varieties(self) -> list[Json]:
        return [settings.values for settings in self._settings.values()]

    def fault(self, document: object, at: str = "$") -> str | None:
        """The schema error, if any. jsonschema is slow, so only one lock of each combination of types is validated."""
        lock = mapping(document)
        task = mapping(lock.get("task"))
        shape = (
            *(type(lock.get(key)) for key in ("agent", "environment", "verifier")),
            *(type(task.get(key)) for key in ("name", "source", "path")),
            bool(task.get("name")),
            isinstance(task.get("digest"), str) and _DIGEST.fullmatch(task["digest"]) is not None,
        )
        if shape in self._valid_shapes:
            return None
        fault = schema_fault(document, "trial-lock.json", at)
        if fault is None:
            self._valid_shapes.add(shape)
        return fault

    def trial_lock(self, document: Json) -> TrialLock:
        task = document["task"]
        locked = LockedTask(
            name=task_name(task["name"]),
            digest=task["digest"],
            source=text(task.get("source")),
            path=posix_path(task.get("path")),
            type=text(task.get("type")),
            registry=task["registry"] if isinstance(task.get("registry"), str) else "",
            commit=text(task.get("git_commit_id"), 64),
            git_url=task["git_url"] if isinstance(task.get("git_url"), str) else "",
        )
        return TrialLock(locked, self.settings(document))

    def planned_trials(self, lock: Json, limits: Limits) -> list[TrialLock]:
        check_trial_count(len(lock["trials"]), limits)
        planned: list[TrialLock] = []
        # The attempts at a task are planned alike, so one is read for all.
        by_name: dict[str, tuple[object, TrialLock]] = {}
        for index, document in enumerate(lock["trials"]):
            name = str(mapping(mapping(document).get("task")).get("name"))
            if name not in by_name or by_name[name][0] != document:
                if fault := self.fault(document, f"$.trials[{index}]"):
                    raise bad_file("lock.json", f"is not what Harbor or hbench writes ({fault})")
                by_name[name] = document, self.trial_lock(document)
            planned.append(by_name[name][1])
        return planned


def task_name(name: str) -> str:
    # Lists of names are hashed one to a line, so a name may not contain a newline.
    return text(name.replace("\n", "\0"))


def check_trial_count(n_trials: int, limits: Limits) -> None:
    if n_trials > limits.trials:
        raise too_large("The job", count(limits.trials, "trial"), "run it as several jobs")


class TaskIndex:
    def __init__(self, planned: Sequence[TrialLock]) -> None:
        tasks = [lock.task for lock in planned]
        self._by_path = {(task.source, task.path): task for task in tasks if task.path}
        self._by_name = {(task.source, task.name): task for task in tasks}
        self._by_digest = {task.digest: task for task in tasks}

    def find(self, own: LockedTask | None, config: Json, result: Json) -> LockedTask | None:
        """The task of a trial with this lock, configuration and result, any of which may be absent."""
        configured = mapping(config.get("task"))
        path, declared = posix_path(configured.get("path")), text(result.get("task_name"))
        package = text(configured.get("name"))
        if own and REDACTED in own.name + own.source:
            return self._by_digest.get(own.digest, own)
        if own and not _contradicts(own, path, package, declared):
            return own
        source = text(configured.get("source") or result.get("source"))
        names = (package,) if package else (declared, last_part(declared))
        return self._by_path.get((source, path)) or next(
            (self._by_name[source, name] for name in names if (source, name) in self._by_name), None
        )


def _contradicts(task: LockedTask, path: str, package: str, declared: str) -> bool:
    if last_part(task.name) in (last_part(declared), last_part(path)):
        return False
    if task.type == "package":
        return bool(package) and package != task.name
    return bool(path and task.path) and path != task.path

"""Identifies the tasks of a job that has no lock of its own, from what its trials say."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from boards.jobfiles.job import FoundTrial, LockedTask
from boards.jobfiles.locks import task_name
from boards.jobfiles.values import Json, mapping, posix_path, sequence, text
from catalog.hashes import CHECKSUM, REDACTED, hash_matches, is_usable_hash
from catalog.identity import last_part

_OF_A_TRIAL = re.compile(r".*timeout_multiplier|extra_instruction.*|environment|verifier|user_agent|install_only")


def task_in(config: Json, result: Json) -> LockedTask | None:
    """The task of a trial without a lock, named as a lock would name it. Its digest may be empty."""
    task = mapping(config.get("task")) or mapping(result.get("task_id"))
    path, package = posix_path(task.get("path")), "/".join(filter(None, (text(task.get(k)) for k in ("org", "name"))))
    folder = "" if last_part(path) in (".", "..") else last_part(path)
    if not (name := package or folder or last_part(text(result.get("task_name")))):
        return None
    ref, checksum = text(task.get("ref"), 400), text(result.get("task_checksum"), 400)
    is_digest = ref.startswith("sha256:") and is_usable_hash(ref)
    return LockedTask(
        name=task_name(name),
        digest=ref if is_digest else CHECKSUM + checksum if is_usable_hash(checksum) else "",
        source=text(task.get("source") or result.get("source")),
        path=path,
        type="git" if task.get("git_url") else "package" if "/" in package else "local" if path else "",
        registry="",
        commit=text(task.get("git_commit_id"), 64),
        git_url=task["git_url"] if isinstance(task.get("git_url"), str) else "",
    )


def settings_for(result: Json, job_config: Json) -> Json:
    """Settings for a trial that has only its result.json: the job's, with the agent that the result names."""
    reported = mapping(result.get("agent_info"))
    model = "/".join(filter(None, (text(mapping(reported.get("model_info")).get(key)) for key in ("provider", "name"))))
    agents = sequence(job_config.get("agents"))
    agent = agents[0] if len(agents) == 1 else {"name": reported.get("name"), "model_name": model or None}
    return {key: value for key, value in job_config.items() if _OF_A_TRIAL.fullmatch(key)} | {"agent": agent}


def with_agreed_tasks(found: Sequence[FoundTrial]) -> list[FoundTrial]:
    """Gives each trial the best hash that any trial of its task has. A contradicting hash is left unchanged."""
    by_task = defaultdict(list)
    for item in found:
        by_task[item.task.source, item.task.name].append(item)
    agreed = []
    for items in by_task.values():
        best = max((item.task for item in items), key=_strength)
        # If no trial of a task finished, nothing identifies the task. Its trials are dropped, and count as missing.
        if best.digest or any(item.trial.result for item in items):
            for item in items:
                task = item.task if _contradicts(item.task.digest, best.digest) else best
                agreed.append(FoundTrial(replace(item.trial, task=task.name), task))
    return agreed


def _strength(task: LockedTask) -> tuple[bool, int]:
    return task.digest.startswith("sha256:"), len(task.digest.replace(REDACTED, ""))


def _contradicts(digest: str, best: str) -> bool:
    is_of_one_kind = digest.partition(":")[0] == best.partition(":")[0]
    return bool(digest) and is_of_one_kind and not hash_matches(digest, best)

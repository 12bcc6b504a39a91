"""Reads a job folder into a Job, or refuses it."""

import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from boards.jobfiles.entries import FoundTrial, build_entries
from boards.jobfiles.folder import Folder
from boards.jobfiles.job import Job, JobEntry, Trial, TrialLock
from boards.jobfiles.locks import LockReader, TaskIndex, check_trial_count
from boards.jobfiles.manifest import verify_manifest
from boards.jobfiles.refusals import Limits, Refusal
from boards.jobfiles.results import agent_steps, is_readable, read_job_id, read_result
from boards.jobfiles.secrets import secrets_named_in
from boards.jobfiles.validation import bad_file, parse_job_file
from boards.jobfiles.values import Json, fingerprint, mapping, text
from registries.wording import few


@contextmanager
def _within_depth() -> Iterator[None]:
    """JSON that was only just shallow enough to be parsed can be too deep to be compared."""
    try:
        yield
    except RecursionError as error:
        raise bad_file("JSON", "is nested too deeply") from error


@_within_depth()
def read_job(folder: Folder, limits: Limits) -> Job:
    if "lock.json" not in folder.files:
        raise Refusal(
            "no-lock",
            "The job has no lock.json, so its tasks cannot be identified; "
            "include that file, or run the job again with hbench or with Harbor 0.6 or later.",
        )
    check_trial_count(len(folder.trials), limits)
    folder.check_size("trials.json", limits.job_json_bytes)
    config = parse_job_file("config.json", folder.read("config.json", limits.job_json_bytes))
    lock = parse_job_file("lock.json", folder.read("lock.json", limits.job_json_bytes))
    locks = LockReader()
    planned = locks.planned_trials(lock, limits)
    del lock["trials"]
    verify_manifest(folder, limits)
    summary = folder.read_object("result.json", limits.job_json_bytes)
    found = _read_trials(folder, locks, planned, limits)
    if not any(item.trial.result for item in found):
        raise Refusal(
            "no-results",
            "No trial of the job has a readable result.json; "
            "upload the whole job folder, with its trial folders, once the run has finished.",
        )
    entries = build_entries(config, planned, found, limits)
    job_id = _job_id(summary or {}, entries)
    runner = "hbench" if lock.get("hbench") else "harbor"
    return Job(
        id=job_id,
        name=text(config.get("job_name")) or text(folder.name) or job_id,
        runner=runner,
        runner_version=text(mapping(lock.get(runner)).get("version"), 40),
        config=config,
        lock=lock,
        summary=summary or {},
        entries=entries,
        named_secrets=secrets_named_in(config, lock, *locks.varieties),
        files_with_keys=[text(path) for path, file in folder.files.items() if folder.pack.has_key(file)],
        summary_is_broken=summary is None and "result.json" in folder.files,
    )


@_within_depth()
def read_plan(lock_file: bytes, config_file: bytes | None, limits: Limits) -> Job:
    """A job that has only just started: all of its trials are planned, and none is found."""
    lock = parse_job_file("lock.json", lock_file)
    config = {} if config_file is None else parse_job_file("config.json", config_file)
    if "trials" in config:
        raise bad_file("config.json", "is a lock.json")
    locks = LockReader()
    entries = build_entries(config, locks.planned_trials(lock, limits), [], limits)
    if not entries:
        raise bad_file("lock.json", "plans no trial")
    del lock["trials"]
    named = secrets_named_in(config, lock, *locks.varieties)
    return Job("", text(config.get("job_name")), "", "", config, lock, {}, entries, named)


def results_fingerprint(entries: Sequence[JobEntry]) -> str:
    """Equal for equal trial results, however they were packed or formatted."""
    return fingerprint(sorted(result.fingerprint for entry in entries for result in entry.results))


def _read_trials(folder: Folder, locks: LockReader, planned: Sequence[TrialLock], limits: Limits) -> list[FoundTrial]:
    index, found, strangers = TaskIndex(planned), [], []
    # In the pack's order, so that no block is unpacked twice.
    for name in sorted(folder.trials, key=lambda name: folder.files[f"{name}/{folder.trials[name][0]}"].start):
        configured = folder.read_object(f"{name}/config.json", limits.trial_json_bytes) or {}
        locks.settings(configured)  # It may name a secret that no other file does.
        lock = folder.read_object(f"{name}/lock.json", limits.trial_json_bytes)
        own = locks.trial_lock(lock) if lock and not locks.fault(lock) else None
        document = folder.read_object(f"{name}/result.json", limits.trial_json_bytes)
        result = document if document and is_readable(document) else {}
        config = mapping(result.get("config")) or configured
        task = index.find(own.task if own else None, config, result)
        if task:
            settings = ([own.settings] if own else []) + ([locks.settings(config)] if config else [])
            outcome = read_result(result, agent_steps(folder, name)) if result else None
            found.append(FoundTrial(Trial(task.name, name, text(name), outcome, tuple(settings)), task))
        elif result:
            strangers.append(text(name))
    if strangers:
        raise Refusal(
            "lock-mismatch",
            f"No lock.json of the job lists the task of {few(strangers)}; "
            "remove trial folders that came from another job.",
        )
    return sorted(found, key=lambda item: item.trial.folder)


def _job_id(summary: Json, entries: Sequence[JobEntry]) -> str:
    named_by_trials = Counter(result.job_id for entry in entries for result in entry.results if result.job_id)
    return (
        read_job_id(summary.get("id"))
        or max(sorted(named_by_trials), key=named_by_trials.__getitem__, default="")
        or str(uuid.UUID(results_fingerprint(entries)[:32]))
    )

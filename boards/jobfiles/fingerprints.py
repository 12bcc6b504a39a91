"""Hashes that tell whether two uploads of a job have the same results, or the same files."""

import json

from boards.jobfiles.folder import Folder
from boards.jobfiles.job import Job
from boards.jobfiles.refusals import Limits
from boards.jobfiles.values import fingerprint, sha256_of


def outcomes_fingerprint(job: Job) -> str:
    """Equal while the job's own trials keep their rewards and errors, whatever else is edited, added or removed."""
    outcomes = {
        json.dumps([result.id or trial.name, result.reward, result.rewards, result.error])
        for entry in job.entries
        for trial in entry.own_trials
        if (result := trial.result)
    }
    return fingerprint(sorted(outcomes))


def files_fingerprint(folder: Folder, limits: Limits) -> str:
    """Equal for the same files, however they were packed and their JSON formatted."""
    hashes = {}
    # In the pack's order, so that no block is unpacked twice.
    for path, file in sorted(folder.files.items(), key=lambda item: item[1].start):
        limit = limits.trial_json_bytes if "/" in path else limits.job_json_bytes
        chunks = folder.chunks(path)
        if path.endswith(".json") and file.size <= limit:
            chunks = [_reformatted(b"".join(chunks))]
        hashes[path] = sha256_of(chunks)
    return fingerprint(hashes)


def _reformatted(content: bytes) -> bytes:
    try:
        return json.dumps(json.loads(content, parse_float=_number), sort_keys=True).encode()
    except (ValueError, RecursionError):
        return content


def _number(literal: str) -> float:
    """Tools that rewrite JSON turn 1.0 into 1."""
    return int(value) if (value := float(literal)).is_integer() else value

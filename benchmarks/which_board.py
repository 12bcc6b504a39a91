"""An anonymous Which board? at its size limit, beside parsing the same JSON."""

import json
import time
from statistics import median

import requests

from benchmarks.jobs import made_up_job, tasks
from benchmarks.measuring import ms, report, site_on

N_TASKS = 8728
LIMIT = 32 * 2**20


def as_harbor_writes_it():
    job = made_up_job("planned", N_TASKS, 1, 0)
    attempts = (LIMIT - 10_000) // len(json.dumps(job.lock, indent=4))
    lock, config = job.lock | {"trials": job.lock["trials"] * attempts}, job.config | {"n_attempts": attempts}
    return json.dumps(lock, indent=4), json.dumps(config)


def with_most_tasks():
    """As many different tasks as a job may have, each planned in few bytes, and none of them known."""
    job = made_up_job("planned", 1, 1, 0)
    trials = [
        {
            "task": {"name": name, "digest": hashes["digest"], "source": "load-1"},
            "agent": {"name": "a"},
            "environment": {},
            "verifier": {},
        }
        for name, hashes in tasks(100_000, salt="unknown").items()
    ]
    return json.dumps(job.lock | {"trials": trials}), json.dumps(job.config)


def run(database):
    with site_on(database, N_TASKS) as site:
        measure(site, "as Harbor writes it", *as_harbor_writes_it())
        measure(site, "100,000 unknown tasks", *with_most_tasks())


def measure(site, case, lock, config):
    files, pairs = [("file", ("lock.json", lock)), ("file", ("config.json", config))], []
    for _ in range(7):
        started = time.perf_counter()
        requests.post(f"{site.url}/api/v1/identify", files=files).raise_for_status()
        answered = time.perf_counter()
        json.loads(lock)
        pairs.append((answered - started, time.perf_counter() - answered))
    ratio, detail = median(ours / parsing for ours, parsing in pairs), ms(*map(median, zip(*pairs, strict=True)))
    report(f"Which board? over parsing its {len(lock) / 2**20:.0f} MiB, {case}", ratio, at_most=3, detail=detail)

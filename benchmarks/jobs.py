"""Jobs of any size. Each trial is a recorded one, with a made-up task and reward and a trajectory of usual length."""

import gzip
import hashlib
import json
import random
import string
import tarfile
import time
import uuid
from functools import cache
from io import BytesIO

from tests.jobs import JobFiles, tar_of

MEDIAN_TRAJECTORY_KB = 40
TRIAL_FILES = ("lock.json", "result.json", "agent/trajectory.json")


@cache
def tasks(n_tasks, salt=""):
    def sha(*words):
        return hashlib.sha256((salt + repr(words)).encode()).hexdigest()

    return {f"task-{i:05}": {"digest": f"sha256:{sha('digest', i)}", "checksum": sha(i)} for i in range(n_tasks)}


def catalog(n_tasks, name=""):
    hashes = tasks(n_tasks, salt=name)
    name, names = name or f"load-{n_tasks}", list(hashes)
    metadata = {
        task: {"category": f"kind {i % 12}", "difficulty": ("easy", "medium", "hard")[i % 3], "issue": f"number {i}"}
        for i, task in enumerate(names)
    }
    release = {"name": name, "version": "1.0", "tasks": hashes, "registry": "https://registry.example.org/all.json"}
    task_sets = {"subsets": {"half": names[::2]}, "quick_fixed": names[:10] if n_tasks >= 20 else []}
    return {"slug": name, "title": name, "tasks": metadata, "releases": [release], **task_sets}


@cache
def _recorded():
    job = JobFiles.load()
    return job, {name: json.dumps(job.files[f"{job.trials[0]}/{name}"]) for name in TRIAL_FILES}


@cache
def _terminal_output():
    dice = random.Random(1)
    words = ["".join(dice.choices(string.ascii_lowercase + "_/.", k=dice.randint(2, 10))) for _ in range(900)]
    return "\n".join(" ".join(dice.choices(words, k=9)) for _ in range(60_000))


def made_up_job(
    name, n_tasks, attempts=1, trajectory_kb=MEDIAN_TRAJECTORY_KB, reward=None, part=slice(None), model="", commands=()
):
    """Its files are serialised at once, because a large job would fill the memory as Python objects."""
    dice, dataset, model = random.Random(name), f"load-{n_tasks}", model or f"example/{name}"
    job_id, skill = str(uuid.UUID(int=dice.getrandbits(128))), dice.uniform(0.1, 0.9)
    recorded, texts = _recorded()
    files, locks, n_passed = {}, [], 0
    for number, (task, hashes) in enumerate([*tasks(n_tasks).items()][part] * attempts):
        lock, result, trajectory = (json.loads(texts[file]) for file in TRIAL_FILES)
        trial, config, earned = f"{task}__{number:07x}", result["config"], reward or float(dice.random() < skill)
        lock["task"] |= {"name": task, "path": task, "source": dataset, "digest": hashes["digest"]}
        config["task"] |= {"path": task, "source": dataset}
        config |= {"trial_name": trial, "job_id": job_id}
        lock["agent"]["model_name"] = config["agent"]["model_name"] = result["agent_info"]["model_info"]["name"] = model
        result |= {"id": str(uuid.UUID(int=dice.getrandbits(128))), "task_name": task, "trial_name": trial}
        result |= {
            "source": dataset,
            "task_checksum": hashes["checksum"],
            "verifier_result": {"rewards": {"reward": earned}},
        }
        for start in (dice.randrange(len(_terminal_output()) - 1500) for _ in range(trajectory_kb // 2)):
            step = {"step_id": len(trajectory["steps"]) + 1, "message": _terminal_output()[start : start + 1500]}
            if commands:
                step["tool_calls"] = [{"function_name": "bash", "arguments": {"command": dice.choice(commands)}}]
            trajectory["steps"].append(trajectory["steps"][1] | step)
        documents = zip(("config.json", *TRIAL_FILES), (config, lock, result, trajectory), strict=True)
        files |= {f"{trial}/{file}": json.dumps(document).encode() for file, document in documents}
        locks.append(lock)
        n_passed += earned
    evals = {f"scripted__{model}__{dataset}": {"n_trials": len(locks), "metrics": [{"mean": n_passed / len(locks)}]}}
    stats = recorded.summary["stats"] | {"n_completed_trials": len(locks), "evals": evals}
    files["lock.json"] = recorded.lock | {"trials": locks}
    files["result.json"] = recorded.summary | {"id": job_id, "n_total_trials": len(locks), "stats": stats}
    files["config.json"] = recorded.config | {
        "job_name": name,
        "n_attempts": attempts,
        "agents": [recorded.config["agents"][0] | {"model_name": model}],
        "datasets": [recorded.config["datasets"][0] | {"name": dataset, "version": "1.0"}],
    }
    return JobFiles(files, name)


@cache
def archive(name, n_tasks, attempts=1, trajectory_kb=MEDIAN_TRAJECTORY_KB):
    files = made_up_job(name, n_tasks, attempts, trajectory_kb).encoded()
    return gzip.compress(tar_of(((f"{name}/{path}", data) for path, data in files.items()), gzipped=False), 4)


def floor_seconds(packed):
    """The minimum time to read a job: unpack it, and hash and parse every file."""
    started = time.perf_counter()
    with tarfile.open(fileobj=BytesIO(packed)) as tar:
        for member in tar:
            content = tar.extractfile(member).read()
            hashlib.sha256(content).digest()
            json.loads(content)
    return time.perf_counter() - started

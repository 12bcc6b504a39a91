"""The settings that a job announces before it runs, read from a check-in's `run` or from config.json."""

from typing import TypedDict

from boards.jobfiles.agents import read_agent
from boards.jobfiles.secrets import Secrets
from boards.jobfiles.values import Json, fingerprint, mapping, number, sequence, text, without_nulls
from redaction.named import SENSITIVE_NAME

DEFAULTS = {
    **dict.fromkeys(("n_attempts", "timeout_multiplier", "agent_timeout_multiplier", "verifier_timeout_multiplier"), 1),
    **dict.fromkeys(("override_cpus", "override_memory_mb", "override_storage_mb", "override_gpus"), None),
    "max_retries": 0,
}
MOST_KWARGS = 100


class AnnouncedDataset(TypedDict):
    name: str
    version: str
    filters: str


class AnnouncedAgent(TypedDict):
    name: str
    model: str
    # None where a check-in has left them out.
    kwargs: dict[str, str] | None


class Announcement(TypedDict):
    """Values that are only compared are stored as hashes, in case one holds an API key."""

    datasets: list[AnnouncedDataset]
    agents: list[AnnouncedAgent]
    settings: dict[str, float | None]


def read_announcement(run: Json) -> Announcement:
    flat = mapping(run.get("retry")) | mapping(run.get("environment")) | run
    return {
        "datasets": [_dataset(mapping(dataset)) for dataset in sequence(run.get("datasets"))],
        "agents": [_agent(mapping(agent)) for agent in sequence(run.get("agents")) or [{}]],
        "settings": {name: _or(number(flat.get(name)), default) for name, default in DEFAULTS.items()},
    }


def nonce_in(config: Json) -> str:
    return text(mapping(config.get("check_in")).get("nonce"))


def _or(value: float | None, default: float | None) -> float | None:
    return default if value is None else value


def _dataset(config: Json) -> AnnouncedDataset:
    names = [sorted(map(text, sequence(config.get(key)))) for key in ("task_names", "exclude_task_names")]
    return {
        # A folder is announced without its name.
        "name": _shown(config.get("name")),
        "version": _shown(config.get("version") or config.get("ref")),
        "filters": fingerprint([*names, number(config.get("n_tasks"))]),
    }


def _agent(config: Json) -> AnnouncedAgent:
    agent, kwargs = read_agent(config), without_nulls(mapping(config.get("kwargs")))
    # The runners redact these in a job's files, so they would always differ.
    names = sorted(name for name in kwargs if not SENSITIVE_NAME.search(name))[:MOST_KWARGS]
    return {
        "name": _shown(agent.name),
        "model": _shown(agent.model),
        "kwargs": {_shown(name): fingerprint(kwargs[name])[:16] for name in names} if "kwargs" in config else None,
    }


def _shown(value: object) -> str:
    return Secrets().hide_name(text(value))

"""A job as the site understands it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from boards.jobfiles.values import Json
from catalog.identity import Claim


@dataclass(frozen=True, slots=True)
class LockedTask:
    name: str
    digest: str
    source: str
    path: str
    type: str
    registry: str
    commit: str


@dataclass(frozen=True, slots=True)
class Agent:
    """An agent as configured. Two are one agent when all of their `traits` are equal."""

    name: str
    model: str
    traits: tuple[str, ...]


@dataclass(frozen=True, eq=False, slots=True)
class Settings:
    """How a trial was set up, without what is particular to it. Trials set up alike share one instance."""

    values: Json
    agent: Agent


@dataclass(frozen=True, slots=True)
class TrialLock:
    task: LockedTask
    settings: Settings


@dataclass(frozen=True, slots=True)
class Usage:
    cost_usd: float | None = None
    input_tokens: int | None = None
    cache_tokens: int | None = None
    output_tokens: int | None = None


@dataclass(frozen=True, slots=True)
class Result:
    id: str
    job_id: str
    checksum: str
    agent_name: str
    agent_version: str
    evals_key: str
    reward: float | None
    # Every reward by name, where the verifier gave several.
    rewards: Mapping[str, float]
    graded: bool
    error: str
    usage: Usage
    n_steps: int | None
    started_at: datetime | None
    seconds: float | None
    fingerprint: str


@dataclass(frozen=True, slots=True)
class Trial:
    """A planned trial. `folder` is empty where it never started, and `result` None where none is readable."""

    task: str
    folder: str = ""
    name: str = ""
    result: Result | None = None
    settings: tuple[Settings, ...] = ()


@dataclass(frozen=True)
class JobEntry:
    key: str
    claim: Claim
    agent: Agent
    trials: Sequence[Trial]
    # What the job's own lock plans for this entry.
    planned: Sequence[TrialLock]
    # Its registry is a git repository, given by `--repo`.
    from_repo: bool

    @property
    def results(self) -> list[Result]:
        return [trial.result for trial in self.trials if trial.result]


@dataclass(frozen=True)
class Job:
    id: str
    name: str
    runner: str
    runner_version: str
    config: Json
    lock: Json
    summary: Json
    entries: Sequence[JobEntry]
    # By value, the name that it was set under.
    named_secrets: Mapping[str, str]
    files_with_keys: Sequence[str] = ()
    summary_is_broken: bool = False

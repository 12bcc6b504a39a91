"""Sorts a job's planned and found trials into entries: one for each agent and dataset."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from boards.jobfiles.agents import Roster, read_agent, without_redacted_twins
from boards.jobfiles.datasets import (
    ADHOC,
    ConfiguredDataset,
    check_one_digest_each,
    datasets_by_source,
    read_reported_dataset,
    repo_path,
)
from boards.jobfiles.job import Agent, FoundTrial, JobEntry, LockedTask, Trial, TrialLock
from boards.jobfiles.locks import check_trial_count
from boards.jobfiles.refusals import Limits, Refusal, too_large
from boards.jobfiles.values import Json, fingerprint, sequence
from wording import count


@dataclass
class _Group:
    planned: list[TrialLock] = field(default_factory=list)
    tasks: dict[str, LockedTask] = field(default_factory=dict)
    trials: list[Trial] = field(default_factory=list)
    # By task, the number of planned trials minus the number found.
    missing: Counter[str] = field(default_factory=Counter)


def build_entries(
    config: Json, planned: Sequence[TrialLock], found: Sequence[FoundTrial], limits: Limits
) -> list[JobEntry]:
    """Each entry gets the trials that were found, plus an empty one for each planned trial that was not."""
    tasks = [lock.task for lock in planned] + [item.task for item in found]
    datasets = datasets_by_source(config, tasks)
    check_one_digest_each(tasks, datasets)
    roster = _roster(config, planned, found, limits)
    groups: defaultdict[tuple[Agent, ConfiguredDataset], _Group] = defaultdict(_Group)

    for lock in planned:
        group = groups[roster.candidates(lock.settings.agent)[0], datasets[lock.task.source]]
        group.planned.append(lock)
        group.tasks[lock.task.name] = lock.task
        group.missing[lock.task.name] += 1

    def candidates(item: FoundTrial) -> list[Agent]:
        if len(roster) > 2 * limits.entries:
            raise _too_many_entries(limits)
        return roster.candidates(item.trial.settings[0].agent if item.trial.settings else read_agent({}))

    # A redaction can make a trial fit several agents. Such trials come last and fill the gaps that are left.
    for item in sorted(found, key=lambda item: len(candidates(item))):
        dataset, name = datasets[item.task.source], item.task.name
        group = max((groups[agent, dataset] for agent in candidates(item)), key=lambda group: group.missing[name])
        group.tasks[name] = item.task
        group.trials.append(item.trial)
        group.missing[name] -= 1

    if len(groups) > limits.entries:
        raise _too_many_entries(limits)
    entries = [_entry(config, agent, dataset, group) for (agent, dataset), group in groups.items() if group.tasks]
    check_trial_count(sum(len(entry.trials) for entry in entries), limits)
    return entries


def most_attempts(entries: Sequence[JobEntry]) -> int:
    return max((n for entry in entries for n in _attempts_seen(entry).values()), default=1)


def with_attempts_planned(entries: Sequence[JobEntry], n_attempts: int, limits: Limits) -> list[JobEntry]:
    """Without a lock, an entry plans `n_attempts` trials of each task that it has any trial of."""
    missing = [Counter({task: n_attempts - n for task, n in _attempts_seen(entry).items()}) for entry in entries]
    check_trial_count(sum(len(entry.trials) for entry in entries) + sum((+each).total() for each in missing), limits)
    return [replace(entry, trials=_in_order(entry.trials, each)) for entry, each in zip(entries, missing, strict=True)]


def _attempts_seen(entry: JobEntry) -> Counter[str]:
    """The number of attempts at each task. Copies of one trial folder count once."""
    distinct = {(trial.task, (trial.result and trial.result.id) or trial.folder) for trial in entry.own_trials}
    return Counter(task for task, _ in distinct)


def _in_order(found: Sequence[Trial], missing: Counter[str]) -> list[Trial]:
    trials = [*found, *map(Trial, missing.elements())]
    return sorted(trials, key=lambda trial: (trial.task, not trial.folder, trial.folder))


def _roster(config: Json, planned: Sequence[TrialLock], found: Sequence[FoundTrial], limits: Limits) -> Roster:
    # A regrade's config.json names the jobs that it came from, not their agents.
    configured = [] if config.get("source_jobs") else list(map(read_agent, sequence(config.get("agents"))))
    locked = list(dict.fromkeys(lock.settings.agent for lock in planned))
    seen = [] if configured or locked else [item.trial.settings[0].agent for item in found if item.trial.settings]
    if max(len(configured), len(locked), len(set(seen))) > limits.entries:
        raise _too_many_entries(limits)
    return Roster(configured or without_redacted_twins(list(dict.fromkeys(seen))), locked)


def _entry(config: Json, agent: Agent, dataset: ConfiguredDataset, group: _Group) -> JobEntry:
    settings = {lock.settings for lock in group.planned} | {each for trial in group.trials for each in trial.settings}
    derived = bool(config.get("source_jobs")) or any(each.values.get("source_trial") for each in settings)
    return JobEntry(
        key=fingerprint([dataset.name, dataset is ADHOC, agent.traits]),
        reported_dataset=read_reported_dataset(dataset, list(group.tasks.values()), derived),
        agent=agent,
        trials=_in_order(group.trials, group.missing),
        planned=group.planned,
        from_repo=dataset.from_repo,
        repo_path=repo_path(dataset, next(iter(group.tasks.values()))),
        asked_for=dataset.n_named_tasks,
        git_urls=frozenset(task.git_url for task in group.tasks.values()),
    )


def _too_many_entries(limits: Limits) -> Refusal:
    return too_large("The job", count(limits.entries, "pair") + " of agent and dataset", "run it as several jobs")

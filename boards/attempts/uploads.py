"""Records an upload's attempts, and compares it with what its owner and uploaders have shown before."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from django.db.models import Q

from boards.attempts.keys import AgentKeys, agent_of, attempt_key, job_key, task_key
from boards.attempts.record import fair_among, remember, share, tell
from boards.findings.base import Finding, finding, listed
from boards.findings.codes import lasting
from boards.findings.errors import is_fair
from boards.findings.receipts import Receipts
from boards.findings.rerolls import second_tries
from boards.findings.settings import changes_by_task, findings_of
from boards.jobfiles import job as files
from boards.jobfiles.values import fingerprint
from boards.models import Attempt, Binding, Decision, Job, Upload


@dataclass
class ShownAttempts:
    """The attempts of one upload."""

    job: Job
    upload: Upload
    source: files.Job
    receipts: Receipts | None = None

    @cached_property
    def by_folder(self) -> dict[str, Attempt]:
        # Beside trials that name the job, one that names none was started by itself, and may be taken out again.
        own_id = self.source.id if any(t.job_id for entry in self.source.entries for t in entry.own_trials) else ""
        attempts = {}
        for entry in self.source.entries:
            agent, changes = self._agents[entry.key], changes_by_task(self.source, entry)
            for trial in entry.own_trials:
                if result := trial.result:
                    fair = is_fair(result.error, never_reached_model=result.never_reached_model)
                    outcome = _hash([result.id or trial.name, trial.task, result.reward, result.rewards])
                    attempts[trial.folder] = self._attempt(
                        key=self._key_of(trial),
                        name=trial.name,
                        task=entry.reported_dataset.digests[trial.task] or task_key(trial.task),
                        agent=agent.name_key,
                        version=agent.version,
                        setup=agent.setup,
                        start=(result.started_at or self.upload.created_at).timestamp(),
                        is_fair=fair,
                        outcome=outcome if fair and trial.job_id == own_id else "",
                        changes=lasting(changes.get(trial.task, {})),
                    )
        return attempts

    @cached_property
    def _all(self) -> list[Attempt]:
        """A fair attempt that a retry overwrote is one too, so an upload without that line of job.log drops it."""
        retried = {retry.trial: _hash(["retried", retry.trial]) for retry in second_tries(self.source)}
        return [*self.by_folder.values()] + [
            self._attempt(key=attempt_key(self.source.id, mark), name=name, is_fair=True, outcome=mark)
            for name, mark in retried.items()
        ]

    def _key_of(self, trial: files.Trial) -> str:
        trial_id = self.receipts.id_of(trial) if self.receipts else trial.result and trial.result.id
        return attempt_key(self.source.id, trial_id or trial.name)

    def _with_fair_attempts_kept(self) -> files.Job:
        """A trial that was once shown as fair has reached its model, whatever its files say now."""
        trials = (trial for entry in self.source.entries for trial in entry.trials)
        keys = {each.folder: self._key_of(each) for each in trials if each.result and each.result.never_reached_model}
        if not keys:
            return self.source
        earlier = Q(shown_at__lte=self.upload.created_at.timestamp()) & (
            Q(is_reported=True) | ~Q(upload=self.upload.pk.hex)
        )
        fair = fair_among(self.job.owner_id, list(keys.values()), earlier)

        def kept(trial: files.Trial) -> files.Trial:
            if trial.result and keys.get(trial.folder) in fair:
                return replace(trial, result=replace(trial.result, never_reached_model=False))
            return trial

        entries = [replace(entry, trials=list(map(kept, entry.trials))) for entry in self.source.entries]
        return replace(self.source, entries=entries)

    def _attempt(self, **told: object) -> Attempt:
        when = self.upload.created_at.timestamp()
        return Attempt(job=self._job_key, upload=self.upload.pk.hex, shown_at=when, **told)

    @cached_property
    def _job_key(self) -> str:
        return job_key(self.source.id)

    @cached_property
    def _agents(self) -> dict[str, AgentKeys]:
        return {entry.key: agent_of(entry)[2] for entry in self.source.entries}

    def record(self, hide: Callable[[str], str]) -> None:
        """`hide` takes the secrets out of a trial's name. What another account sent does not bind a new owner."""
        since = Decision.objects.filter(job_key=self.source.id, created_at__gt=self.upload.created_at)
        if since.exclude(new_owner=None).exists():
            return
        # Version 0.1 knew less of these attempts.
        migrated = Q(upload=self.upload.pk.hex, task="") | Q(upload="", is_reported=False)
        # What a team sends after a member has left is not held against that member.
        others = Binding.objects.filter(job=self.job, until__gt=self.upload.created_at.timestamp())
        bound = {self.job.owner_id, *others.values_list("owner", flat=True)}
        Attempt.objects.filter(migrated, owner__in=bound, job=self._job_key).delete()
        trials = (trial for entry in self.source.entries for trial in entry.own_trials)
        share([self.source.id], map(self._key_of, trials), bound)
        self.source = self._with_fair_attempts_kept()
        for each in self._all:
            each.name, each.was_public = hide(each.name), not self.job.is_draft
        stored = remember(self.job.owner_id, self._all)
        tell(bound - {self.job.owner_id}, stored.values())
        self.by_folder.update({folder: stored[each.key] for folder, each in self.by_folder.items()})

    @property
    def job_keys(self) -> set[str]:
        """Its own and, once it is recorded, those of the jobs that it is a copy of."""
        return {self._job_key, *(each.job for each in self.by_folder.values())}

    @cached_property
    def dropped(self) -> list[Attempt]:
        """The fair attempts of those jobs that it lacks, or has with other rewards."""
        earlier = Attempt.objects.filter(job__in=self.job_keys, shown_at__lte=self.upload.created_at.timestamp())
        earlier = earlier.exclude(outcome="").exclude(upload=self.upload.pk.hex)
        kept = {each.outcome for each in self._all} | {each.key for each in self._all}
        # Of a job that version 0.1 deleted, only the attempts can show whose it was.
        is_its_own = not kept.isdisjoint(earlier.filter(owner=None).values_list("outcome", flat=True))
        owners = Q(owner=self.job.owner_id) | (Q(owner=None) if is_its_own else Q())
        return [each for each in earlier.filter(owners) if each.outcome not in kept]

    @cached_property
    def _dropped_by_entry(self) -> Mapping[str, list[tuple[Attempt, str]]]:
        """With its task's name. One that fits no entry by agent and task goes to that agent's entries, or to all."""
        found = defaultdict(list)
        tasks = {entry.key: _tasks_by_key(entry) for entry in self.source.entries} if self.dropped else {}
        for each in self.dropped:
            of_agent = [key for key, agent in self._agents.items() if agent.fit(each.agent, each.version, each.setup)]
            for key in [key for key in of_agent if each.task in tasks[key]] or of_agent or tasks:
                found[key].append((each, tasks[key].get(each.task, "")))
        return found

    def is_whole(self, entry: files.JobEntry) -> bool:
        return entry.key not in self._dropped_by_entry

    def check(self, entry: files.JobEntry) -> Iterator[Finding]:
        dropped = self._dropped_by_entry.get(entry.key, [])
        # A run may be killed between a receipt and its result. Where it has a gap, nothing has taken that one's place.
        gaps = {trial.task for trial in entry.trials if not trial.result}
        if uploaded := [each.name for each, _ in dropped if each.outcome != each.key]:
            yield finding("rerolled", kind="dropped", n_dropped=len(uploaded), **listed(trials=filter(None, uploaded)))
        elif replaced := [task for _, task in dropped if task not in gaps]:
            yield finding(
                "rerolled", kind="witnessed", n_replaced=len(replaced), **listed(tasks=filter(None, replaced))
            )
        known = ((trial.task, self.by_folder.get(trial.folder)) for trial in entry.trials)
        changes = {task: each.changes for task, each in known if each and each.changes}
        yield from (found | {"kept": True} for found in findings_of(changes, len(entry.reported_dataset.digests)))


def _hash(value: object) -> str:
    return fingerprint(value)[:24]


def _tasks_by_key(entry: files.JobEntry) -> dict[str, str]:
    digests = entry.reported_dataset.digests
    return {key: name for name, digest in digests.items() for key in (digest, task_key(name))}

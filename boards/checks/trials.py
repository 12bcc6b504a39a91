"""Checks of a job's trials against its plan and its own totals."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from boards.checks.announcement import Drawn, check_announcement
from boards.checks.errors import ENDS_AN_ATTEMPT
from boards.checks.findings import Finding, finding
from boards.jobfiles.agents import REDACTED, fits
from boards.jobfiles.announcement import Announcement
from boards.jobfiles.job import Job, JobEntry, Trial
from boards.jobfiles.values import Json, amount, fingerprint, mapping, number, sequence
from registries.wording import count, few

TOLERANCE = 0.0005

# By fingerprint, the entry key and name of each trial that a later revision must keep.
SettledTrials = Mapping[str, tuple[str, str]]


@dataclass(frozen=True)
class JobFacts:
    """What the checks need to know of the whole job, worked out once for all of its entries."""

    job: Job
    settled_before: SettledTrials
    announced: Announcement | None = None
    drawn: Drawn | None = None

    @cached_property
    def unannounced(self) -> list[Finding]:
        return list(check_announcement(self.job, self.announced, self.drawn))

    @cached_property
    def n_planned(self) -> int:
        return sum(len(entry.trials) for entry in self.job.entries)

    @cached_property
    def n_retries(self) -> int:
        return int(amount(mapping(self.job.summary.get("stats")).get("n_retries")) or 0)

    @cached_property
    def trial_ids(self) -> Counter[str]:
        return Counter(result.id for entry in self.job.entries for result in entry.results if result.id)

    @cached_property
    def dropped(self) -> dict[str | None, list[str]]:
        """Names of settled trials that are gone, by entry key. Under None are those whose entry is gone too."""
        kept, keys = settled_trials(self.job), {entry.key for entry in self.job.entries}
        dropped: dict[str | None, list[str]] = {}
        for mark, (key, name) in self.settled_before.items():
            if mark not in kept:
                dropped.setdefault(key if key in keys else None, []).append(name)
        return dropped


def settled_trials(job: Job) -> dict[str, tuple[str, str]]:
    return {
        fingerprint([result.id or trial.name, trial.task, result.reward, result.rewards])[:24]: (entry.key, trial.name)
        for entry in job.entries
        for trial in entry.trials
        if (result := trial.result) and result.graded and result.error in ("", *ENDS_AN_ATTEMPT)
    }


def reported_score(job: Job, entry: JobEntry) -> float | None:
    evals = mapping(mapping(job.summary.get("stats")).get("evals"))
    keys = [key for key, _ in Counter(result.evals_key for result in entry.results).most_common()]
    # Harbor redacts a trial's files but not the job's, so every trial may spell the key otherwise than the job does.
    if keys and REDACTED in keys[0] and len(fitting := [key for key in evals if fits(keys[0], key)]) == 1:
        keys += fitting
    for key in keys:
        metrics = [mapping(metric) for metric in sequence(mapping(evals.get(key)).get("metrics"))]
        for name in ("mean", "reward"):
            for metric in metrics:
                if (value := number(metric.get(name))) is not None:
                    return value
    return None


def lacks_main_reward(entry: JobEntry) -> bool:
    return any(result.graded and result.reward is None for result in entry.results)


def check_trials(facts: JobFacts, entry: JobEntry) -> Iterator[Finding]:
    for check in (incomplete, ungraded, foreign_trials, rerolled, retries, no_main_reward, unreadable_summary):
        yield from check(facts, entry)


def incomplete(facts: JobFacts, entry: JobEntry) -> Iterator[Finding]:
    unfinished = [trial for trial in entry.trials if not trial.result or trial.result.error == "CancelledError"]
    announced = int(amount(facts.job.summary.get("n_total_trials")) or 0)
    if unfinished:
        what = f"{len(unfinished):,} of {count(len(entry.trials), 'planned trial')}"
        what += f" left no readable result or ended cancelled ({_names(unfinished)})"
    elif facts.n_planned < announced:
        what = (
            f"The job's result.json counts {count(announced, 'trial')}, but only {facts.n_planned:,} are accounted for"
        )
    else:
        return
    yield finding("incomplete", f"{what}. Resume the job, then upload its whole folder again.")


def ungraded(facts: JobFacts, entry: JobEntry) -> Iterator[Finding]:
    trials = [trial for trial in entry.trials if not trial.result or not trial.result.graded]
    if not trials:
        return
    causes = Counter((trial.result.error or "no reward") if trial.result else "no result" for trial in trials)
    counted = ", ".join(f"{cause} × {n:,}" for cause, n in causes.most_common(8))
    yield finding(
        "ungraded-trials",
        f"{len(trials):,} of {count(len(entry.trials), 'trial')} got no grade and scored 0 ({counted}): "
        f"{_names(trials)}. If the cause lay outside the agent, resume those trials and upload the job again.",
    )
    if len(trials) == len(entry.trials):
        yield finding(
            "nothing-graded",
            f"No trial was graded ({counted}). Read exception.txt in {_names(trials)}, "
            "fix the cause, which is often the API key, and run again.",
        )


def foreign_trials(facts: JobFacts, entry: JobEntry) -> Iterator[Finding]:
    finished = [(trial, trial.result) for trial in entry.trials if trial.result]
    locked = Counter(lock.task.name for lock in entry.planned)
    attempts = amount(facts.job.config.get("n_attempts")) or 1
    results = Counter(trial.task for trial, _ in finished)
    faults = {
        "trials of another job": [trial.name for trial, result in finished if result.job_id not in ("", facts.job.id)],
        "trials that share an id": [trial.name for trial, result in finished if facts.trial_ids[result.id] > 1],
        "more results than were planned": [task for task, n in results.items() if n > max(locked[task], attempts)],
    }
    if any(faults.values()):
        what = "; ".join(f"{fault} ({few(names)})" for fault, names in faults.items() if names)
        yield finding("foreign-trials", f"The job holds {what}. Upload the folder as the runner left it.")


def rerolled(facts: JobFacts, entry: JobEntry) -> Iterator[Finding]:
    if dropped := facts.dropped.get(entry.key, []) + facts.dropped.get(None, []):
        yield finding(
            "rerolled",
            f"This revision drops or replaces {count(len(dropped), 'graded trial')} of an earlier one "
            f"({few(dropped)}). Resume only trials that failed through no fault of the agent, or run a new job.",
        )
    elif facts.n_retries and retries_timeouts(facts.job):
        yield finding(
            "rerolled",
            f"The job counts {count(facts.n_retries, 'retry', 'retries')} under a policy that retries "
            "AgentTimeoutError, which gives the agent extra attempts. Run again with that error excluded from retries.",
        )


def check_retry_policy(job: Job) -> Iterator[Finding]:
    """Before a run, nobody knows whether there will be a retry."""
    allowed = any(amount(mapping(document.get("retry")).get("max_retries")) for document in (job.config, job.lock))
    if allowed and retries_timeouts(job):
        yield finding(
            "may-reroll",
            "The retry policy retries AgentTimeoutError, so a single retry will unrank the job as rerolled. "
            "Exclude that error from retries.",
        )


def retries_timeouts(job: Job) -> bool:
    return any(_retries_timeouts(mapping(document.get("retry"))) for document in (job.config, job.lock))


def _retries_timeouts(policy: Json) -> bool:
    # Left out, the list is the runners' default, which excludes the timeout.
    excluded = sequence(policy.get("exclude_exceptions", ["AgentTimeoutError"]))
    included = sequence(policy.get("include_exceptions"))
    return "AgentTimeoutError" not in excluded and (not included or "AgentTimeoutError" in included)


def retries(facts: JobFacts, entry: JobEntry) -> Iterator[Finding]:
    if facts.n_retries:
        yield finding(
            "retries",
            f"The runner counts {count(facts.n_retries, 'retry', 'retries')} after errors, and keeps only "
            "each trial's last try. Its job.log says which trials those were.",
        )


def no_main_reward(facts: JobFacts, entry: JobEntry) -> Iterator[Finding]:
    if lacks_main_reward(entry):
        trials = [
            trial for trial in entry.trials if trial.result and trial.result.graded and trial.result.reward is None
        ]
        keys = few((key for result in entry.results for key in result.rewards), 6)
        yield finding(
            "no-main-reward",
            f"The verifier gave several rewards ({keys}) and none called reward, as in {_names(trials)}, "
            "so there is no one score. Have the tasks write a reward of that name.",
        )


def unreadable_summary(facts: JobFacts, entry: JobEntry) -> Iterator[Finding]:
    if facts.job.summary_is_broken:
        yield finding(
            "unreadable-summary",
            "The job's own result.json is not a JSON object, so its mean, its count of trials and its retries "
            "could not be compared with the trials. Upload that file as the runner wrote it.",
        )


def check_reported_score(reported: float | None, score: float | None) -> Iterator[Finding]:
    if reported is not None and score is not None and round(abs(reported - score), 10) > TOLERANCE:
        yield finding(
            "reported-score-differs",
            f"The job's own mean is {reported:.4g}, but its trials give {score:.4g}. Here every planned trial counts, "
            "and one without a grade scores 0. Quote the score, not the job's mean.",
        )


def _names(trials: list[Trial]) -> str:
    return few(trial.name or trial.task for trial in trials)

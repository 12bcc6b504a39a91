"""Checks of a job's trials against its plan and its own totals."""

import shlex
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from boards.checks.announcement import DrawFacts, check_announcement
from boards.checks.findings import Finding, finding
from boards.checks.rerolls import Rerolls, SettledTrials, is_settled
from boards.jobfiles.announcement import Announcement
from boards.jobfiles.job import Job, JobEntry, Trial
from boards.jobfiles.values import amount, mapping, number, sequence
from catalog.hashes import REDACTED, fits
from wording import count, few

TOLERANCE = 0.0005


@dataclass(frozen=True)
class JobFacts:
    """What the checks need to know of the whole job, worked out once for all of its entries."""

    job: Job
    settled_before: SettledTrials
    announced: Announcement | None = None
    draw: DrawFacts | None = None

    @cached_property
    def unannounced(self) -> list[Finding]:
        return list(check_announcement(self.job, self.announced, self.draw))

    @cached_property
    def n_planned(self) -> int:
        return sum(len(entry.trials) for entry in self.job.entries)

    @cached_property
    def trial_ids(self) -> Counter[str]:
        return Counter(result.id for entry in self.job.entries for result in entry.results if result.id)

    @cached_property
    def rerolls(self) -> Rerolls:
        return Rerolls(self.job, self.settled_before)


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
    for check in (incomplete, no_lock, ungraded, foreign_trials, no_main_reward, unreadable_summary):
        yield from check(facts, entry)
    yield from facts.rerolls.check(entry)


def incomplete(facts: JobFacts, entry: JobEntry) -> Iterator[Finding]:
    unfinished = [trial for trial in entry.own_trials if not trial.result or trial.result.error == "CancelledError"]
    announced = int(amount(facts.job.summary.get("n_total_trials")) or 0)
    advice = "Resume the job, then upload its whole folder again."
    if unfinished:
        what = f"{len(unfinished):,} of {count(len(entry.trials), 'planned trial')}"
        what += f" left no readable result or ended cancelled ({_names(unfinished)})"
        if _are_left_over(unfinished, entry, facts.job):
            advice = "They have been run again already. Delete the job here, and upload it without those folders."
    elif facts.n_planned < announced:
        what = (
            f"The job's result.json counts {count(announced, 'trial')}, but only {facts.n_planned:,} are accounted for"
        )
    elif not announced and not facts.job.has_lock:
        what = "The job has no lock.json, and no result.json that counts its trials, so some may be missing"
        # A revision with the same results would keep this reason.
        advice = "Delete the job here, then upload it with one of those files."
    else:
        return
    yield finding("incomplete", f"{what}. {advice}")


def _are_left_over(unfinished: list[Trial], entry: JobEntry, job: Job) -> bool:
    """A resume leaves a folder with a broken result where it is, and runs the trial in a new one."""
    locked = Counter(lock.task.name for lock in entry.planned)
    finished = Counter(trial.task for trial in entry.own_trials) - Counter(trial.task for trial in unfinished)
    return all(finished[trial.task] >= max(locked[trial.task], job.n_attempts) for trial in unfinished)


def no_lock(facts: JobFacts, entry: JobEntry) -> Iterator[Finding]:
    if not facts.job.has_lock:
        yield finding(
            "no-lock",
            "The job has no lock.json, so its tasks and settings were read from its trials, and its plan is taken to "
            f"be {count(facts.job.n_attempts, 'attempt')} at each of their tasks. It does not affect the rank.",
        )


def ungraded(facts: JobFacts, entry: JobEntry) -> Iterator[Finding]:
    trials = [trial for trial in entry.trials if not trial.result or not trial.result.graded]
    if not trials:
        return
    causes = Counter((trial.result.error or "no reward") if trial.result else "no result" for trial in trials)
    counted = ", ".join(f"{cause} × {n:,}" for cause, n in causes.most_common(8))
    yield finding(
        "ungraded-trials",
        f"{len(trials):,} of {count(len(entry.trials), 'trial')} got no grade and scored 0 ({counted}): "
        f"{_names(trials)}.{_how_to_resume(facts.job, trials)}",
    )
    if len(trials) == len(entry.trials):
        yield finding(
            "nothing-graded",
            f"No trial was graded ({counted}). Read exception.txt in {_names(trials)}, "
            "fix the cause, which is often the API key, and run again.",
        )


def _how_to_resume(job: Job, trials: list[Trial]) -> str:
    """`jobs resume -f` goes by a trial's own error. A trial without one is run again only once its folder is gone."""
    lost = [(trial, trial.result) for trial in trials if trial.result and not is_settled(trial.result)]
    if not lost:
        return ""
    by_hand = [trial for trial, result in lost if result.error_is_in_a_step or not result.error]
    errors = sorted({result.error for _, result in lost if not result.error_is_in_a_step} - {""})[:8]
    command = " ".join([f"{job.runner} jobs resume -p jobs/JOB", *(f"-f {shlex.quote(error)}" for error in errors)])
    first = f"delete the folders of {_names(by_hand)}, which `-f` does not find as it ignores errors in steps, then "
    return f" If the cause lay outside the agent, {first if by_hand else ''}run `{command}` and upload the job again."


def foreign_trials(facts: JobFacts, entry: JobEntry) -> Iterator[Finding]:
    finished = [(trial, trial.result) for trial in entry.trials if trial.result]
    locked = Counter(lock.task.name for lock in entry.planned)
    attempts = facts.job.n_attempts
    results = Counter(trial.task for trial, _ in finished)
    faults = {
        "trials of another job": [trial.name for trial in entry.trials if trial.is_foreign],
        "trials that share an id": [trial.name for trial, result in finished if facts.trial_ids[result.id] > 1],
        "more results than were planned": [task for task, n in results.items() if n > max(locked[task], attempts)],
    }
    if any(faults.values()):
        what = "; ".join(f"{fault} ({few(names)})" for fault, names in faults.items() if names)
        advice = "Take out the folders that the runner did not write for this job, and upload it again."
        yield finding("foreign-trials", f"The job holds {what}. {advice}")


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

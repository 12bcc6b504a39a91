"""The longer messages of `codes`."""

import shlex
from collections.abc import Callable
from typing import Any

from boards.findings.base import Facts
from catalog.lookalikes import Likeness
from wording import count, few

LINE_ENDINGS_HINT = (
    "Every digest differs although the commit is the catalogued one. Git probably changed the line endings: "
    "set core.autocrlf to false, clear the runner's task cache and run again."
)
# --retry-exclude would replace Harbor's default list, and so allow more retries than it forbids.
RETRY_ADVICE = "name only errors that are not the agent's own, as with --retry-include ApiRateLimitError"


def named(facts: Facts, key: str, limit: int = 3, show: Callable[[Any], str] = str) -> str:
    return few(map(show, facts[key]), limit, facts.get(f"{key}_omitted", 0))


def n_tasks(facts: Facts) -> str:
    return count(len(facts["tasks"]) + facts.get("tasks_omitted", 0), "task")


def n_retries(facts: Facts) -> str:
    return count(facts["n_retries"], "retry", "retries")


def causes(facts: Facts) -> str:
    return ", ".join(f"{cause} × {n:,}" for cause, n in facts["causes"])


def settings(facts: Facts) -> str:
    what = named(facts, "settings", 6, lambda pair: pair[0] if pair[1] is None else f"{pair[0]} = {pair[1]:g}")
    tasks = named(facts, "tasks")
    return f"{what} on every task ({tasks})" if facts["on_every_task"] else f"{what} on {tasks}"


def incomplete(facts: Facts) -> str:
    resume = "Resume the job, then upload its whole folder again."
    if facts["kind"] == "results-removed":
        return (
            f"{count(facts['n_removed'], 'result')} that the runner counted as completed cannot be found in "
            f"{named(facts, 'jobs')}, and a removed trial is not a lost one. Upload each job's whole folder again."
        )
    if facts["kind"] == "not-made-good":
        return (
            f"{facts['n_unfinished']:,} of {count(facts['n_planned'], 'counted trial')} left no readable result or "
            f"ended cancelled. Run {named(facts, 'tasks')} again, and upload that job to the pool."
        )
    if facts["kind"] == "not-counted":
        # A revision with the same results would keep this reason, so the job must be deleted.
        return (
            "The job has no lock.json, and no result.json that counts its trials, so some may be missing. "
            "Delete the job here, then upload it with one of those files."
        )
    if facts["kind"] == "fewer-than-counted":
        return (
            f"The job's result.json counts {count(facts['n_counted'], 'trial')}, "
            f"but only {facts['n_planned']:,} are accounted for. {resume}"
        )
    delete = "They have been run again already. Delete the job here, and upload it without those folders."
    return (
        f"{facts['n_unfinished']:,} of {count(facts['n_planned'], 'planned trial')} left no readable result or ended "
        f"cancelled ({named(facts, 'trials')}). {delete if facts['kind'] == 'left-over' else resume}"
    )


def ungraded(facts: Facts) -> str:
    what = (
        f"{facts['n_ungraded']:,} of {count(facts['n_planned'], 'trial')} got no grade and scored 0 "
        f"({causes(facts)}): {named(facts, 'trials')}."
    )
    if facts.get("lost_tasks"):
        return f"{what} Another job in the pool can make good the lost attempts at {named(facts, 'lost_tasks')}."
    errors, folders = facts["errors_to_resume"][:8], named(facts, "folders_to_delete")
    if not errors and not folders:
        return what
    command = " ".join([f"{facts['runner']} jobs resume -p jobs/JOB", *(f"-f {shlex.quote(each)}" for each in errors)])
    first = folders and f"delete the folders of {folders}, which `-f` cannot single out, then "
    rest = f"`{command} --plugin hbench`" if facts.get("with_plugin") else f"`{command}` and upload the job again"
    return f"{what} If the cause lay outside the agent, {first}run {rest}."


def limits(facts: Facts) -> str:
    advice = "Run again without these settings."
    if most := facts.get("max_timeout_multiplier"):
        advice = (
            f"Run again with no other change than a timeout multiplier from 1 to {most:g}, which this board allows."
        )
    return f"The run changed the tasks' time or resource limits: {settings(facts)}. {advice}"


def foreign_trials(facts: Facts) -> str:
    if facts.get("trials_of_another_account"):
        return (
            f"Another account or team showed these trials first, in a job that is public "
            f"({named(facts, 'trials_of_another_account')}). If they are yours, report that job to a maintainer."
        )
    faults = {
        "trials_of_another_job": "trials of another job",
        "trials_sharing_an_id": "trials that share an id",
        "tasks_with_extra_results": "more results than were planned",
    }
    what = "; ".join(f"{words} ({named(facts, key)})" for key, words in faults.items() if facts[key])
    return (
        f"The job holds {what}. Take out the folders that the runner did not write for this job, and upload it again."
    )


def rerolled(facts: Facts) -> str:
    if facts["kind"] == "retried":
        return (
            f"{named(facts, 'trials')} got another try after a fair attempt, which ended with "
            f"{named(facts, 'errors') or 'no error'}. Run a new job, and for its retries {RETRY_ADVICE}."
        )
    if facts["kind"] == "left-the-pool":
        return (
            f"Since the pool's first trial, its owner or an uploader made fair attempts at {n_tasks(facts)} "
            f"({named(facts, 'tasks')}) that the pool leaves out, and it counts later ones in their place. "
            "Put those jobs in the pool and publish them, or run all tasks afresh."
        )
    if facts["kind"] == "witnessed":
        return (
            f"The site saw {count(facts['n_replaced'], 'fair attempt')} end ({named(facts, 'tasks')}), "
            "and this upload has others in their place. "
            "Resume only trials that failed through no fault of the agent, or run a new job."
        )
    if facts["kind"] == "dropped":
        return (
            f"This upload drops or replaces {count(facts['n_dropped'], 'fair attempt')} of an earlier one "
            f"({named(facts, 'trials') or 'it has been deleted'}). "
            "Resume only trials that failed through no fault of the agent, or run a new job."
        )
    return (
        f"The job counts {n_retries(facts)}, of which job.log explains {facts['n_logged']:,}, under a policy that "
        f"retries AgentTimeoutError. Run a new job without --retry-exclude, and for its retries {RETRY_ADVICE}."
    )


def lookalike(facts: Facts) -> str:
    counts = facts["counts"]
    tally = ", ".join(f"{counts[kind]:,} {kind}" for kind in Likeness if counts[kind] or kind != Likeness.UNCONFIRMED)
    differing = f" ({named(facts, 'tasks')})" if facts["tasks"] else ""
    hint = f"{LINE_ENDINGS_HINT} " if facts["suggests_line_endings"] else ""
    return (
        f"This looks like {facts['dataset']} but is another dataset. Its tasks: {tally}{differing}. {hint}"
        f"To reach the known board, run {facts['release']} from the registry on that dataset's page."
    )


def secrets(facts: Facts) -> str:
    places = {"names": "the value of", "files": "a key-shaped string in"}
    where = "; ".join(f"{words} {named(facts, key)}" for key, words in places.items() if facts[key])
    return (
        f"The job holds what may be a secret: {where}. The site hides it, but it has left "
        "the machine that ran the job, so its owner should rotate it."
    )


def no_config(facts: Facts) -> str:
    why = "An unreviewed dataset's version, registry and filters decide its board, and they are in config.json."
    if facts["kind"] == "quick":
        why = "These tasks may be a quick run's draw. Only config.json can tie the job to one."
    return f"{why} Send it together with lock.json."


def difference(facts: Facts) -> str:
    """One way in which a job differs from its check-in or its draw."""

    def with_model(pair: list[str]) -> str:
        return " with ".join(pair) if pair[1] else pair[0]

    def ran_not_announced(show: Callable[[Any], str]) -> str:
        return ", not ".join(named(facts, key, show=show) or "none" for key in ("ran", "announced"))

    match facts["kind"]:
        case "dataset":
            return f"it ran the dataset {ran_not_announced(lambda name: name or 'in a folder')}"
        case "filters":
            return f"it chose other tasks of {named(facts, 'datasets', show=lambda name: name or 'its folder')}"
        case "agent":
            return f"it ran {ran_not_announced(with_model)}"
        case "kwargs":
            return f"the agent's {named(facts, 'names')} differs"
        case "setting":
            ran, announced = ("unset" if facts[key] is None else f"{facts[key]:g}" for key in ("ran", "announced"))
            return f"{facts['name']} is {ran}, not {announced}"
        case "drawn-for":
            drawn_for = with_model([facts["agent"], facts["model"]])
            return f"its tasks were drawn for {drawn_for}, so it is not on the quick board"
    return "it ran other tasks than its draw, so it is not on the quick board"


def derived(facts: Facts) -> str:
    if facts.get("regraded") == []:
        return (
            "This is a --diff job, which lacks the trials that it reused. Put it in a pool with the job that it was "
            "compared with: it counts there if the catalog says that its dataset follows that job's."
        )
    return (
        "This is a regrade or --diff job, so its files no longer show how the agent ran on "
        f"{named(facts, 'regraded' if 'regraded' in facts else 'tasks')}. "
        "Upload the original job, or run the tasks afresh."
    )

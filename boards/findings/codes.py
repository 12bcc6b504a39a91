"""Every kind of finding. After a change, `python -m boards.findings.table` rewrites the docs' table of them."""

from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import NamedTuple

from boards.findings import messages as m
from boards.findings.base import Facts, Finding
from boards.findings.messages import named
from boards.findings.settings import Changes
from wording import count, few

KEPT = "An earlier upload or check-in of these trials had this reason, so it still holds. "


class Lasts(StrEnum):
    """How long a reason stays when the files no longer show it."""

    NOT = ""
    WITH_THE_RESULTS = "Stays while the results do."
    WITH_THE_TRIALS = "Stays with its trials, even after a deletion."


class Code(NamedTuple):
    message: Callable[[Facts], str]
    # For the docs: when it is given, and the keys of its facts.
    meaning: str
    facts: str = ""
    unranks: bool = False
    lasts: Lasts = Lasts.NOT
    # Whether a pooled entry takes it over from its jobs. If not, it is judged on the trials that count.
    is_inherited: bool = True


def _reason(
    message: Callable[[Facts], str],
    meaning: str,
    facts: str,
    lasts: Lasts = Lasts.WITH_THE_RESULTS,
    is_inherited: bool = True,
) -> Code:
    return Code(message, meaning, facts, True, lasts, is_inherited)


CODES = {
    "incomplete": _reason(
        m.incomplete,
        "A planned trial left no result or was cancelled, or nothing shows how many were planned. In a pool also: a "
        "job has fewer results than its runner completed, since a deleted trial is not a lost one.",
        "kind n_unfinished n_planned n_counted n_removed trials tasks jobs",
        is_inherited=False,
    ),
    "nothing-graded": _reason(
        lambda facts: (
            f"No trial was graded ({m.causes(facts)}). Read the error or the trajectory of {named(facts, 'trials')}, "
            "fix the cause, which is often the API key, and run again."
        ),
        "Not one trial got a grade.",
        "causes trials tasks",
        Lasts.NOT,
        is_inherited=False,
    ),
    "checksum-mismatch": _reason(
        lambda facts: (
            f"Trials of {m.n_tasks(facts)} ({named(facts, 'tasks')}) ran in a task folder that is not the one "
            f"catalogued for {facts['release']}. Clear the runner's task cache, or take the files that you added "
            "out of your copy of the tasks, and run again."
        ),
        "A trial's `task_checksum` is none of the catalog's, which has one for this runner. A checksum that holds "
        "`[REDACTED]` needs 32 remaining digits.",
        "release tasks",
    ),
    "limits-changed": _reason(
        m.limits,
        "The general, agent or verifier timeout multiplier is neither 1 nor allowed by the dataset; a timeout, CPUs, "
        "memory, storage, GPUs or TPU are overridden; or an enforcement policy is `ignore`.",
        "settings tasks on_every_task max_timeout_multiplier",
        Lasts.WITH_THE_TRIALS,
    ),
    "task-changed": _reason(
        lambda facts: (
            f"The run changed what the agent is told or how it is graded: {m.settings(facts)}. "
            "Run again without these settings."
        ),
        "The run sets `extra_instructions`, `extra_instruction_paths`, `user_agent`, `install_only`, "
        "`agent.load_trajectory`, or the verifier's `disable`, `import_path` or `kwargs`.",
        "settings tasks on_every_task",
        Lasts.WITH_THE_TRIALS,
    ),
    "derived": _reason(
        m.derived,
        "The job is a regrade or a `--diff` run. One that only reran tasks counts beside "
        "[carried trials](#the-next-version).",
        "tasks regraded",
        Lasts.WITH_THE_TRIALS,
    ),
    "foreign-trials": _reason(
        m.foreign_trials,
        "A trial names another job, two trials share an id, a task has more results than were planned, or another "
        "owner showed a trial first and its job is public.",
        "trials_of_another_job trials_sharing_an_id tasks_with_extra_results trials_of_another_account",
        Lasts.NOT,
    ),
    "rerolled": _reason(
        m.rerolled,
        "A fair attempt got a [second try](#second-tries). Also where the job counts more retries than its log shows, "
        "under a policy that retries `AgentTimeoutError`.",
        "kind trials tasks errors n_dropped n_replaced n_retries n_logged",
    ),
    "receipts-differ": _reason(
        lambda facts: (
            f"The task, reward or error of {count(facts['n_differing'], 'trial')} ({named(facts, 'trials')}) is not "
            "the one that the site was sent when the trial ended. Run a new job, and leave its results as Harbor "
            "writes them."
        ),
        "A trial's task, reward or error is not what the plugin reported when it ended.",
        "n_differing trials tasks",
    ),
    "no-main-reward": _reason(
        lambda facts: (
            f"The verifier gave several rewards ({named(facts, 'rewards', 6)}) and none called reward, as in "
            f"{named(facts, 'trials')}, so there is no one score. Have the tasks write a reward of that name."
        ),
        "A trial has several rewards, and none is named `reward`.",
        "rewards trials tasks",
        Lasts.NOT,
    ),
    "reward-out-of-range": _reason(
        lambda facts: (
            f"A trial has the reward {facts['reward']:g}, but {facts['dataset']} is graded from {facts['range'][0]:g} "
            f"to {facts['range'][1]:g}. Find it under the results by task, and see what wrote its reward file."
        ),
        "A reward lies outside the known dataset's range.",
        "reward dataset range",
    ),
    "too-few-attempts": _reason(
        lambda facts: (
            f"This board asks for {facts['min_attempts']:,} attempts at each task, and it has {facts['attempts']:,}. "
            f"Run with -k {facts['min_attempts']}, or put this job in a pool with another of "
            f"-k {facts['min_attempts'] - facts['attempts']}."
        ),
        "A task has fewer attempts than the dataset's rules ask for.",
        "attempts min_attempts",
        Lasts.NOT,
        is_inherited=False,
    ),
    "no-trajectories": _reason(
        lambda facts: (
            f"This board asks for a trajectory of every pass, and {facts['n_without_trajectory']:,} of "
            f"{count(facts['n_passes'], 'pass', 'passes')} have none that can be read. "
            "Upload the job again with each trial's agent/trajectory.json."
        ),
        "Those rules ask for trajectories, and a pass has none.",
        "n_passes n_without_trajectory",
        Lasts.NOT,
        is_inherited=False,
    ),
    "ungraded-trials": Code(
        m.ungraded,
        "Some trials got no grade and scored 0.",
        "n_ungraded n_planned causes trials tasks runner errors_to_resume folders_to_delete lost_tasks with_plugin",
        is_inherited=False,
    ),
    "no-lock": Code(
        lambda facts: (
            "The job has no lock.json, so its tasks and settings were read from its trials, and its plan is taken to "
            f"be {count(facts['n_attempts'], 'attempt')} at each of their tasks. It does not affect the rank."
        ),
        "The job has no `lock.json`, so its tasks, settings and plan were read from its trials.",
        "n_attempts",
    ),
    "mixed-versions": Code(
        lambda facts: (
            f"The agent ran in {facts['n_versions']:,} versions: "
            + ", ".join(f"{version} in {count(n, 'trial')}" for version, n in facts["versions"])
            + ". The entry goes by the commonest, and its rank is not affected. Pin the version to measure just one."
        ),
        "The trials report several versions of the agent. The entry goes by the commonest.",
        "versions n_versions",
    ),
    "other-model": Code(
        lambda facts: (
            f"{facts['model']} made {facts['n_replies']:,} of the agent's {facts['n_all_replies']:,} replies, so the "
            "score is not its named model's alone. It does not affect the rank."
        ),
        "Another model than the entry's made over a quarter of the main agent's replies. A sub-agent's do not count.",
        "model n_replies n_all_replies",
        is_inherited=False,
    ),
    "checksum-unchecked": Code(
        lambda facts: (
            f"The catalog lacks {'hbench' if facts['runner'] == 'hbench' else 'Harbor'}'s checksum for "
            f"{m.n_tasks(facts)} of {facts['release']} ({named(facts, 'tasks')}), so only their digests were compared. "
            "It does not affect the rank."
        ),
        "The digests match, but the catalog lacks this runner's checksum. A sync adds it.",
        "release tasks runner",
    ),
    "reported-score-differs": Code(
        lambda facts: (
            f"The job's own mean is {facts['reported_score']:.4g}, but its trials give {facts['score']:.4g}. Here "
            "every planned trial counts, and one without a grade scores 0. Quote the score, not the job's mean."
        ),
        "The job's own mean and the site's score are over 0.0005 apart.",
        "reported_score score",
        is_inherited=False,
    ),
    "unreadable-summary": Code(
        lambda facts: (
            "The job's own result.json is not a JSON object, so its mean, its count of trials and its retries "
            "could not be compared with the trials. Upload that file as the runner wrote it."
        ),
        "The job's own `result.json` cannot be parsed, so its totals were not compared with the trials.",
    ),
    "custom-setup": Code(
        lambda facts: (
            f"The run had a set-up of its own: {m.settings(facts)}. "
            "It does not affect the rank; bear it in mind when comparing."
        ),
        "The run has mounts, skills, MCP servers, extra hosts or Compose files, `max_timeout_sec`, `verifier.env`, "
        "`environment.env`, `force_build`, `resume_trajectory`, `prompt_template_path`, an `override_error_policy`, "
        "or its own set-up or build timeouts.",
        "settings tasks on_every_task",
    ),
    "retries": Code(
        lambda facts: (
            f"The runner made {m.n_retries(facts)} after {named(facts, 'errors', 6) or 'errors'}, "
            "and keeps only each trial's last try."
        ),
        "The runner retried trials and kept only the last tries.",
        "n_retries errors",
    ),
    "lookalike": Code(
        m.lookalike,
        "An unreviewed dataset is named like a known one, or shares half or more of its tasks with one.",
        "dataset release counts tasks suggests_line_endings",
    ),
    "catalog-incomplete": Code(
        lambda facts: (
            f"This may well be {facts['dataset']}, but the catalog lacks the digests of {m.n_tasks(facts)} "
            f"of {facts['release']} ({named(facts, 'tasks')}). Ask a maintainer to sync the catalog; "
            "if the digests agree, the entry then moves with no new upload."
        ),
        "Every digest that can be compared matches a known release, but the catalog lacks some.",
        "dataset release tasks",
    ),
    "secrets-redacted": Code(m.secrets, "The job holds what looks like a secret. Rotate it.", "names files"),
    "check-in-differs": Code(
        lambda facts: (
            f"The job is not as announced: {'; '.join(map(m.difference, facts['differences']))}. "
            "Bear that in mind when comparing."
        ),
        "The job is not what its check-in or draw announced.",
        "differences",
    ),
    "runs-left-out": Code(
        lambda facts: (
            "Its owner or an uploader made other fair attempts with this agent at these tasks, outside the pool. "
            "Bear that in mind when comparing."
        ),
        "Its owner or an uploader has fair attempts at these tasks outside the [pool](#pools).",
    ),
    "may-reroll": Code(
        lambda facts: (
            f"The retry policy retries {named(facts, 'errors', 9)}. One such retry will unrank the job as rerolled. "
            f"Leave out --retry-exclude, which replaces the runner's own list, and {m.RETRY_ADVICE}."
        ),
        "Only from Which board?: the retry policy would try a fair attempt again.",
        "errors",
    ),
    "no-config": Code(m.no_config, "Only from Which board?: `config.json` would settle the board.", "kind"),
    "may-be-resumed": Code(
        lambda facts: (
            "After a resume, hbench's lock.json may list only the trials that were left. "
            "The job's whole folder would settle it, as each trial folder has a lock of its own."
        ),
        "Only from Which board?: after a resume, hbench's lock may list only the trials that were left.",
    ),
}


def unranks(found: Finding) -> bool:
    return CODES[found["code"]].unranks


def lasting(changes: Changes) -> Changes | None:
    return {code: each for code, each in changes.items() if CODES[code].lasts is Lasts.WITH_THE_TRIALS} or None


def one_of_each(findings: Iterable[Finding]) -> list[Finding]:
    """Reasons first. Of two with one code, the first stays, unless it is only kept from an earlier upload."""
    chosen: dict[str, Finding] = {}
    for found in sorted(findings, key=lambda found: (not unranks(found), found["code"], "kept" in found)):
        chosen.setdefault(found["code"], found)
    return list(chosen.values())


def message_of(found: Finding) -> str:
    code = CODES[found["code"]]
    words = KEPT * ("kept" in found) + (code.message(found["facts"]) if "facts" in found else found["message"])
    if "job" not in found:
        return words
    if code.unranks and code.lasts:
        words += " The pool is unranked while this job is in it."
    others = f" The same goes for {count(n, 'other job')}." if (n := found["n_other_jobs"]) else ""
    return f"From the job {few([found['job']])}: {words}{others}"

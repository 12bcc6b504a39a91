"""The one function from trials, files, decisions and the catalog to an entry. It makes no query."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from boards.attempts.lookups import LeftOut
from boards.entries.carrying import Carried, carried_trials, is_made_good, place_carried
from boards.entries.counting import counted_trials, replaced
from boards.entries.figures import figures_of
from boards.entries.placing import Placed, place_part, place_together
from boards.entries.pooled_findings import pooled_findings
from boards.entries.variant import variant_of
from boards.findings.base import Finding, finding, listed
from boards.findings.board_rules import check_rules, without_allowed
from boards.findings.codes import one_of_each, unranks
from boards.findings.trials import check_reported_score
from boards.models import Entry
from boards.models.bulk import TrialRow
from boards.scoring import TaskResult
from catalog.identity import Catalog

FROM_THE_FILES = (
    *("dataset_name", "dataset_version", "agent", "agent_version", "model", "model_key"),
    *("model_served_by", "model_quantization"),
    *("series", "agent_key", "run_key", "name_key"),
)


class Context(NamedTuple):
    """What bears on an entry from outside its jobs' files. Voids and clears are marked on its trials."""

    is_pooled: bool = False
    has_warning: bool = False
    is_read: bool = False
    # The keys of attempts that are another account's.
    foreign: Collection[str] = ()
    carried: Carried = {}
    left_out: Sequence[LeftOut] = ()
    display_name: str = ""
    # Before a run: after a resume, hbench's lock has fewer trials than config.json asks for.
    attempts_asked_for: int = 0


class Computed(NamedTuple):
    # By the name of an entry's field.
    values: dict[str, Any]
    placed: Placed
    held: Sequence[TrialRow]
    counted: Sequence[TrialRow]
    results: dict[str, TaskResult]


def compute_entry(parts: Sequence[Entry], trials: Sequence[TrialRow], catalog: Catalog, context: Context) -> Computed:
    """`parts` are the jobs' own entries, carried ones first, of which it reads only what their files say."""
    last, job_of = parts[-1], {part.pk: part.latest_job for part in parts}
    jobs = list({job.pk: job for job in job_of.values()}.values())
    latest = max(jobs, key=lambda job: (job.uploaded_at, job.pk))
    each_placed, carried = [place_part(part, catalog) for part in parts], context.carried
    for at, part in enumerate(parts[: len(carried)]):
        each_placed[at] = place_carried(part, each_placed[at], carried[part.pk], each_placed[-1].placement.identity)
    placed = place_together(each_placed) if context.is_pooled else each_placed[0]

    counted = held = carried_trials(trials, carried)
    if len(jobs) > 1 or carried:
        counted = counted_trials(sorted(held, key=lambda trial: job_of[trial.entry_id].pk))
    second_tries = replaced(context.left_out, trials, counted)
    prices = min((part.prices for part in parts if part.prices), key=lambda each: each["date"], default=None)
    values, results = figures_of(counted, last.detail.drawn, all(part.detail.is_audited for part in parts))

    found = [
        (part.latest_job, each)
        for part, own in zip(parts, each_placed, strict=True)
        for each in one_of_each(
            each
            for each in without_allowed([*part.detail.findings, *own.findings], placed.rules)
            if not (carried and is_made_good(each))
        )
    ]
    if context.is_pooled:
        findings = [*pooled_findings(found, jobs, counted), *_left_out(context.left_out, second_tries)]
    else:
        unvoided = values["unvoided_score"] if values["n_voided"] else values["score"]
        findings = [*(each for _, each in found), *check_reported_score(last.reported_score, unvoided)]
    findings += _other_model(counted)
    if foreign := [trial.name for trial in trials if trial.attempt in context.foreign]:
        own_faults = listed(trials_of_another_job=[], trials_sharing_an_id=[], tasks_with_extra_results=[])
        findings.append(finding("foreign-trials", **own_faults, **listed(trials_of_another_account=foreign)))
    # A baseline competes for nothing, so no board's rules are for it.
    if not last.detail.is_baseline:
        attempts = max(values["attempts"], context.attempts_asked_for)
        findings += check_rules(placed.rules, attempts, values["n_passed"], values["n_unseen"])

    uploaded = {pk: job.uploaded_at.timestamp() for pk, job in job_of.items()}
    start = min(min(each.start_time or uploaded[each.entry_id], uploaded[each.entry_id]) for each in counted)
    values |= {field: getattr(last, field) for field in FROM_THE_FILES} | {
        "owner_id": latest.owner_id,
        "latest_job": latest,
        "display_name": context.display_name or latest.display_name,
        "variant": variant_of(last.detail.settings),
        "started_at": datetime.fromtimestamp(max(start, 0), UTC),
        "prices": prices,
        "dataset_digest": placed.digest,
        "release": each_placed[-1].release,
        "findings": one_of_each(findings),
        "status": "baseline" if last.detail.is_baseline else "unranked" if any(map(unranks, findings)) else "ranked",
        "has_warning": context.has_warning,
        "is_read": context.is_read,
        "n_jobs": len(jobs),
        "n_set_aside": len(held) - len(counted),
    }
    return Computed(values, placed, held, counted, results)


def _other_model(trials: Sequence[TrialRow]) -> Iterator[Finding]:
    replies: Counter[str] = Counter()
    for trial in (trial for trial in trials if trial.other_models):
        replies.update(trial.other_models)
    for model, n in replies.most_common(1):
        if 4 * n > (n_all := sum(trial.n_replies for trial in trials)):
            yield finding("other-model", model=model, n_replies=n, n_all_replies=n_all)


def _left_out(left_out: Sequence[LeftOut], second_tries: Sequence[LeftOut]) -> Iterator[Finding]:
    if second_tries:
        yield finding("rerolled", kind="left-the-pool", **listed(tasks=(each.task for each in second_tries)))
    if left_out:
        yield finding("runs-left-out")

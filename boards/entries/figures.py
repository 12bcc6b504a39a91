"""An entry's figures, from the trials that count."""

import math
from collections.abc import Callable, Collection, Sequence
from typing import Any

from boards import scoring
from boards.models.bulk import TrialRow
from catalog.identity import last_part


def figures_of(
    trials: Sequence[TrialRow], drawn: Collection[str], is_audited: bool
) -> tuple[dict[str, Any], dict[str, scoring.TaskResult]]:
    """By the names of an entry's fields, and its results by task."""
    figures = scoring.compute_figures((trial.task, trial.reward) for trial in trials)
    scored = not any(trial.graded and trial.reward is None for trial in trials)
    passes = [trial for trial in trials if (trial.reward or 0) >= 1]
    rewarded = [trial for trial in trials if (trial.reward or 0) > 0]
    flagged = {trial for trial in rewarded if trial.is_suspect and not trial.is_cleared}
    n_voided = sum(trial.is_voided for trial in trials)
    steps = [trial.n_steps for trial in trials if trial.n_steps is not None]
    times = [trial.seconds for trial in trials if trial.seconds is not None and not trial.never_reached_model]
    short_names = set(map(last_part, drawn))
    drawn_tasks = {task for task in figures.tasks if last_part(task) in short_names} if scored and drawn else None
    halves = scoring.scores_apart(figures.tasks, drawn_tasks) if drawn_tasks else (None, None)
    interval = (scored and figures.interval) or (None, None)

    def score_with(reward: Callable[[TrialRow], float | None]) -> float:
        return scoring.compute_figures((trial.task, reward(trial)) for trial in trials).score

    unvoided = score_with(lambda each: each.voided_reward if each.is_voided else each.reward) if n_voided else None
    unflagged = score_with(lambda each: 0 if each in flagged else each.reward) if flagged else figures.score
    named = [(each.task, _counted_rewards(each)) for each in trials] if any(each.rewards for each in trials) else []
    return {
        "score": figures.score if scored else None,
        "interval_low": interval[0],
        "interval_high": interval[1],
        "drawn_score": halves[0],
        "fixed_score": halves[1],
        "pass_at_k": figures.pass_at_k if scored else {},
        "reward_means": scoring.reward_means(named),
        "attempts": min(task.attempts for task in figures.tasks.values()),
        "n_trials": len(trials),
        "n_ungraded": sum(not trial.graded for trial in trials),
        "n_passed": len(passes),
        "n_never_reached_model": sum(trial.never_reached_model for trial in trials),
        "n_errors": sum(bool(trial.error) for trial in trials),
        "mean_steps": round(sum(steps) / len(steps), scoring.DIGITS) if steps else None,
        "mean_seconds": round(math.fsum(times) / len(times), 3) if times else None,
        **_costs(trials),
        "n_voided": n_voided,
        "unvoided_score": unvoided if scored else None,
        "n_unseen": sum(not trial.n_steps for trial in passes),
        "n_partial_trajectories": sum(trial.has_partial_trajectory for trial in passes),
        "n_missing_evidence": sum(not it.n_steps or it.has_partial_trajectory or bool(it.audit_gap) for it in rewarded),
        "n_flagged": len(flagged) if is_audited else None,
        "unflagged_score": unflagged if is_audited and scored else None,
        "is_witnessed": all(trial.is_witnessed for trial in trials),
    }, figures.tasks


def _counted_rewards(trial: TrialRow) -> dict[str, float]:
    return dict.fromkeys(trial.rewards or (), 0.0) if trial.is_voided else trial.rewards or {}


def _costs(trials: Sequence[TrialRow]) -> dict[str, Any]:
    reported = [trial.cost_usd for trial in trials if trial.cost_usd is not None]
    estimates = [trial.estimated_cost_usd for trial in trials if trial.estimated_cost_usd is not None]
    counted = [trial.counted_cost for trial in trials if trial.counted_cost is not None]
    differing = [trial for trial in trials if trial.counted_cost != trial.cost_usd and not trial.never_reached_model]
    return {
        "cost_usd": _total(reported),
        "n_costed": len(reported),
        "estimated_cost_usd": _total(estimates),
        "n_estimated": len(estimates),
        "cost_per_trial": round(math.fsum(counted) / len(counted), scoring.DIGITS) if counted else None,
        "n_in_cost": len(counted),
        "cost_is_estimated": any(trial.counted_cost is not None for trial in differing),
        "n_mispriced": sum(trial.cost_usd is not None for trial in differing),
    }


def _total(costs: Sequence[float]) -> float | None:
    return round(math.fsum(costs), scoring.DIGITS) if costs else None

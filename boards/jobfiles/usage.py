"""What a trial used: dollars, tokens and steps. A resumed session that is told again counts once."""

from collections.abc import Iterable, Mapping

from boards.jobfiles.job import Usage
from boards.jobfiles.trajectory_files import Session
from boards.jobfiles.values import Json, amount, mapping, sequence


def read_usage(result: Json, sessions: Mapping[str, Session]) -> tuple[Usage, int | None]:
    """The usage, and the number of agent steps."""
    steps = [mapping(step) for step in sequence(result.get("step_results"))]
    repeated = _repeated(result, steps, sessions)

    def total(key: str) -> float | None:
        own = _reported(result, key)
        parts = ((_reported(step, key), position in repeated) for position, step in enumerate(steps))
        return _sum(parts) if own is None else own

    counts = map(total, ("n_input_tokens", "n_cache_tokens", "n_output_tokens"))
    tokens, cost = [None if n is None else int(n) for n in counts], total("cost_usd")
    # A subscription or a model without a price reports 0.
    usage = Usage(None if cost == 0 and any(tokens) else cost, *tokens)
    n_steps = sum(session.n_agent_steps for session in sessions.values()) - sum(repeated.values())
    return usage, n_steps if sessions else None


def _repeated(result: Json, steps: list[Json], sessions: Mapping[str, Session]) -> dict[int, int]:
    """By position, the steps whose session starts with the one before, and how many agent steps that repeats."""
    if mapping(mapping(result.get("config")).get("agent")).get("resume_trajectory") is False:
        return {}
    repeated, earlier, unread = {}, None, dict(sessions)
    for position, step in enumerate(steps):
        if session := unread.pop(str(step.get("step_name")), None):
            if earlier and (n := session.n_repeated(earlier)):
                repeated[position] = n
            earlier = session
    return repeated


def _reported(stage: Json, key: str) -> float | None:
    return amount(mapping(stage.get("agent_result")).get(key))


def _sum(parts: Iterable[tuple[float | None, bool]]) -> float | None:
    """A step that repeats its session reports a running total, which replaces the one before."""
    counted: list[float] = []
    for part, repeats in parts:
        if part is not None:
            if repeats and counted and part >= counted[-1]:
                counted.pop()
            counted.append(part)
    return amount(sum(counted)) if counted else None

"""How figures are written, alike in pages, exports, mail and commands."""

from typing import Any

from boards.jobfiles.values import fingerprint
from wording import count, cut

NONE = "–"
LONGEST_ROUTE = 24


def percent(value: float | None) -> str:
    return NONE if value is None else f"{value * 100:.1f}%"


def plain(value: float | None) -> str:
    return NONE if value is None else f"{value:.4g}"


def score_text(value: float | None, bounded: Any = True) -> str:
    """A percentage, unless the rewards go outside 0..1."""
    return percent(value) if bounded else plain(value)


def score(entry: Any) -> str:
    return score_text(entry.score, entry.interval)


def interval_text(entry: Any) -> str:
    return f"{entry.interval[0] * 100:.1f}–{entry.interval[1] * 100:.1f}" if entry.interval else ""


def n_jobs(entry: Any) -> str:
    return count(entry.n_jobs, "job")


def short_words(entry: Any) -> list[str]:
    """Its agent and model, where there is no room for the model's route."""
    return list(filter(None, (cut(entry.agent, 32), cut(entry.model.rpartition("/")[2], 44))))


def short_name(entry: Any) -> str:
    name = " with ".join(short_words(entry))
    return f"{name} ({short_variant(entry)})" if entry.variant else name


def short_variant(entry: Any, length: int = 48) -> str:
    """Cut between its settings, so that two which differ still do."""
    settings = entry.variant.split(", ")
    choices = (with_the_rest(settings[:n], settings[n:]) for n in range(len(settings), -1, -1))
    return next(each for each in choices if len(each) <= length)


def with_the_rest(shown: list[str], rest: list[str]) -> str:
    return ", ".join([*shown, *[f"{'more' if shown else 'kwargs'}#{fingerprint(rest)[:4]}"] * bool(rest)])


def model_parts(entry: Any) -> tuple[str, str, str]:
    """Its model's route, which is cut if it is long, its name, and how it was served."""
    route, slash, name = entry.model.rpartition("/")
    if len(route) > LONGEST_ROUTE:
        route = cut(route.partition("/")[0], LONGEST_ROUTE) + "/…"
    return route + slash, name, entry.full_model.removeprefix(entry.model)


def cautions(entry: Any) -> list[str]:
    """What must go wherever its score does."""
    possible = (
        entry.n_flagged and f"{entry.n_flagged:,} flagged",
        entry.n_voided and f"{entry.n_voided:,} voided",
        entry.has_warning and "warning",
        entry.has_other_model and "other model",
        entry.latest_job.is_example and "example",
    )
    return list(filter(None, possible))


def summary(entry: Any) -> str:
    """An entry in one sentence, for feeds and link previews."""
    board, interval = entry.board, f" (95% interval {interval_text(entry)})" if entry.interval else ""
    sentence = f"{score(entry)}{interval} on {board.full_label}, task set {board.task_set}: {entry.standing_label}."
    if entry.n_flagged:
        sentence += f" {entry.n_flagged:,} flagged: without them, {score_text(entry.unflagged_score, entry.interval)}."
    sentence += f" {entry.n_voided:,} voided by a maintainer." * bool(entry.n_voided)
    sentence += " A maintainer has put a warning on it." * bool(entry.has_warning)
    sentence += " A maintainer has put a warning on its board." * bool(board.has_warning)
    sentence += " Many of its replies came from another model." * bool(entry.has_other_model)
    sentence += entry.pool and f" Pooled from {n_jobs(entry)}."
    return sentence + " An example, run by a scripted agent." * bool(entry.latest_job.is_example)


def disclaimer(board: Any) -> str:
    warning = "A maintainer has put a warning on this board. " * bool(board.has_warning)
    if board.is_known:
        return f"{warning}This is not the benchmark's official leaderboard."
    return f"{warning}This is an unreviewed dataset. Its scores say nothing about any benchmark that it is named after."


def with_notes(words: str, notes: list[str]) -> str:
    return f"{words} ({', '.join(notes)})" if notes else words


def titled(entry: Any) -> str:
    """Its name with the one that its uploader gave it."""
    return f"“{entry.display_name}”, {entry}" if entry.display_name else str(entry)


def board_summary(board: Any) -> str:
    about = board.dataset.description if board.dataset else "Nobody has read its tasks."
    return f"{count(board.n_ranked, 'ranked entry', 'ranked entries')} on {count(board.n_tasks, 'task')}. {about}"


def task_set_and_size(board: Any) -> str:
    is_sized = board.shown_task_set != board.task_set
    return board.shown_task_set if is_sized else f"{board.task_set} · {count(board.n_tasks, 'task')}"


def gap(value: float, bounded: Any = True) -> str:
    """A difference of scores, in points where they are percentages."""
    return (f"{value * 100:+.1f}" if bounded else f"{value:+.4g}").replace("-", "−")


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"= {p:.3f}"


def dollars(value: float | None) -> str:
    if value is None:
        return NONE
    return f"${value:,.2f}" if value >= 0.1 or value == 0 else f"${value:.2g}" if value >= 1e-4 else "<$0.0001"


def cost_per_trial(entry: Any) -> str:
    return "≈" * bool(entry.cost_is_estimated) + dollars(entry.cost_per_trial)


def tenths(value: float | None) -> str:
    return NONE if value is None else f"{value:,.1f}"


def whole(value: float | None) -> str:
    return NONE if value is None else f"{value:,.0f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return NONE
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60:,} h {minutes % 60} min"


def minutes(seconds: float | None) -> str:
    """Shorter than `duration`, for a mean or an axis."""
    if seconds is None:
        return NONE
    return f"{seconds:.3g} s" if seconds < 60 else f"{seconds / 60:,.1f} min".replace(".0 ", " ")

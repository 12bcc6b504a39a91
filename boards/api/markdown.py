"""A board as a table that is narrow enough to paste."""

import re
from collections.abc import Callable, Iterable, Iterator

from django.conf import settings

from boards.formatting import (
    NONE,
    cautions,
    cost_per_trial,
    disclaimer,
    interval_text,
    model_parts,
    n_jobs,
    score,
    short_name,
    tenths,
    whole,
    with_notes,
)
from boards.leaderboard.lead import lead_sentence
from boards.models import Board, Entry

# With no more tasks than this, counts say more than an interval.
FEW_TASKS = 20
Columns = dict[str, Callable[[Entry], str]]
FOR_MANY: Columns = {
    "95% interval": lambda entry: interval_text(entry) or NONE,
    "Cost per trial": lambda entry: _literal(cost_per_trial(entry)) + " (some trials)" * entry.cost_is_partial,
}
FOR_FEW: Columns = {
    "Passes": lambda entry: NONE if entry.whole else f"{entry.n_passed:,}/{entry.n_trials:,}",
    "Errors": lambda entry: whole(entry.n_errors),
    "Steps": lambda entry: tenths(entry.mean_steps),
}


def markdown(board: Board, entries: Iterable[Entry], origin: str, caption: str) -> Iterator[str]:
    columns = FOR_FEW if board.n_tasks <= FEW_TASKS else FOR_MANY
    yield f"**[{_literal(board.full_label)} · {board.shown_task_set}]({origin}{board.get_absolute_url()})**\n\n"
    if lead := lead_sentence(board, lambda entry: _literal(short_name(entry))):
        yield f"{lead}\n\n"
    if caption:
        yield f"{_literal(caption)}.\n\n"
    yield _line("Rank", "Model", "Agent", "Score", *columns) + _line(
        "---:", "---", "---", "---:", *["---:"] * len(columns)
    )
    links = []
    for entry in entries:
        links.append(f"[e{entry.pk}]: {origin}{entry.get_absolute_url()}\n")
        name = entry.display_name and f"“{entry.display_name}”"
        agent = " ".join(filter(None, (entry.agent_version, entry.variant, name, f"by {entry.owner.username}")))
        yield _line(
            "full run" if entry.whole else str(entry.rank or entry.standing_label),
            _literal("".join(model_parts(entry))) or NONE,
            f"[{_literal(entry.agent)}][e{entry.pk}] {_literal(agent)}".strip(),
            with_notes(score(entry), [*cautions(entry), *[n_jobs(entry)] * bool(entry.pool)]),
            *(write(entry) for write in columns.values()),
        )
    licence = settings.DATA_LICENCE and f" The data's licence: {_literal(settings.DATA_LICENCE)}"
    yield f"\n{disclaimer(board)}{licence}\n\n"
    yield from links


def _line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |\n"


def _literal(value: str) -> str:
    escaped = re.sub(r"[\\`*\[\]|~$]|:(?=//)|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(value.split()))
    return escaped.replace("&", "&amp;").replace("<", "&lt;")

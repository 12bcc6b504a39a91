"""A board's sentence and its rows' cells. As template loops, they took half the time of a board's page."""

from html import escape
from itertools import starmap

from django import template
from django.utils.safestring import SafeString

from boards.formatting import (
    NONE,
    cost_per_trial,
    interval_text,
    score,
    score_text,
    short_variant,
    short_words,
    tenths,
    whole,
)
from boards.leaderboard.lead import lead_sentence
from boards.models import Board, Entry
from boards.templatetags.entries import evidence_of, owner_link, who, word
from boards.templatetags.formatting import day, interval_bar, sparkline

register = template.Library()
CLEAN = '<span class="mark">none flagged</span>'


@register.filter
def lead(board: Board) -> SafeString:
    def name(entry: Entry) -> str:
        words = " with ".join(f"<b>{word(each)}</b>" for each in short_words(entry))
        return words + (entry.variant and f' <span class="variant">({escape(short_variant(entry))})</span>')

    return SafeString(lead_sentence(board, name))


@register.filter
def ranking_cells(entry: Entry, board: Board) -> SafeString:
    """For the columns of templates/boards/table.html."""
    evidence = evidence_of(entry, "mark") or CLEAN * bool(entry.n_passed and entry.status != "baseline")
    halves = [
        (score_text(entry.fixed_score, entry.interval), "fixed"),
        (score_text(entry.drawn_score, entry.interval), "drawn"),
    ]
    cells = (
        *[halves] * board.is_quick,
        [(_cost(entry), "a trial"), (tenths(entry.mean_steps), "steps")],
        [_counted(entry.attempts, "attempt"), _counted(entry.n_errors, "error")],
    )
    return SafeString(
        '<td class="pick"><input type="checkbox" form="compare" name="entry"'
        f' value="{entry.pk}" aria-label="Compare {escape(entry.full_name)}"></td>'
        f'<td class="rank">{whole(entry.rank)}</td><td class="who">{who(entry, with_evidence=False)}</td>'
        f'<td class="score">{_score(entry)}</td><td class="evidence">{evidence}{_runs(entry)}</td>'
        + "".join(f'<td class="figure">{" ".join(starmap(_figure, cell))}</td>' for cell in cells)
        + f'<td class="when">{day(entry.started_at)} <span>{owner_link(entry.owner)}</span></td>'
    )


def _counted(number: int | None, noun: str) -> tuple[str, str]:
    return whole(number), noun + "s" * (number != 1)


def _figure(figure: str, unit: str) -> str:
    return f'<span class="unknown">{NONE}</span>' if figure == NONE else f"<span>{figure} <small>{unit}</small></span>"


def _score(entry: Entry) -> str:
    tie = ' <span class="tie" title="It cannot be told from the leader">≈ leader</span>' if entry.ties_leader else ""
    cell = f'<b>{score(entry)}</b> <span class="range">{interval_text(entry)}</span>{tie}{interval_bar(entry)}'
    if not entry.whole:
        return cell
    rank, on_all = entry.whole
    words = f"Full run: {score_text(on_all, entry.interval)} on all" + (f", rank {rank:,}" if rank else "")
    return f'{cell}<a class="caveat muted" href="{entry.board.get_absolute_url()}">{words}</a>'


def _cost(entry: Entry) -> str:
    cell = escape(cost_per_trial(entry))
    if entry.prices and entry.cost_is_estimated:
        cell = f'<span title="An estimate, at the prices of {escape(entry.prices["date"])}">{cell}</span>'
    if entry.cost_is_partial:
        cell += f'<span title="From only {entry.n_in_cost:,} of {entry.n_trials:,} trials">*</span>'
    return cell


def _runs(entry: Entry) -> str:
    if not entry.trend:
        return ""
    link = f"{entry.get_absolute_url()}history/"
    return f' <a class="mark" rel="nofollow" href="{link}">{entry.n_runs:,} runs {sparkline(entry.trend)}</a>'

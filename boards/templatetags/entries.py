"""An entry's cells in a list. As template loops, they took half the time of a board's page."""

from functools import cache
from html import escape

from django import template
from django.urls import reverse
from django.utils.safestring import SafeString

from boards.analysis.full_runs import full_runs_beside
from boards.formatting import cost_per_trial, interval_text, score, score_text, tenths, whole
from boards.models import Board, Entry
from boards.pools.remaining import remaining_for
from boards.templatetags.formatting import day, interval_bar, sparkline, tags

register = template.Library()
register.filter(full_runs_beside)
register.filter(remaining_for)
LONGEST_VERSION = 24
_compare_path = cache(lambda: reverse("compare"))


@register.filter
def who(entry: Entry) -> SafeString:
    """Its agent, version and model, and what else tells it from its neighbours."""
    version = entry.agent_version
    if len(version) > LONGEST_VERSION:
        version = version[: LONGEST_VERSION - 1] + "…"
    model = " · ".join(filter(None, (entry.full_model or "no model", entry.variant)))
    name = entry.display_name
    return SafeString(
        f'<a class="agent" href="{entry.get_absolute_url()}">{escape(entry.agent)}</a>'
        + (version and f' <span class="version">{escape(version)}</span>')
        + f'{tags(entry)}\n<span class="model">{escape(model)}</span>'
        + (name and f'<span class="model">“{escape(name)}”</span>')
    )


@register.filter
def ranking_cells(entry: Entry, board: Board) -> SafeString:
    """For the columns of templates/boards/table.html."""
    halves = (("Fixed half", entry.fixed_score), ("Drawn half", entry.drawn_score)) if board.is_quick else ()
    figures = (
        *((label, score_text(half, entry.interval)) for label, half in halves),
        ("Attempts", whole(entry.attempts)),
        ("Errors", whole(entry.n_errors)),
        ("Steps", tenths(entry.mean_steps)),
        ("Cost per trial", _cost(entry)),
    )
    return SafeString(
        f'<td class="num rank">{whole(entry.rank)}</td><td class="who">{who(entry)}</td>'
        f'<td class="score">{_score(entry, board)}</td>'
        + "".join(f'<td class="num" data-label="{label}">{figure}</td>' for label, figure in figures)
        + f'<td data-label="Uploader">{escape(entry.owner.username)}</td>'
        f'<td data-label="Date">{day(entry.started_at)}{_runs(entry)}</td>'
        '<td class="pick" data-label="Compare"><input type="checkbox" form="compare" name="entry"'
        f' value="{entry.pk}" aria-label="Compare {escape(entry.full_name)}"></td>'
    )


def _score(entry: Entry, board: Board) -> str:
    tie = ' <span class="tag tie">≈ leader</span>' if entry.ties_leader else ""
    cell = f'<b>{score(entry)}</b> <span class="muted small">{interval_text(entry)}</span>{tie}{interval_bar(entry)}'
    if entry.whole:
        rank, on_all = entry.whole
        words = f"Part of a full run: {score_text(on_all, entry.interval)} on all" + (
            f", rank {rank:,}" if rank else ""
        )
        cell += f'<a class="caveat muted" href="{entry.board.get_absolute_url()}">{words}</a>'
    if caveat := entry.leader_caveat:
        pair = f"{_compare_path()}?entry={board.leader_id}&amp;entry={entry.pk}"
        cell += f'<a class="caveat muted" rel="nofollow" href="{pair}">The leader is {caveat}.</a>'
    return cell


def _cost(entry: Entry) -> str:
    cell = escape(cost_per_trial(entry))
    if entry.prices and entry.cost_is_estimated:
        cell += f'<small class="muted block">estimate, prices<br>of {escape(entry.prices["date"])}</small>'
    if entry.cost_is_partial:
        cell += f'<small class="muted block">{entry.n_in_cost:,} of {entry.n_trials:,} trials</small>'
    return cell


def _runs(entry: Entry) -> str:
    if not entry.trend:
        return ""
    link = f"{entry.get_absolute_url()}#history"
    return f'<a class="runs" href="{link}">{entry.n_runs:,} runs {sparkline(entry.trend)}</a>'

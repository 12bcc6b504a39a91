"""An entry's cells in a list. As template loops, they took half the time of a board's page."""

import re
from html import escape
from itertools import starmap

from django import template
from django.utils.safestring import SafeString

from boards.analysis.full_runs import full_runs_beside
from boards.formatting import (
    NONE,
    cost_per_trial,
    cut,
    interval_text,
    model_parts,
    n_jobs,
    score,
    score_text,
    short_variant,
    short_words,
    tenths,
    whole,
)
from boards.leaderboard.lead import lead_sentence
from boards.models import Board, Entry
from boards.pools.remaining import remaining_for
from boards.templatetags.formatting import day, interval_bar, sparkline

register = template.Library()
register.filter(full_runs_beside)
register.filter(remaining_for)
LONGEST_VERSION = 24
LONGEST_WORD = 28
CLEAN = '<span class="mark">none flagged</span>'


@register.filter
def who(entry: Entry, with_evidence: bool = True) -> SafeString:
    return names(entry, entry.get_absolute_url(), tags(entry) if with_evidence else _name_tags(entry))


@register.filter
def names(entry: Entry, url: str, after: str = "") -> SafeString:
    """Its model, and under that its agent and what else tells it from its neighbours."""
    version = (
        entry.agent_version and f' <span class="version">{escape(cut(entry.agent_version, LONGEST_VERSION))}</span>'
    )
    agent = word(entry.agent) + version
    first, second = (_model(entry), f'<span class="runner">{agent}</span>') if entry.model else (agent, "")
    name = entry.display_name and f" <q>{escape(entry.display_name)}</q>"
    tag, link = ("a", f' href="{url}"') if url else ("span", "")
    return SafeString(
        f'<{tag} class="name"{link} title="{escape(entry.full_name)}">{first}</{tag}>\n'
        f'<span class="by">{second}{_variant(entry)}{name}{after}</span>'
    )


@register.filter
def heading(entry: Entry) -> SafeString:
    model = entry.full_model and f" · {word(entry.full_model)}"
    version = entry.agent_version and f' <span class="version">{escape(entry.agent_version)}</span>'
    return SafeString(word(entry.agent) + version + model + _variant(entry))


def _model(entry: Entry) -> str:
    route, name, served = model_parts(entry)
    return (
        (route and f'<span class="route">{escape(route)}</span>')
        + word(name)
        + (served and f'<span class="version">{escape(served)}</span>')
    )


def _variant(entry: Entry) -> str:
    settings = " ".join(map(word, re.split("(?<=,) ", entry.variant)))
    return entry.variant and f' <span class="variant">{settings}</span>'


@register.filter
def word(name: str) -> SafeString:
    """It moves to the next line whole. One that is wider than a phone's line breaks at a sign, if it has any."""
    if len(name) <= LONGEST_WORD:
        return SafeString(f'<span class="word">{escape(name)}</span>')
    is_unbroken = max(map(len, re.split("[/= -]", name))) > LONGEST_WORD
    parts = escape(name).replace("/", "/<wbr>").replace("=", "=<wbr>")
    return SafeString(f'<span class="word{" long" * is_unbroken}">{parts}</span>')


@register.filter
def tags(entry: Entry) -> SafeString:
    """The tags beside an entry's name in any list."""
    return SafeString(_name_tags(entry) + _evidence(entry, "tag"))


def _name_tags(entry: Entry) -> str:
    possible = (
        ("", entry.latest_job.is_example and "example"),
        ("", entry.pool and n_jobs(entry)),
        (" bad", entry.has_warning and "warning"),
        (" warn", entry.has_other_model and "other model"),
    )
    return "".join([f' <span class="tag{style}">{words}</span>' for style, words in possible if words])


def _evidence(entry: Entry, look: str) -> str:
    """templates/boards/legend.html explains these."""
    n_missing, is_baseline = entry.n_missing_evidence, entry.status == "baseline"
    missing = "no trajectories" if entry.n_unseen == entry.n_passed > 0 else f"{n_missing:,} without evidence"
    possible = (
        (" warn", entry.n_voided and f"{entry.n_voided:,} voided"),
        (" good", entry.is_witnessed and "witnessed"),
        ("", entry.n_unpublished_runs and f"{entry.n_unpublished_runs:,} unpublished"),
        # A check-in announces a job, and not which jobs will be pooled.
        (" good", entry.latest_job.registered_at and not (entry.pool or entry.is_witnessed) and "registered"),
        (" good", entry.is_read and "read by a maintainer"),
        ("", n_missing and not is_baseline and missing),
        ("", entry.n_flagged is None and not is_baseline and "not audited"),
    )
    shown = "".join([f' <span class="{look}{style}">{words}</span>' for style, words in possible if words])
    if not entry.n_flagged:
        return shown
    return f' <a class="{look} warn" href="{entry.get_absolute_url()}signals/">{entry.n_flagged:,} flagged</a>{shown}'


@register.filter
def lead(board: Board) -> SafeString:
    def name(entry: Entry) -> str:
        words = " with ".join(f"<b>{word(each)}</b>" for each in short_words(entry))
        return words + (entry.variant and f' <span class="variant">({escape(short_variant(entry))})</span>')

    return SafeString(lead_sentence(board, name))


@register.filter
def ranking_cells(entry: Entry, board: Board) -> SafeString:
    """For the columns of templates/boards/table.html."""
    evidence = _evidence(entry, "mark") or CLEAN * bool(entry.n_passed and entry.status != "baseline")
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
        + f'<td class="when">{day(entry.started_at)} <span>{escape(entry.owner.username)}</span></td>'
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

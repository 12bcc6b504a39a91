"""Template filters for figures. Long tables call these hundreds of times, so they are plain functions."""

import re
from datetime import datetime
from typing import Any

from django import template
from django.utils.html import conditional_escape, format_html
from django.utils.safestring import SafeString

from boards import formatting
from boards.access.contact import with_contact
from boards.analysis.charts import shade
from boards.audit.rules import EXCUSES, MEANINGS
from boards.findings.base import Finding
from boards.findings.codes import CODES, message_of
from boards.leaderboard.run_commands import upload_url

register = template.Library()
register.filter("meaning", lambda code: MEANINGS[code])
register.filter("excuse", lambda code: EXCUSES[code])
register.filter(shade)
register.simple_tag(upload_url)
for written in (
    *(formatting.percent, formatting.plain, formatting.score_text, formatting.score, formatting.interval_text),
    *(formatting.summary, formatting.board_summary, formatting.gap, formatting.p_value, formatting.n_jobs),
    *(formatting.dollars, formatting.cost_per_trial, formatting.tenths, formatting.whole, formatting.duration),
    *(
        formatting.task_set_and_size,
        formatting.minutes,
        formatting.titled,
        formatting.short_name,
        formatting.disclaimer,
    ),
):
    register.filter(written.__name__, written)


@register.filter
def with_code(words: str) -> SafeString:
    """Messages are written for a terminal too, where backticks mark a command."""
    return SafeString(re.sub(r"`([^`]+)`", r"<code>\1</code>", conditional_escape(words)))


@register.filter
def message(found: Finding) -> SafeString:
    return with_code(with_contact(message_of(found)))


@register.filter
def interval_bar(entry: Any) -> SafeString:
    if not entry.interval:
        return SafeString("")
    low, high = (bound * 100 for bound in entry.interval)
    return SafeString(
        f'<svg class="bar" role="img" aria-label="95% interval: {low:.1f}% to {high:.1f}%">'
        '<rect class="track" width="100%" y="6" height="2"/>'
        f'<rect class="range" x="{low:.1f}%" width="{high - low:.1f}%" y="3" height="8" rx="4"/>'
        f'<circle cx="{entry.score * 100:.1f}%" cy="7" r="4.5"/></svg>'
    )


@register.filter
def sparkline(trend: str) -> SafeString:
    scores = [float(each) / 2 for each in trend.split()]
    low, span = min(scores), max(scores) - min(scores)
    heights = [2 + 12 * (1 - (each - low) / span) if span else 8 for each in scores]
    points = " ".join(f"{2 + 40 * i / (len(scores) - 1):.0f},{y:.0f}" for i, y in enumerate(heights))
    return SafeString(f'<svg class="spark" viewBox="0 0 44 16" aria-hidden="true"><polyline points="{points}"/></svg>')


@register.filter
def day(moment: datetime) -> SafeString:
    written = moment.isoformat()
    return SafeString(f'<time datetime="{written[:19]}Z">{written[:10]}</time>')


@register.filter
def unranks(code: str) -> bool:
    return CODES[code].unranks


@register.simple_tag
def dataset_label(board: Any) -> SafeString:
    """A dataset's name wherever it appears. An unreviewed one never goes without its digest and its tag."""
    if board.is_known:
        return format_html("{}", board.label)
    return format_html(
        '{} <code class="digest">{}</code> <span class="tag warn">unreviewed dataset</span>',
        board.label,
        board.short_digest,
    )

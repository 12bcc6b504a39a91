"""How figures are written and drawn. Long tables call these hundreds of times, so they are plain functions."""

from datetime import datetime
from typing import Any

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from boards.analysis.charts import shade
from boards.checks.findings import UNRANKING
from registries.wording import count

register = template.Library()
register.filter(shade)
NONE = "–"


@register.filter
def percent(value: float | None) -> str:
    return NONE if value is None else f"{value * 100:.1f}%"


@register.filter
def plain(value: float | None) -> str:
    return NONE if value is None else f"{value:.4g}"


@register.filter
def score_text(value: float | None, bounded: Any = True) -> str:
    """Rewards outside 0..1 are no share of anything."""
    return percent(value) if bounded else plain(value)


@register.filter
def score(entry: Any) -> str:
    return score_text(entry.score, entry.interval)


@register.filter
def interval_text(entry: Any) -> str:
    return f"{entry.interval[0] * 100:.1f}–{entry.interval[1] * 100:.1f}" if entry.interval else ""


@register.filter
def interval_bar(entry: Any) -> SafeString:
    if not entry.interval:
        return mark_safe("")
    low, high = (bound * 100 for bound in entry.interval)
    return mark_safe(
        f'<svg class="bar" role="img" aria-label="95% interval: {low:.1f}% to {high:.1f}%">'
        '<rect class="track" width="100%" y="6" height="2"/>'
        f'<rect class="range" x="{low:.1f}%" width="{high - low:.1f}%" y="3" height="8" rx="4"/>'
        f'<circle cx="{entry.score * 100:.1f}%" cy="7" r="4.5"/></svg>'
    )


@register.filter
def marks(entry: Any) -> SafeString:
    """The tags beside an entry's name in any list."""
    tags = (
        (entry.job.is_example, "", "example"),
        (entry.job.registered_at, " good", "registered"),
        (entry.is_read, " good", "read by a maintainer"),
        (entry.n_voided, " warn", f"{entry.n_voided:,} voided"),
        (entry.has_warning, " bad", "warning"),
    )
    return mark_safe("".join(f' <span class="tag{style}">{words}</span>' for holds, style, words in tags if holds))


@register.filter
def summary(entry: Any) -> str:
    """An entry in one sentence, for feeds and link previews."""
    board, interval = entry.board, f" (95% interval {interval_text(entry)})" if entry.interval else ""
    sentence = f"{score(entry)}{interval} on {board.full_label}, task set {board.task_set}: {entry.standing}."
    return sentence + " An example, run by a scripted agent." * bool(entry.job.is_example)


@register.filter
def board_summary(board: Any) -> str:
    about = board.dataset.description if board.dataset else "Nobody has read its tasks."
    return f"{count(board.n_ranked, 'ranked entry', 'ranked entries')} on {count(board.n_tasks, 'task')}. {about}"


@register.filter
def sparkline(trend: str) -> SafeString:
    scores = [float(each) / 2 for each in trend.split()]
    low, span = min(scores), max(scores) - min(scores)
    heights = [2 + 12 * (1 - (each - low) / span) if span else 8 for each in scores]
    points = " ".join(f"{2 + 40 * i / (len(scores) - 1):.0f},{y:.0f}" for i, y in enumerate(heights))
    return mark_safe(f'<svg class="spark" viewBox="0 0 44 16" aria-hidden="true"><polyline points="{points}"/></svg>')


@register.filter
def gap(value: float, bounded: Any = True) -> str:
    """A difference of scores, in points where they are percentages."""
    return (f"{value * 100:+.1f}" if bounded else f"{value:+.4g}").replace("-", "−")


@register.filter
def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"= {p:.3f}"


@register.filter
def dollars(value: float | None) -> str:
    if value is None:
        return NONE
    return f"${value:,.2f}" if value >= 0.1 or value == 0 else f"${value:.2g}" if value >= 1e-4 else "<$0.0001"


@register.filter
def tenths(value: float | None) -> str:
    return NONE if value is None else f"{value:,.1f}"


@register.filter
def whole(value: float | None) -> str:
    return NONE if value is None else f"{value:,.0f}"


@register.filter
def duration(seconds: float | None) -> str:
    if seconds is None:
        return NONE
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60:,} h {minutes % 60} min"


@register.filter
def day(moment: datetime) -> SafeString:
    return mark_safe(f'<time datetime="{moment:%Y-%m-%dT%H:%M:%SZ}">{moment:%Y-%m-%d}</time>')


@register.filter
def unranks(code: str) -> bool:
    return code in UNRANKING


@register.simple_tag
def dataset_label(board: Any) -> SafeString:
    """A dataset's name wherever it appears. An unreviewed one never goes without its digest and its mark."""
    if board.is_known:
        return format_html("{}", board.label)
    return format_html(
        '{} <code class="digest">{}</code> <span class="tag warn">unreviewed dataset</span>',
        board.label,
        board.short_digest,
    )

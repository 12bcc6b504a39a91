"""The parts of a board's charts that repeat for each entry. As template loops, they took most of the page's time."""

from collections.abc import Sequence
from html import escape

from django import template
from django.utils.safestring import SafeString

from boards.analysis.trade_offs import Chart
from boards.formatting import NONE, score
from boards.models import Entry
from boards.templatetags.entries import who

register = template.Library()


@register.filter
def dots(chart: Chart) -> SafeString:
    """The best are drawn last, and so on top."""
    return SafeString(
        "".join(
            f'<g class="point{" joined" * it.is_joined}{" estimate" * (it.is_estimate or it.is_partial)}">'
            f'<title>{it.number}. {escape(it.title)}</title><circle cx="{it.x}%" cy="{it.y}%" r="4.5"/></g>'
            for it in reversed(chart.points)
        )
    )


@register.filter
def labels(chart: Chart, size: str) -> SafeString:
    texts = (
        f'<text class="{line.anchor}{" first" * (not number)}" x="{point.x}%" y="{point.y}%" dx="{line.dx}"'
        f' dy="{line.dy}">{escape(line.words)}</text>'
        for point, label in chart.labels(size)
        for number, line in enumerate(label)
    )
    return SafeString(f'<g class="labels on-{size}">{"".join(texts)}</g>')


@register.simple_tag
def chart_rows(entries: Sequence[Entry], charts: Sequence[Chart]) -> SafeString:
    columns = [{it.entry.pk: escape(it.value) + "*" * it.is_partial for it in chart.points} for chart in charts]
    return SafeString(
        "".join(
            f'<tr><td class="num rank">{entry.rank or NONE}</td><td>{who(entry)}</td>'
            f'<td class="num">{score(entry)}</td>'
            + "".join(f'<td class="num">{column.get(entry.pk, NONE)}</td>' for column in columns)
            + "</tr>"
            for entry in entries
        )
    )

from django import template
from django.utils.html import format_html
from django.utils.http import urlencode

from boards.models import Entry

register = template.Library()


@register.simple_tag(takes_context=True)
def page_link(context: template.RequestContext, parameter: str, number: int) -> str:
    """This page's query with another page number. A page may have several lists, each with its own parameter."""
    query = context.request.GET.copy()
    query[parameter or "page"] = str(number)
    return f"?{query.urlencode()}"


@register.simple_tag(takes_context=True)
def sort_link(context: template.RequestContext, name: str, first: str = "-", title: str = "") -> str:
    """A link that sorts by the column, in the direction `first` unless it is so sorted already."""
    values = context["filtered"].values
    current = values.get("sort", "-score")
    wanted = first + name if current != first + name else name if first else f"-{name}"
    arrow, words = {name: (" ↑", ", now ascending"), f"-{name}": (" ↓", ", now descending")}.get(current, ("", ""))
    link = '<a data-sort="{}" href="?{}" rel="nofollow" aria-label="Sort by {}{}">{}{}</a>'
    label = name.replace("_", " ")
    return format_html(
        link, name, urlencode(values | {"sort": wanted}), label, words, title or label.capitalize(), arrow
    )


@register.simple_tag(takes_context=True)
def without_entry(context: template.RequestContext, entry: Entry) -> str:
    """The query of this comparison, less one of its `entries`."""
    query = {"entry": [each.pk for each in context["entries"] if each != entry]}
    return "?" + urlencode(query | ({"board": slug} if (slug := context.request.GET.get("board")) else {}), doseq=True)

from django import template

register = template.Library()


@register.simple_tag(takes_context=True)
def page_link(context: template.RequestContext, parameter: str, number: int) -> str:
    """This page's query with another page number. A page may have several lists, each with its own parameter."""
    query = context.request.GET.copy()
    query[parameter or "page"] = str(number)
    return f"?{query.urlencode()}"

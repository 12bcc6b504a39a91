import re
from functools import lru_cache
from html import unescape

import markdown
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.safestring import SafeString, mark_safe
from django.views.decorators.http import require_safe

from hbench_site.models import Page
from hbench_site.reference import with_scrolling_tables

SAFE_LINKS = ("https://", "http://", "mailto:", "/", "#")


@require_safe
def page(request: HttpRequest, name: str) -> HttpResponse:
    shown = get_object_or_404(Page, name=name)
    return render(request, "page.html", {"page": shown, "body": html_of(shown.text or shown.shipped_text)})


@lru_cache(maxsize=8)
def html_of(text: str) -> SafeString:
    """HTML is shown as text, and a link of any other kind leads nowhere, so an edit cannot run a script."""
    converter = markdown.Markdown(extensions=["tables", "toc"])
    converter.preprocessors.deregister("html_block")
    converter.inlinePatterns.deregister("html")
    html = re.sub(r'<a href="([^"]*)"', _if_safe, converter.convert(text))
    return mark_safe(with_scrolling_tables(html))


def _if_safe(link: re.Match[str]) -> str:
    return link[0] if unescape(link[1]).lower().startswith(SAFE_LINKS) else "<a"

"""Serves the Markdown files of docs/ as pages. `/docs/` shows the first of `PAGES`."""

import posixpath
import re
from functools import cache

import markdown
from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.safestring import mark_safe
from django.views.decorators.http import require_safe

from boards.access.lookups import origin_of

# The docs' commands are written for `make run`, and are shown with this site's address.
LOCAL_ADDRESS = "http://127.0.0.1:8000"
PAGES = (
    *("start", "submitting", "teams", "ranking", "reading", "progress", "citing", "authors", "api"),
    *("maintaining", "operating"),
    *("dev/contributing", "dev/architecture", "dev/speed"),
)


@cache
def _source(name: str) -> tuple[str, str]:
    title, _, body = (settings.ASSETS_DIR / "docs" / f"{name}.md").read_text(encoding="utf-8").partition("\n")
    return title.removeprefix("# "), body


@cache
def _html(name: str) -> str:
    html = markdown.markdown(_source(name)[1], extensions=["tables", "fenced_code", "toc"])
    folder = posixpath.dirname(f"/docs/{name}")
    html = re.sub(r'(?<=href=")([a-z./-]+)\.md', lambda link: posixpath.normpath(f"{folder}/{link[1]}") + "/", html)
    html = with_scrolling_tables(html)
    return html.replace("<pre>", '<div class="command"><pre tabindex="0">').replace("</pre>", "</pre></div>")


def with_scrolling_tables(html: str) -> str:
    """What scrolls sideways must be reachable by keyboard."""
    return html.replace("<table>", '<div class="scroll" tabindex="0"><table>').replace("</table>", "</table></div>")


@require_safe
def page(request: HttpRequest, name: str = PAGES[0]) -> HttpResponse:
    if name not in PAGES:
        raise Http404
    body = _html(name).replace(LOCAL_ADDRESS, origin_of(request))
    contents = [(other, _source(other)[0]) for other in PAGES]
    context = {"name": name, "title": _source(name)[0], "body": mark_safe(body), "contents": contents}
    return render(request, "reference.html", context)

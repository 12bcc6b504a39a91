from typing import Any

from django.conf import settings
from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.cache import patch_vary_headers

from boards.models.entry_queries import EntryQuerySet


def page_of(request: HttpRequest, rows: Any, parameter: str = "page", count: int | None = None) -> "Page[Any]":
    """`count` spares the database from counting rows whose number is already stored."""
    paginator = Paginator(rows, settings.PAGE_SIZE)
    if count is not None:
        paginator.count = count
    return paginator.get_page(request.GET.get(parameter))


def page_of_sorted(request: HttpRequest, entries: EntryQuerySet) -> "Page[Any]":
    """For entries in an order that no index has."""
    page = page_of(request, entries)
    page.object_list = entries.between(max(page.start_index() - 1, 0), page.end_index())
    return page


def wants_partial(request: HttpRequest, partial: str) -> bool:
    htmx = request.htmx  # type: ignore[attr-defined]
    return bool(htmx.target == partial and not htmx.history_restore_request)


def render_page(
    request: HttpRequest, template: str, context: dict[str, Any], partial: str, prefix: str = ""
) -> HttpResponse:
    """The whole page, or only the partial when htmx asks for the element of that id, after any prefix."""
    is_partial = wants_partial(request, prefix + partial)
    response = render(request, f"{template}#{partial}" if is_partial else template, context)
    patch_vary_headers(response, ["HX-Target"])
    return response

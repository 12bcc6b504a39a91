import logging
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.core.exceptions import BadRequest, ObjectDoesNotExist
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.cache import patch_vary_headers
from django.utils.deprecation import MiddlewareMixin
from django.views.defaults import page_not_found
from rest_framework.exceptions import Throttled

from boards.outages import outage_in
from boards.uploads.receive import FORM_OVERHEAD
from boards.views.secret_links import COOKIE as LINKS
from hbench_site.errors import server_error
from wording import size

logger = logging.getLogger(__name__)
View = Callable[[HttpRequest], HttpResponse]


def refuse_nul(get_response: View) -> View:
    """PostgreSQL rejects any query with a NUL in its text, so such requests are refused first."""

    def middleware(request: HttpRequest) -> HttpResponse:
        session = request.COOKIES.get(settings.SESSION_COOKIE_NAME, "")
        if "\0" in request.path + session or "%00" in request.META.get("QUERY_STRING", ""):
            raise BadRequest("The address or cookie has a NUL character in it.")
        return get_response(request)

    return middleware


def cache_headers(get_response: View) -> View:
    """A CDN may keep what a visitor gets, but must revalidate it by its ETag: an upload has to show at once."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if not response.has_header("Cache-Control"):
            has_cookie = not request.COOKIES.keys().isdisjoint((settings.SESSION_COOKIE_NAME, "messages", LINKS))
            is_personal = has_cookie or "Authorization" in request.headers or response.cookies
            response["Cache-Control"] = "private, no-cache" if is_personal else "public, no-cache"
            patch_vary_headers(response, ["Cookie", "Authorization"])
        return response

    return middleware


class RefuseLargeForms(MiddlewareMixin):
    """Before the CSRF check stores the whole form. An upload has its own refusal, and the admin's import no limit."""

    def process_view(self, request: HttpRequest, view: Any, *_: Any) -> HttpResponse | None:
        length, most = request.META.get("CONTENT_LENGTH") or "", settings.JOB_LIMITS.packed_bytes
        if getattr(view, "csrf_exempt", False) or request.path.startswith("/admin/"):
            return None
        if length.isdecimal() and int(length) > most + FORM_OVERHEAD:
            return render(request, "413.html", {"limit": size(most)}, status=413)
        return None


class TryAgainLater(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return try_again_later(request, error)


class DeletedMeanwhile(MiddlewareMixin):
    """A row that another request deletes while this one is using it is as missing as any other."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, ObjectDoesNotExist):
            return None
        logger.warning("A row went missing during %s: %s", getattr(request.resolver_match, "view_name", ""), error)
        if request.path.startswith("/api/v1"):
            return JsonResponse({"code": "not-found", "detail": "It has just been deleted."}, status=404)
        return page_not_found(request, error)


def try_again_later(request: HttpRequest, error: Exception) -> HttpResponse | None:
    """429 when a page hits a rate limit, and 503 for any request during an outage."""
    response: HttpResponse
    if isinstance(error, Throttled):
        response = render(request, "429.html", {"detail": error.detail}, status=429)
        response["Retry-After"] = error.wait  # type: ignore[attr-defined]
        return response
    if not (outage := outage_in(error)):
        return None
    logger.error("A request failed: %s", outage, exc_info=error)
    detail = f"The site cannot respond because {outage}; try again in a minute."
    if request.path.startswith("/api/v1"):
        response = JsonResponse({"code": "unavailable", "detail": detail}, status=503)
    else:
        response = server_error(request, 503, detail)
    response["Retry-After"] = "60"
    return response

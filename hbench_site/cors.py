"""Lets a page on any other site read what the API and the exports show to a visitor."""

import re

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from hbench_site.middleware import View

SHARED = re.compile(r"/api/v1(/|$)|/boards/[^/]+/entries\.\w+$|/datasets/[^/]+/trials\.csv$")
READS = ("GET", "HEAD")
PREFLIGHT = {
    "Access-Control-Allow-Methods": ", ".join(READS),
    # Not `*`, which some browsers take to include Authorization.
    "Access-Control-Allow-Headers": "Cache-Control, Content-Type, If-None-Match",
}


def allow_any_origin(get_response: View) -> View:
    """The headers do not depend on `Origin`, so a CDN needs only the `Vary` that `cache_headers` sets."""

    def middleware(request: HttpRequest) -> HttpResponse:
        is_preflight = request.method == "OPTIONS" and request.headers.get("Access-Control-Request-Method") in READS
        if not ((is_preflight or request.method in READS) and _is_shared(request)):
            return get_response(request)
        response = HttpResponse(status=204, headers=PREFLIGHT) if is_preflight else get_response(request)
        response["Access-Control-Allow-Origin"] = "*"
        response["Access-Control-Expose-Headers"] = "Content-Disposition, ETag, Retry-After"
        return response

    return middleware


def _is_shared(request: HttpRequest) -> bool:
    has_credentials = "Authorization" in request.headers or settings.SESSION_COOKIE_NAME in request.COOKIES
    return bool(SHARED.match(request.path)) and not has_credentials and not settings.IS_PRIVATE

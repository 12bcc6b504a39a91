"""Sharing a draft with people outside its team. A cookie holds the keys, so that all the draft's pages open."""

import re
from collections.abc import Callable

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST, require_safe

from boards.access.lookups import find_own_job, signed_in
from boards.models import SecretLink
from catalog.changes import exclusive_write

COOKIE = "links"
MOST_HELD = 50


def _keys(request: HttpRequest) -> list[str]:
    return re.findall(r"[0-9a-f]{32}", request.COOKIES.get(COOKIE, ""))[:MOST_HELD]


def note_links(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        if (keys := _keys(request)) and not request.path.startswith("/api/v1"):
            request.user.link_keys = keys  # type: ignore[union-attr]
        return get_response(request)

    return middleware


@require_safe
def follow(request: HttpRequest, key: str) -> HttpResponse:
    response = redirect(get_object_or_404(SecretLink, key=key).job)
    held = ".".join(list(dict.fromkeys([key, *_keys(request)]))[:MOST_HELD])
    response.set_cookie(COOKIE, held, secure=settings.SESSION_COOKIE_SECURE, httponly=True, samesite="Lax")
    return response


@require_POST
@login_required
def share(request: HttpRequest, job_id: str) -> HttpResponse:
    with exclusive_write():
        if (job := find_own_job(request, job_id)).is_draft:
            job.secret_links.get_or_create(maker=signed_in(request))
        else:
            messages.info(request, "This job has been published. Only a draft can have a secret link.")
    return redirect(job)


@require_POST
@login_required
def revoke(request: HttpRequest, job_id: str) -> HttpResponse:
    (job := find_own_job(request, job_id)).secret_links.all().delete()
    messages.success(request, "No secret link opens this job any more.")
    return redirect(job)

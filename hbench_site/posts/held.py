"""Keeps a form that came after its sign-in had ended, until its sender has signed in and sends it again."""

import json
import secrets
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views import csrf
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from rest_framework.exceptions import Throttled

from boards.access.rate_limits import check_rate_limit

MOST_FORMS, MOST_CHARACTERS = 5, 500_000
SIGNED_OUT = "Your sign-in had ended, so nothing has been done yet."
OLD_PAGE = "That page was from before your last sign-in, so nothing has been done yet."
# The forms that have nothing typed in them to tell them by, and the longest one.
BUTTONS = {
    "job-publish": "Publish the job",
    "job-withdraw": "Withdraw the job",
    "job-delete": "Delete the job and its files",
    "upload-discard": "Remove the upload",
    "proposal-send": "Send the proposal",
    "proposal-withdraw": "Delete the proposal and its files",
    "token-revoke": "Revoke the token",
    "account-delete": "Delete your account",
    "curate-remove-subset": "Remove the subset",
    "checklist-edit": "Save the review",
}


def is_own_form(request: HttpRequest) -> bool:
    """Forms under /accounts/ have passwords in them, which must not be kept."""
    return request.method == "POST" and not request.path.startswith(("/accounts/", "/api/", "/admin/log"))


def hold_and_sign_in(request: HttpRequest) -> HttpResponse:
    form, key = _form_in(request), secrets.token_urlsafe(8)
    try:
        check_rate_limit(request, "held forms")
    except Throttled:
        return _not_held(request)
    if len(json.dumps(form)) > MOST_CHARACTERS:
        return _not_held(request)
    request.session["held_forms"] = [*request.session.get("held_forms", []), (key, form)][-MOST_FORMS:]
    messages.warning(request, "Your sign-in has ended. Sign in to finish: what you entered is kept.")
    return redirect_to_login(reverse("held-form", args=[key]))


def _not_held(request: HttpRequest) -> HttpResponse:
    return ask_to_send_again(request, f"{SIGNED_OUT} Sign in in another tab, and come back to this one.", status=403)


@require_safe
@login_required
@never_cache
def held_form(request: HttpRequest, key: str) -> HttpResponse:
    """It asks first, since another account may have signed in."""
    if form := dict(request.session.get("held_forms", [])).get(key):
        return render(request, "send_again.html", form | {"why": SIGNED_OUT, "key": key})
    messages.info(request, "No form is waiting: it has been sent, or was entered in another browser.")
    return redirect("bench")


def release(request: HttpRequest) -> None:
    """Forgets the held form that this request sends again."""
    if key := request.POST.get("held_form"):
        request.session["held_forms"] = [each for each in request.session.get("held_forms", []) if each[0] != key]


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Signing in renews the CSRF token, which outdates the forms in every other tab."""
    is_from_this_site = request.headers.get("Origin") in (settings.SITE_URL, f"{request.scheme}://{request.get_host()}")
    if not is_from_this_site or not is_own_form(request) or "HX-Request" in request.headers:
        return csrf.csrf_failure(request, reason)
    if request.user.is_authenticated or _route(request) == "report":
        return ask_to_send_again(request, OLD_PAGE, status=403)
    return hold_and_sign_in(request)


def ask_to_send_again(request: HttpRequest, why: str, status: int) -> HttpResponse:
    return render(request, "send_again.html", _form_in(request) | {"why": why}, status=status)


def _form_in(request: HttpRequest) -> dict[str, Any]:
    sent = [(name, value) for name, values in request.POST.lists() for value in values]
    page = request.headers.get("Referer", "")
    return {
        "action": request.get_full_path(),
        "button": BUTTONS.get(_route(request), "Send the form"),
        "page": page if url_has_allowed_host_and_scheme(page, request.get_host()) else "",
        "fields": [(name, value) for name, value in sent if name not in ("csrfmiddlewaretoken", "held_form")],
        "files": [(name, file.name) for name, file in request.FILES.items()],  # type: ignore[union-attr]
    }


def _route(request: HttpRequest) -> str:
    return (request.resolver_match and request.resolver_match.url_name) or ""

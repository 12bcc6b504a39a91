import logging
from typing import Any

from django.db import Error
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from hbench_site.middleware import View, try_again_later
from hbench_site.models import SentForm
from hbench_site.posts import held, once

logger = logging.getLogger(__name__)


class FormsArriveOnce:
    """No form is carried out twice, and none is lost to an expired sign-in. It comes after the CSRF check."""

    def __init__(self, get_response: View) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response, sent = self.get_response(request), getattr(request, "sent_form", None)
        if "HX-Request" in request.headers and _asks_to_sign_in(response):
            # htmx would put the sign-in page into a part of this one.
            return HttpResponse(status=401)
        if not sent:
            return response
        try:
            if _asks_to_sign_in(response):
                sent.delete()
                return held.hold_and_sign_in(request)
            once.finish(request, sent, response)
            held.release(request)
        except Error:
            logger.exception("A form could not be recorded as sent")
        return response

    def process_view(self, request: HttpRequest, view: Any, *_: Any) -> HttpResponse | None:
        # A view that is exempt takes an archive, and must be first to read the body.
        if getattr(view, "csrf_exempt", False) or not held.is_own_form(request) or "HX-Request" in request.headers:
            return None
        if "csrfmiddlewaretoken" not in request.POST:
            return None
        try:
            begun = once.begin(request)
        except Error as error:
            if response := try_again_later(request, error):
                return response
            raise
        if isinstance(begun, SentForm):
            request.sent_form = begun  # type: ignore[attr-defined]
            return None
        return begun


def _asks_to_sign_in(response: HttpResponse) -> bool:
    location = response.get("Location", "")
    return bool(location) and location.startswith((reverse("account_login"), reverse("admin:login")))

"""Carries out each form once, however often a double click, a reload or Back sends it."""

import hashlib
import json
import time
from html import unescape

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import strip_tags
from django.utils.safestring import SafeString

from hbench_site.models import SentForm
from hbench_site.posts.held import ask_to_send_again

WAIT_SECONDS = 30
REPEATED = "This form was sent more than once, and was carried out only the first time."
UNFINISHED = "The site has this form already, but has not finished with it. Look whether it took effect first."


def begin(request: HttpRequest) -> SentForm | HttpResponse:
    """The record of a form that is new, or the response to one that is not."""
    browser = _hash(request.COOKIES.get(settings.CSRF_COOKIE_NAME))
    # Django masks the CSRF token anew for each page, so it tells one showing of a form from the next.
    files = [(file.name, file.size) for file in request.FILES.values()]  # type: ignore[union-attr]
    key = _hash([request.get_full_path(), sorted(request.POST.lists()), files])
    give_up_at = time.monotonic() + WAIT_SECONDS
    while time.monotonic() < give_up_at:
        sent, is_new = SentForm.objects.get_or_create(key=key, defaults={"browser": browser})
        if is_new:
            return sent
        if sent.location:
            return _repeat(request, sent)
        time.sleep(0.1)
    return ask_to_send_again(request, UNFINISHED, status=409)


def finish(request: HttpRequest, sent: SentForm, response: HttpResponse) -> None:
    """A form that is carried out redirects. Any other may be sent again."""
    row = SentForm.objects.filter(pk=sent.pk)
    if instead := getattr(response, "if_repeated", None):
        row.update(location=instead[0], messages=[(messages.INFO, instead[1])], browser="")
    elif "Location" in response:
        # After Withdraw and Publish, the first page's Withdraw is meant anew.
        SentForm.objects.filter(browser=sent.browser).exclude(location="").delete()
        row.update(location=response["Location"], messages=_messages(request))
    else:
        row.delete()


def carried_out(response: HttpResponse, location: str, message: str) -> HttpResponse:
    """For a view that succeeds without a redirect: where a reload leads, and what is said there."""
    response.if_repeated = location, message  # type: ignore[attr-defined]
    return response


def _repeat(request: HttpRequest, sent: SentForm) -> HttpResponse:
    # The browser may have dropped the first response, and its messages with it.
    waiting = _messages(request)
    for level, text in [*sent.messages, (messages.INFO, REPEATED)]:
        if (level, text) not in waiting:
            messages.add_message(request, level, text)
    return redirect(sent.location)


def _messages(request: HttpRequest) -> list[tuple[int, str]]:
    storage = messages.get_messages(request)
    waiting = [(each.level, _plain(each.message)) for each in storage]
    storage.used = False  # type: ignore[union-attr]
    return waiting


def _plain(message: str) -> str:
    """The admin's messages hold links."""
    return unescape(strip_tags(message)) if isinstance(message, SafeString) else str(message)


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()

"""The page that says which board a job will reach."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt

from boards.api.responses import refusal_status
from boards.jobfiles.refusals import Refusal
from boards.uploads.which_board import identify_request
from boards.views.guards import require_get_or_post
from wording import size


# It changes nothing, and without a token the page is the same for every visitor.
@csrf_exempt
@require_get_or_post
def which_board(request: HttpRequest) -> HttpResponse:
    context: dict[str, Any] = {"limit": settings.IDENTIFY_BYTES, "size": size(settings.IDENTIFY_BYTES)}
    status = 200
    if request.method == "POST":
        try:
            context["forecasts"] = identify_request(request)
        except Refusal as refusal:
            context["refusal"], status = refusal.detail, refusal_status(refusal.code)
    return render(request, "before_run/which_board.html", context, status=status)

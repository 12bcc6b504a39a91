"""Every error is `{code, detail}`, since `detail` is what hbench prints."""

from typing import Any

from django.http import Http404
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from boards.api.responses import refusal_body, refusal_status
from boards.jobfiles.refusals import Refusal
from boards.jobfiles.values import storable


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Refusal):
        return Response(refusal_body(error), refusal_status(error.code))
    response = exception_handler(NotFound() if isinstance(error, Http404) else error, context)
    if response is None:
        return None
    if isinstance(error, ValidationError):
        response.data = {"code": "invalid", "detail": storable(_sentences(error.detail))}
    else:
        detail = response.data["detail"]
        response.data = {"code": detail.code.replace("_", "-"), "detail": detail}
    return response


def _sentences(detail: Any) -> str:
    if isinstance(detail, dict):
        return " ".join(f"{field}: {_sentences(faults)}" for field, faults in detail.items())
    return " ".join(_sentences(fault) for fault in detail if fault) if isinstance(detail, list) else str(detail)

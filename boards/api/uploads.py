"""Uploads over the API."""

from typing import Any
from uuid import UUID

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.parsers import MultiPartParser
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from boards.access.lookups import find_upload, origin_of
from boards.api.responses import upload_response
from boards.api.serializers import TEAM, ErrorSerializer, JobResponseSerializer, PendingSerializer
from boards.models import Upload
from boards.uploads.receive import declared_length, is_form, receive_upload, refusing_io_errors
from boards.uploads.store import submit_and_wait

ARCHIVE = {"type": "string", "format": "binary"}
RESPONSES: dict[Any, Any] = {
    200: JobResponseSerializer,
    201: JobResponseSerializer,
    202: PendingSerializer,
    **dict.fromkeys((400, 401, 403, 404, 409, 411, 413, 422, 429, 507), ErrorSerializer),
}


class Uploads(APIView):
    permission_classes = [IsAuthenticated]
    parser_classes = [MultiPartParser]

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        # A session's CSRF check reads the whole form.
        if is_form(request):
            declared_length(request)
        with refusing_io_errors(request):
            super().initial(request, *args, **kwargs)

    @extend_schema(
        parameters=[
            OpenApiParameter(
                "draft", bool, description="Keep the job private until you publish it. Left out, its owner's choice."
            ),
            TEAM,
            OpenApiParameter("pool", description="Put the job in your pool of this name, even if it is a duplicate."),
        ],
        request={
            "application/gzip": ARCHIVE,
            "multipart/form-data": {"type": "object", "required": ["file"], "properties": {"file": ARCHIVE}},
        },
        responses=RESPONSES,
    )
    def post(self, request: Request) -> Response:
        """Upload a job folder as a zip, or as a tar that is plain or compressed with gzip, xz, bzip2 or zstd.

        The status is 201 for a new job or revision, 200 for a duplicate, or 202 if reading it takes over a minute.
        """
        return _response(request, submit_and_wait(receive_upload(request)))


class UploadStatus(APIView):
    permission_classes = [IsAuthenticated]

    @extend_schema(responses=RESPONSES)
    def get(self, request: Request, id: UUID) -> Response:
        """The result of one of your uploads: 202 while it is being read."""
        return _response(request, find_upload(request, id))


def _response(request: Request, upload: Upload) -> Response:
    status, body = upload_response(upload, origin_of(request))
    return Response(body, status)

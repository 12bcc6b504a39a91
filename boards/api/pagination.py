from typing import Any

from django.conf import settings
from rest_framework.exceptions import NotFound
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param


class ResultsAndNext(PageNumberPagination):
    """Fetches one row more than it shows, in place of counting them all."""

    page_size = settings.PAGE_SIZE

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        page = request.query_params.get("page") or "1"
        if not page.isdecimal() or len(page) > 9 or int(page) < 1:
            raise NotFound("A page is a whole number from 1.")
        start = (int(page) - 1) * settings.PAGE_SIZE
        rows = list(queryset[start : start + settings.PAGE_SIZE + 1])
        following = replace_query_param(request.build_absolute_uri(), "page", int(page) + 1)
        self.next = following if len(rows) > settings.PAGE_SIZE else None
        return rows[: settings.PAGE_SIZE]

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, "next": self.next})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        properties = {"results": schema, "next": {"type": "string", "format": "uri", "nullable": True}}
        return {"type": "object", "required": ["results", "next"], "properties": properties}

from collections.abc import Mapping
from typing import IO, Any

from rest_framework.exceptions import ParseError
from rest_framework.parsers import BaseParser

from boards.jobfiles.refusals import too_large
from boards.jobfiles.values import parse_object
from wording import size

LARGEST_BODY = 4 * 2**20


class JsonObject(BaseParser):
    """Takes any content type, since `curl -d` calls JSON a form."""

    media_type = "*/*"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        body = stream.read(LARGEST_BODY + 1)
        if len(body) > LARGEST_BODY:
            raise too_large("The request", size(LARGEST_BODY), "send less")
        if (document := parse_object(body)) is None:
            raise ParseError("The body must be a JSON object.")
        return document

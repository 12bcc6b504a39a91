"""Takes an archive out of a request, for the API and the upload page alike."""

import errno
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.files import File
from django.core.files.uploadedfile import TemporaryUploadedFile
from django.http import HttpRequest, UnreadablePostError

from boards.jobfiles.refusals import Refusal
from boards.lookups import signed_in
from boards.models import Upload
from boards.uploads import check_packed_size, store_upload

logger = logging.getLogger(__name__)
# Room for a form's boundaries and other fields around the archive.
FORM_OVERHEAD = 2**14


def receive_upload(request: HttpRequest) -> Upload:
    """Store the raw body, or the form's `file`. Raises Refusal, and then leaves nothing behind."""
    length = declared_length(request)
    with refusing_io_errors(), _form_file(request) if is_form(request) else _body(request, length) as archive:
        return store_upload(owner=signed_in(request), archive=archive)


@contextmanager
def refusing_io_errors() -> Iterator[None]:
    try:
        yield
    except UnreadablePostError as error:
        raise _broken_off() from error
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        logger.error("No space left for an upload: %s", error)
        raise Refusal("no-space", "The site has no room left to store the archive; try again later.") from error


def declared_length(request: HttpRequest) -> int:
    """The body's length, once it is known to be within the limit. Nothing has been read yet."""
    declared = request.META.get("CONTENT_LENGTH") or ""
    if not declared.isdecimal():
        raise Refusal(
            "length-required",
            "The request has no Content-Length; send the archive with `curl --data-binary`, not in chunks.",
        )
    check_packed_size(int(declared) - (FORM_OVERHEAD if is_form(request) else 0))
    return int(declared)


def is_form(request: HttpRequest) -> bool:
    return bool(request.META.get("CONTENT_TYPE", "").lower().startswith("multipart/form-data"))


def _form_file(request: HttpRequest) -> "File[Any]":
    archives = request.FILES.getlist("file")
    if len(archives) != 1:
        raise Refusal(
            "bad-archive", "The form must have one archive in its field `file`; choose one and send it again."
        )
    return archives[0]


def _body(request: HttpRequest, length: int) -> "File[Any]":
    received = TemporaryUploadedFile("job.tar.gz", None, length, None)
    try:
        while chunk := request.read(2**20):
            received.write(chunk)
        if received.tell() < length:
            raise _broken_off()
    except BaseException:
        received.close()
        raise
    return received


def _broken_off() -> Refusal:
    return Refusal("bad-archive", "The connection broke before the whole archive had arrived; send it again.")

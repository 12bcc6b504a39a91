"""Takes an archive out of a request, for the API and the upload page alike."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from typing import Any

from django.core.files import File
from django.core.files.uploadedfile import TemporaryUploadedFile
from django.db import DatabaseError
from django.http import HttpRequest, UnreadablePostError

from boards.access.lookups import signed_in
from boards.access.owners import sender_of
from boards.access.rate_limits import check_rate_limit
from boards.jobfiles.refusals import Refusal
from boards.jobfiles.values import text
from boards.jobs.quota import check_quota
from boards.models import Upload
from boards.outages import is_out_of_space
from boards.pools.names import pool_name
from boards.uploads.store import check_packed_size, store_upload

logger = logging.getLogger(__name__)
# Room for a form's boundaries and other fields around the archive.
FORM_OVERHEAD = 2**14
YES, NO = ("true", "1", "yes", "on", ""), ("false", "0", "no", "off")


def receive_upload(request: HttpRequest) -> Upload:
    """Store the raw body, or the form's `file`. Raises Refusal, and then leaves no file behind."""
    uploader = signed_in(request)
    with refusing_io_errors(request):
        check_rate_limit(request, "uploads")
    try:
        length = declared_length(request)
        owner = sender_of(request, request.GET.getlist("team")).owner
        # A form that is not read yet may name a team with more room.
        if owner.is_team or not (is_form(request) and uploader.teams):
            check_quota(owner, length - FORM_OVERHEAD * is_form(request))
        with refusing_io_errors(request), _form_file(request) if is_form(request) else _body(request, length) as file:
            sender, pool, is_draft = sender_of(request, _values(request, "team")), _pool(request), _wants_draft(request)
            return store_upload(sender=sender, archive=file, pool=pool, is_draft=is_draft, has_quota=True)
    except Refusal as refusal:
        with suppress(DatabaseError):
            uploads = (uploader.only_team or uploader).uploads
            uploads.create(size=0, state=Upload.State.REFUSED, code=refusal.code, detail=refusal.detail)
        raise


def _parameters(request: HttpRequest) -> list[tuple[str, list[str]]]:
    return [*request.GET.lists(), *(request.POST.lists() if is_form(request) else [])]


def _values(request: HttpRequest, wanted: str) -> list[str]:
    return [value for name, values in _parameters(request) if name == wanted for value in values]


def _pool(request: HttpRequest) -> str:
    names = set(map(pool_name, _values(request, "pool"))) - {""}
    if len(names) > 1:
        raise Refusal("invalid", "A job can be in only one pool; give `pool` once.")
    return names.pop() if names else ""


def _wants_draft(request: HttpRequest) -> bool | None:
    """An unclear name or value is refused: guessing could publish what was meant to be private."""
    for name in (name for name, _ in _parameters(request) if name not in ("draft", "team")):
        if name.lower().startswith("team"):
            raise Refusal("invalid", f"There is no parameter {text(name, 40)!r}. For a team, use `team=NAME`.")
        if "draft" in name.lower() or get_close_matches(name[:20].lower(), ["draft", "private"], cutoff=0.75):
            raise Refusal(
                "invalid", f"There is no parameter {text(name, 40)!r}. For a private draft, use `draft=true`."
            )
    values = _values(request, "draft")
    if unclear := [value for value in values if value.lower() not in YES + NO]:
        raise Refusal("invalid", f"`draft` must be true or false, not {text(unclear[0], 20)!r}.")
    return any(value.lower() in YES for value in values) if values else None


@contextmanager
def refusing_io_errors(request: HttpRequest) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # Django would leave a form's half-written file to the garbage collector.
        for handler in request.upload_handlers:
            with suppress(OSError):
                handler.upload_interrupted()
        if isinstance(error, UnreadablePostError):
            raise _broken_off() from error
        if not is_out_of_space(error):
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
        with suppress(OSError):
            received.close()
        raise
    return received


def _broken_off() -> Refusal:
    return Refusal("bad-archive", "The connection broke before the whole archive had arrived; send it again.")

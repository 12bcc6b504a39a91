"""Lets a refusal reach a client that listens only once it has sent everything, as hbench does."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

MOST_SECONDS, SILENT_SECONDS = 600, 10


def draining(application: WSGIApplication) -> WSGIApplication:
    """Responds at once, then reads and drops the rest of the body. Closing on it would reset the connection."""

    def respond_and_drain(environ: WSGIEnvironment, start_response: StartResponse) -> Iterator[bytes]:
        response = application(environ, start_response)
        try:
            yield from response
        finally:
            response.close()  # type: ignore[attr-defined]
        give_up_at, socket = time.monotonic() + MOST_SECONDS, environ["gunicorn.socket"]
        with suppress(OSError):
            socket.settimeout(SILENT_SECONDS)
            while time.monotonic() < give_up_at and environ["wsgi.input"].read(2**16):
                pass
            socket.settimeout(None)

    def wrapped(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        # Other servers than gunicorn may not end the input where the body ends.
        may_drain = environ["REQUEST_METHOD"] == "POST" and "gunicorn.socket" in environ
        return (respond_and_drain if may_drain else application)(environ, start_response)

    return wrapped

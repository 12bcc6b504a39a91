"""HTTP with a limit on every wait and every body, and with none of the machine's credentials."""

import io
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter

from registries import limits
from registries.errors import NotFound, Unreachable
from registries.published import RegistryError
from wording import count, size


def is_loopback(url: str) -> bool:
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")


def check_destination(url: str, *, from_loopback: bool) -> None:
    if is_loopback(url):
        if not from_loopback:
            raise RegistryError("a remote registry may not point at this machine")
    elif urlsplit(url).scheme != "https":
        raise RegistryError(f"plain HTTP is used only on this machine, so {urlsplit(url).hostname} needs https")


class _GuardedAdapter(HTTPAdapter):
    """Checks the destination and sets the timeout of every request, including redirects and token requests."""

    def __init__(self, from_loopback: bool) -> None:
        super().__init__()
        self.from_loopback = from_loopback

    def send(self, request: requests.PreparedRequest, *args: Any, **options: Any) -> requests.Response:
        check_destination(request.url or "", from_loopback=self.from_loopback)
        options["timeout"] = limits.SILENT_SECONDS
        waited = 0.0
        for attempt in range(1, limits.BUSY_TRIES + 1):
            response = super().send(request, *args, **options)
            if response.status_code != 200 or not options.get("stream"):
                # requests reads such a body into memory with no size limit, so read it here with one.
                response.raw = io.BytesIO(b"".join(chunks(response, limits.SMALL_DOCUMENT_BYTES)))
            if response.status_code != 429 and not (response.status_code == 503 and "Retry-After" in response.headers):
                break
            wait = _retry_after(response, default=2 ** (attempt - 1))
            if (waited := waited + wait) > limits.BUSY_SECONDS or attempt == limits.BUSY_TRIES:
                raise Unreachable(
                    f"{urlsplit(response.url).hostname} is limiting requests (HTTP {response.status_code}); "
                    f"try again in {count(max(1, math.ceil(wait / 60)), 'minute')}"
                )
            time.sleep(wait)
        if response.status_code >= 500:
            # Here, since oras takes any failure of a token service for a denial.
            check_status(response)
        return response


def _retry_after(response: requests.Response, default: float) -> float:
    try:
        return urllib3.Retry().parse_retry_after(response.headers.get("Retry-After", ""))
    except urllib3.exceptions.InvalidHeader:
        return default


class Session(requests.Session):
    def __init__(self, url: str) -> None:
        super().__init__()
        self.max_redirects = 5
        # With no `auth`, requests looks in ~/.netrc.
        self.auth = lambda request: request
        for scheme in ("http://", "https://"):
            self.mount(scheme, _GuardedAdapter(is_loopback(url)))

    def rebuild_auth(self, prepared_request: requests.PreparedRequest, response: requests.Response) -> None:
        if self.should_strip_auth(response.url, prepared_request.url):  # type: ignore[no-untyped-call]
            prepared_request.headers.pop("Authorization", None)


@contextmanager
def plain_errors() -> Iterator[None]:
    """Replaces the errors of requests, whose messages are vague and include the URL's query."""
    try:
        yield
    except (requests.Timeout, urllib3.exceptions.ReadTimeoutError):
        raise Unreachable(f"there was no answer for {limits.SILENT_SECONDS} seconds") from None
    except requests.exceptions.SSLError:
        raise Unreachable("no trusted TLS connection could be made") from None
    except requests.ConnectionError:
        raise Unreachable("the host cannot be reached") from None
    except requests.TooManyRedirects:
        raise RegistryError("it redirects too often") from None
    except requests.exceptions.InvalidURL:
        raise RegistryError("the address is malformed") from None
    except urllib3.exceptions.HTTPError:
        raise RegistryError("the response was cut short or damaged") from None


def check_status(response: requests.Response) -> None:
    if response.status_code != 200:
        kind = NotFound if response.status_code in (401, 403, 404) else RegistryError
        raise kind(f"the response was HTTP {response.status_code}")


def chunks(response: requests.Response, limit: int) -> Iterator[bytes]:
    started, received = time.monotonic(), 0
    with response, plain_errors():
        # read1 returns as soon as any data arrives, so a very slow download is noticed.
        while chunk := response.raw.read1(2**16, decode_content=True):
            received += len(chunk)
            if received > limit:
                raise RegistryError(f"the response is larger than {size(limit)}")
            if time.monotonic() - started > limits.SILENT_SECONDS + received / limits.SLOWEST_BYTES_PER_SECOND:
                raise Unreachable(f"the response arrives at less than {size(limits.SLOWEST_BYTES_PER_SECOND)} a second")
            yield chunk


def download(url: str, limit: int) -> tuple[bytes, str]:
    """The body, and the final URL after redirects."""
    credentials = requests.utils.get_auth_from_url(url)
    with Session(url) as session, plain_errors():
        response = session.get(url, stream=True, auth=credentials if any(credentials) else None)
        check_status(response)
        return b"".join(chunks(response, limit)), response.url

"""Requests to the site's API."""

import json
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import click
import requests
from requests.adapters import HTTPAdapter
from urllib3 import BaseHTTPResponse, Retry

from hbench_client.packing import read_json

Json = dict[str, Any]
PASSING = (429, 502, 503, 504)


class SiteError(Exception):
    """`status` is 0 where the site did not respond."""

    def __init__(self, code: str, detail: str, status: int = 0, retry_after: float = 0) -> None:
        super().__init__(detail)
        self.code, self.detail, self.status, self.retry_after = code, detail, status, retry_after

    @property
    def is_refusal(self) -> bool:
        """Whether the fault is in what was sent, so that sending it again is no use."""
        return self.status in (400, 403, 409, 411, 413, 422)


class _SpokenRetry(Retry):
    def sleep(self, response: BaseHTTPResponse | None = None) -> None:
        if response and (seconds := self.get_retry_after(response)):
            click.echo(f"The site asks for a pause of {seconds:,.0f} s.", err=True)
        super().sleep(response)


def login_file() -> Path:
    return Path(click.get_app_dir("hbench-client")) / "login.json"


def tidy_url(url: str) -> str:
    """People also paste the address that hbench uploads to."""
    return url.strip().partition("/api/v1")[0].rstrip("/")


@dataclass(frozen=True)
class Site:
    url: str
    token: str = field(repr=False)
    retries: int = 5
    # Seconds. An upload's response can take a minute.
    timeout: float = 180

    @classmethod
    def configured(cls) -> Self:
        """From the environment, or else from `login`. A saved token goes only to the site that it was saved for."""
        saved = read_json(login_file())
        url = tidy_url(os.environ.get("HBENCH_URL") or saved.get("url", ""))
        token = os.environ.get("HPG_API_TOKEN") or (saved.get("token", "") if saved.get("url") == url else "")
        return cls(url, token.strip())

    def save(self) -> None:
        login_file().parent.mkdir(parents=True, exist_ok=True)
        login_file().touch(mode=0o600)
        login_file().write_text(json.dumps({"url": self.url, "token": self.token}), encoding="utf-8")

    def impatient(self, timeout: float) -> Self:
        return replace(self, retries=0, timeout=timeout)

    def ask(self, method: str, path: str, **options: Any) -> Json:
        """Every request of the API is safe to repeat, an upload too. Raises SiteError."""
        if not self.url.startswith(("http://", "https://")):
            advice = "Set HBENCH_URL to the site's address, with https://, or run `hbench-client login`."
            raise SiteError("no-site", advice)
        retry = _SpokenRetry(
            self.retries, allowed_methods=None, status_forcelist=PASSING, backoff_factor=0.5, raise_on_status=False
        )
        try:
            with requests.Session() as session:
                session.mount(self.url, HTTPAdapter(max_retries=retry))
                url, timeout = f"{self.url}/api/v1/{path}", (min(self.timeout, 20), self.timeout)
                # requests has variables of its own, and knows neither of those that Harbor honours.
                verify = os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR") or True
                response = session.request(
                    method, url, auth=self._sign, timeout=timeout, allow_redirects=False, verify=verify, **options
                )
        except requests.RequestException as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                advice = "If it is signed by your own CA, set SSL_CERT_FILE to that CA's certificate."
                raise SiteError("bad-certificate", f"The certificate of {self.url} is not trusted. {advice}") from error
            raise SiteError("no-response", f"{self.url} does not respond ({type(error).__name__}).") from error
        return self._body_of(response)

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """As `auth`, so that a ~/.netrc cannot replace it."""
        if not (self.token.isascii() and self.token.isprintable()):
            raise SiteError("bad-token", "The token has characters that no token has. Copy it again from your bench.")
        if self.token:
            request.headers["Authorization"] = f"Bearer {self.token}"
        return request

    def _body_of(self, response: requests.Response) -> Json:
        try:
            body = response.json()
        except ValueError:
            body = None
        status, pause = response.status_code, response.headers.get("Retry-After", "")
        if isinstance(body, dict) and status < 300:
            return body
        if status == 401:
            advice = f"Create a token at {self.url}/bench/, and set HPG_API_TOKEN or run `hbench-client login`."
            raise SiteError("not-authenticated", f"The site knows no such token. {advice}", status)
        if isinstance(body, dict) and body.get("code") == "already-public":
            body["detail"] += " For `hbench-client upload`, that is --no-draft."
        if not isinstance(body, dict) or "detail" not in body:
            where = f", and points to {response.headers['Location']}" if response.is_redirect else ""
            body = {"detail": f"{self.url} responds with HTTP {status}, not as an hbench site does{where}."}
        raise SiteError(
            body.get("code", "bad-response"), str(body["detail"]), status, int(pause) if pause.isdecimal() else 0
        )

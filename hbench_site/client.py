"""Serves the wheel of the client that came with this site. It is in no package index."""

import tempfile
import tomllib
from functools import cache
from pathlib import Path

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseNotFound
from django.urls import reverse
from django.views.decorators.http import require_safe
from hatchling.builders.wheel import WheelBuilder

TEXT = "text/plain; charset=utf-8"


@cache
def wheel_name() -> str:
    project = tomllib.loads((settings.ASSETS_DIR / "client/pyproject.toml").read_text(encoding="utf-8"))["project"]
    return f"hbench_client-{project['version']}-py3-none-any.whl"


def wheel_url(request: HttpRequest) -> str:
    return request.build_absolute_uri(reverse("client-wheel", args=[wheel_name()]))


@cache
def _built() -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        builder = WheelBuilder(str(settings.ASSETS_DIR / "client"))
        return Path(next(builder.build(directory=folder, versions=["standard"]))).read_bytes()


@require_safe
def wheel(request: HttpRequest, name: str) -> HttpResponse:
    if name != wheel_name():
        return HttpResponseNotFound(f"This site's client is now at {wheel_url(request)}\n", content_type=TEXT)
    return HttpResponse(_built(), "application/zip")


@require_safe
def requirements(request: HttpRequest) -> HttpResponse:
    """For CI, which needs an address that outlasts an upgrade. A wheel's must have its version in it."""
    return HttpResponse(f"hbench-client @ {wheel_url(request)}\n", TEXT)

from typing import Any

from django.conf import settings
from django.http import HttpRequest

from hbench_site.client import wheel_url


def site(request: HttpRequest) -> dict[str, Any]:
    is_mail = settings.CONTACT and "://" not in settings.CONTACT
    return {
        "contact_url": f"mailto:{settings.CONTACT}" if is_mail else settings.CONTACT,
        # Called only where they are used: an error page may be for a request with a bad host.
        "origin": lambda: request.build_absolute_uri("/").rstrip("/"),
        "client_url": lambda: wheel_url(request),
    }

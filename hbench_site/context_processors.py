from typing import Any

from django.conf import settings
from django.http import HttpRequest

from boards.access.lookups import origin_of
from hbench_site.client import wheel_url


def site(request: HttpRequest) -> dict[str, Any]:
    is_mail = settings.CONTACT and "://" not in settings.CONTACT
    return {
        "site_name": settings.SITE_NAME,
        "data_licence": settings.DATA_LICENCE,
        "contact_url": f"mailto:{settings.CONTACT}" if is_mail else settings.CONTACT,
        "sends_mail": bool(settings.EMAIL_URL),
        "sign_up_is_open": settings.SIGN_UP_IS_OPEN,
        "has_github": bool(settings.GITHUB_CLIENT_ID),
        # Called only where they are used: an error page may be for a request with a bad host.
        "origin": lambda: origin_of(request),
        "client_url": lambda: wheel_url(request),
    }

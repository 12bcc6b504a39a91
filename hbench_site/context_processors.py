from django.conf import settings
from django.http import HttpRequest


def contact(request: HttpRequest) -> dict[str, str]:
    is_mail = settings.CONTACT and "://" not in settings.CONTACT
    return {"contact_url": f"mailto:{settings.CONTACT}" if is_mail else settings.CONTACT}

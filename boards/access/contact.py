import re

from django.conf import settings


def with_contact(message: str) -> str:
    """Where a message sends its reader to a maintainer, it says how to reach one."""
    if not settings.CONTACT:
        return message
    return re.sub(r"(?i)\b(ask|tell) a maintainer", lambda found: f"{found[0]} ({settings.CONTACT})", message)

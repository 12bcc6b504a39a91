from django.conf import settings


def maintainer() -> str:
    """For a message that sends its reader to "a maintainer": it adds how, where the site has said how."""
    return f"a maintainer ({settings.CONTACT})" if settings.CONTACT else "a maintainer"

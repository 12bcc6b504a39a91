import logging
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django.conf import settings
from django.contrib import messages
from django.core.validators import RegexValidator
from django.http import HttpRequest

logger = logging.getLogger(__name__)
# ASCII only, so that nobody can imitate another name on a board with lookalike characters.
NAME_VALIDATORS = [
    RegexValidator(
        r"^[A-Za-z0-9][A-Za-z0-9._-]{0,38}\Z", "Use up to 39 letters, digits, dots, hyphens and underscores."
    )
]


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        """Also applies to a first sign-in with GitHub."""
        return settings.SIGN_UP_IS_OPEN

    def send_mail(self, *args: Any, **kwargs: Any) -> None:
        try:
            super().send_mail(*args, **kwargs)
        except OSError:
            logger.exception("Mail could not be sent")
            messages.error(self.request, "The site cannot send mail at the moment. Try again in a few minutes.")

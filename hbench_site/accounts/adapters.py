import logging
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.core import ratelimit
from allauth.core.exceptions import ImmediateHttpResponse
from django.conf import settings
from django.contrib import messages
from django.core.validators import RegexValidator
from django.http import HttpRequest
from django.shortcuts import redirect

logger = logging.getLogger(__name__)
# ASCII only, so that nobody can imitate another name on a board with lookalike characters.
NAME_VALIDATORS = [
    RegexValidator(
        r"^[A-Za-z0-9][A-Za-z0-9._-]{0,38}\Z", "Use up to 39 letters, digits, dots, hyphens and underscores."
    )
]
NO_MAIL = "The site cannot send mail at the moment, so none was sent."


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    error_messages = DefaultAccountAdapter.error_messages | {
        "username_password_mismatch": "That name and password do not match.",
        "email_password_mismatch": "That address and password do not match.",
        "too_many_login_attempts": "Too many wrong passwords. Wait five minutes, or reset your password.",
        "username_taken": "Another account or a team has that name.",
        "username_blacklisted": "That name is kept for the site's own use.",
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        """Also applies to a first sign-in with GitHub."""
        return settings.SIGN_UP_IS_OPEN

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        try:
            super().send_mail(template_prefix, email, context)
        except OSError:
            logger.exception("Mail could not be sent")
            self.request.mail_failed = True
            # Or allauth would skip the next try for three minutes, and say that it was sent.
            ratelimit.clear(self.request, action="confirm_email", key=email.lower())
            if self.request.resolver_match.url_name == "account_reset_password":
                messages.error(self.request, f"{NO_MAIL} Try again in a few minutes.")
                raise ImmediateHttpResponse(redirect("account_reset_password")) from None
            if settings.ACCOUNT_EMAIL_VERIFICATION != "mandatory" or self.request.user.is_authenticated:
                messages.error(self.request, f"{NO_MAIL} Ask for it again under Email in a few minutes.")

    def add_message(
        self, request: HttpRequest, level: int, message_template: str = "", *args: Any, **more: Any
    ) -> None:
        if not (getattr(request, "mail_failed", False) and message_template.endswith("email_confirmation_sent.txt")):
            super().add_message(request, level, message_template, *args, **more)

    def respond_email_verification_sent(self, request: HttpRequest, user: Any) -> Any:
        if not getattr(request, "mail_failed", False):
            return super().respond_email_verification_sent(request, user)
        messages.error(
            request, f"{NO_MAIL} Sign in again in a few minutes, and it will send the link to confirm your address."
        )
        return redirect("account_login")


def end_lockout(request: HttpRequest, user: Any, **_: Any) -> None:
    """After a reset, allauth forgets the wrong passwords given with an address, but not those given with the name."""
    AccountAdapter(request)._delete_login_attempts_cached_email(request, username=user.username)

"""allauth's forms in the site's words, and the form that corrects a mistyped address."""

from typing import Any

from allauth.account import forms as allauth
from allauth.account.models import EmailAddress
from django import forms
from django.db import transaction
from django.urls import reverse
from django.utils.html import format_html

from hbench_site.models import Token
from wording import count

LABELS = {
    "login": "Name or email address",
    "username": "Name",
    "email": "Email address",
    "remember": "Stay signed in",
    "oldpassword": "Current password",
    "password2": "The same password again",
}


class InOurWords(forms.BaseForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label_suffix = ""
        for name, field in self.fields.items():
            field.label = LABELS.get(name, str(field.label).capitalize())
            field.widget.attrs.pop("placeholder", None)
            if name == "password1":
                field.help_text = "At least 8 characters, and neither a common password nor like your name."
            elif name in ("password", "oldpassword"):
                field.help_text = format_html('<a href="{}">Forgot it?</a>', reverse("account_reset_password"))


class RevokesTokens(InOurWords):
    """Whoever knew the old password could have made a token, which outlasts it."""

    user: Any

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if n_tokens := Token.objects.filter(user=self.user).count():
            self.fields["revoke_tokens"] = forms.BooleanField(
                label=f"Also revoke my {count(n_tokens, 'API token')}",
                help_text="Do so if someone else may have had your password. A token works until it is revoked.",
                required=False,
            )

    def save(self) -> None:
        super().save()  # type: ignore[misc]
        if self.cleaned_data.get("revoke_tokens"):
            Token.objects.filter(user=self.user).delete()


class LoginForm(InOurWords, allauth.LoginForm):  # type: ignore[misc]
    pass


class SignupForm(InOurWords, allauth.SignupForm):  # type: ignore[misc]
    pass


class AddEmailForm(InOurWords, allauth.AddEmailForm):  # type: ignore[misc]
    pass


class ResetPasswordForm(InOurWords, allauth.ResetPasswordForm):  # type: ignore[misc]
    pass


class SetPasswordForm(InOurWords, allauth.SetPasswordForm):  # type: ignore[misc]
    pass


class ChangePasswordForm(RevokesTokens, allauth.ChangePasswordForm):  # type: ignore[misc]
    pass


class ResetPasswordKeyForm(RevokesTokens, allauth.ResetPasswordKeyForm):  # type: ignore[misc]
    pass


class CorrectAddressForm(LoginForm):
    """It checks the password as signing in does, with the same limit on wrong ones."""

    email = forms.EmailField(max_length=254)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        del self.fields["remember"]
        self.fields["login"].label, self.fields["email"].label = "Name", "The right email address"

    def clean(self) -> None:
        super().clean()
        if self.user and self.user.emailaddress_set.filter(verified=True).exists():
            raise forms.ValidationError("Your address is confirmed already. Sign in, and change it from your bench.")

    @transaction.atomic
    def save(self) -> EmailAddress | None:
        """None if another account has the address. The link that went to the old one stops working."""
        email = self.cleaned_data["email"].lower()
        if EmailAddress.objects.filter(email=email).exclude(user=self.user).exists():
            return None
        self.user.emailaddress_set.all().delete()
        self.user.email = email
        self.user.save(update_fields=["email"])
        return self.user.emailaddress_set.create(email=email, primary=True)

"""Corrects the address of an account that cannot sign in until it has confirmed one."""

from allauth.account.adapter import get_adapter
from allauth.decorators import rate_limit
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from boards.views.guards import posted, require_get_or_post
from hbench_site.accounts.forms import CorrectAddressForm


@require_get_or_post
@rate_limit(action="signup")  # type: ignore[untyped-decorator]
def correct(request: HttpRequest) -> HttpResponse:
    """As at sign-up, the page does not tell whether another account has the address."""
    form, adapter = CorrectAddressForm(posted(request), request=request), get_adapter(request)
    if not form.is_valid():
        return render(request, "account/correct_address.html", {"form": form})
    email = form.cleaned_data["email"]
    if address := form.save():
        address.send_confirmation(request)
    else:
        adapter.send_account_already_exists_mail(email)
    adapter.add_message(request, messages.INFO, "account/messages/email_confirmation_sent.txt", {"email": email})
    response: HttpResponse = adapter.respond_email_verification_sent(request, form.user)
    return response

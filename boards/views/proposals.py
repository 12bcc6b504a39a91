"""An author proposes an unreviewed dataset, and a maintainer answers."""

import re

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from boards.access.lookups import find_board, signed_in
from boards.access.rate_limits import check_rate_limit
from boards.models import Proposal
from boards.moderation import emails, proposals
from boards.views.guards import maintainers_only, posted, require_get_or_post
from boards.views.lookalikes import import_values
from catalog.admin.forms import refuse_credentials
from catalog.stale_forms import locked_if_posted


class ProposalForm(forms.ModelForm[Proposal]):
    class Meta:
        model = Proposal
        fields = ["ref", "source", "note"]
        widgets = {"note": forms.Textarea({"rows": 5})}

    def clean_ref(self) -> str:
        if not re.fullmatch(r"[^\s@]+@\S+", ref := self.cleaned_data["ref"]):
            raise forms.ValidationError("Give a name and a version, such as my-benchmark@1.0.")
        return str(ref)

    def clean_source(self) -> str:
        """The import form also takes a path on the server, which is no visitor's to suggest."""
        if not re.fullmatch(r"(https?|oci)://[^\s/]\S*", source := self.cleaned_data["source"]):
            raise forms.ValidationError("Give an address that starts with https:// or oci://.")
        refuse_credentials(source)
        return str(source)


@require_get_or_post
@login_required
def propose(request: HttpRequest, slug: str) -> HttpResponse:
    author = signed_in(request)
    with locked_if_posted(request):
        board = find_board(request, slug)
        if board.is_known:
            messages.info(request, "This dataset is in the catalog already.")
            return redirect(board)
        if author.proposals.filter(state=Proposal.State.OPEN, board__dataset_key=board.dataset_key).exists():
            messages.info(request, f"You have proposed this dataset already. {_where_to_hear()}")
            return redirect(reverse("bench", fragment="proposals"))
        form = ProposalForm(
            posted(request), initial=import_values(request, board), instance=Proposal(author=author, board=board)
        )
        if not form.is_valid():
            return render(request, "moderation/propose.html", {"board": board, "form": form})
        check_rate_limit(request, "reports")
        proposal = form.save()
    emails.notify_of_proposal(proposal)
    messages.success(request, f"Thank you. {_where_to_hear()}")
    return redirect(board)


def _where_to_hear() -> str:
    return f"The outcome will be on your bench{', and in an email' if settings.EMAIL_URL else ''}."


@require_POST
@maintainers_only
def answer(request: HttpRequest, proposal_id: int) -> HttpResponse:
    proposal = get_object_or_404(Proposal.objects.with_dataset(), pk=proposal_id)
    state, words = request.POST.get("state", ""), request.POST.get("answer", "").strip()[:2000]
    if state not in (Proposal.State.ADDED, Proposal.State.DECLINED):
        messages.error(request, "Nothing was recorded. Press one of the buttons below your answer.")
    elif state == Proposal.State.ADDED and not proposal.known_as:
        messages.error(request, f"Nothing was recorded: {proposal} is not in the catalog. Import it first.")
    elif state == Proposal.State.DECLINED and not words:
        messages.error(request, "Give its author a reason.")
    elif proposals.close(proposal, state, words):
        messages.success(request, f"The proposal of {proposal} is closed as {state}.")
    else:
        messages.info(request, f"The proposal of {proposal} was closed already, so your answer was not recorded.")
    return redirect("moderation-queue")

"""An author writes, sends and withdraws a proposal."""

from copy import copy
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST
from rest_framework.exceptions import Throttled

from boards.access.lookups import find_board, find_dataset, signed_in
from boards.access.rate_limits import check_rate_limit
from boards.access.visibility import acts_for
from boards.models import Proposal
from boards.moderation import proposals
from boards.proposals.files import ProposalError
from boards.proposals.forms import ProposalForm
from boards.views.guards import posted, require_get_or_post
from boards.views.lookalikes import import_values
from boards.views.proposals import find_proposal
from catalog.models import Dataset
from wording import count


@require_get_or_post
@login_required
def propose(request: HttpRequest) -> HttpResponse:
    user, slug = signed_in(request), request.GET.get("follows")
    initial = _next_version(request, find_dataset(request, slug)) if slug else {}
    return _form(request, Proposal(owner=user, author=user), initial)


def _next_version(request: HttpRequest, older: Dataset) -> dict[str, Any]:
    initial = {field: getattr(older, field) for field in ("title", "description", "licence", "reward_range")}
    if release := older.releases.first():
        initial |= {"ref": f"{release.name}@", "source": release.address.url}
    if acts_for(request.user, older.curator_id):
        initial["owner"] = older.curator_id
    return initial | older.rules._asdict() | {"follows": older.pk}


@require_get_or_post
@login_required
def from_board(request: HttpRequest, slug: str) -> HttpResponse:
    user, board = signed_in(request), find_board(request, slug)
    if board.is_known:
        messages.info(request, "This dataset is in the catalog already.")
        return redirect(board)
    earlier = Proposal.objects.of(user).filter(board__dataset_key=board.dataset_key)
    if unfinished := next((each for each in earlier if not each.is_closed), None):
        messages.info(request, "You have proposed this dataset already.")
        return redirect(unfinished)
    return _form(request, Proposal(owner=user, author=user, board=board), import_values(request, board))


@require_get_or_post
@login_required
def edit(request: HttpRequest, proposal_id: int) -> HttpResponse:
    proposal = _find_own(request, proposal_id)
    if proposal.is_closed:
        messages.error(request, f"It was {proposal.state}, so it cannot be changed.")
        return redirect(proposal)
    return _form(request, proposal, {})


def _form(request: HttpRequest, proposal: Proposal, initial: dict[str, Any]) -> HttpResponse:
    was = copy(proposal) if proposal.pk else None
    form = ProposalForm(signed_in(request), posted(request), request.FILES or None, instance=proposal, initial=initial)
    if form.is_valid():
        attachment = form.cleaned_data["attachment"]
        try:
            if attachment or proposals.needs_reading(proposal, was):
                _count(request, "uploads", "uploads")
            proposals.save(proposal, attachment, was)
        except ProposalError as error:
            form.add_error(None, str(error))
        else:
            if was:
                messages.success(request, "The proposal is saved.")
            return redirect(proposal)
    context = {"form": form, "was": was, "board": proposal.board, "lost_file": request.FILES.get("attachment")}
    return render(request, "proposals/form.html", context)


def _count(request: HttpRequest, scope: str, what: str) -> None:
    """The site's page for a rate limit would lose what was typed."""
    try:
        check_rate_limit(request, scope)
    except Throttled as error:
        limit, wait = settings.HOURLY_LIMITS[scope], count(error.wait // 60 + 1, "minute")  # type: ignore[attr-defined]
        raise ProposalError(
            f"You have reached this site's limit of {limit:,} {what} an hour. Try again in {wait}."
        ) from None


@require_POST
@login_required
def send(request: HttpRequest, proposal_id: int) -> HttpResponse:
    proposal = _find_own(request, proposal_id)
    try:
        _count(request, "reports", "reports and proposals")
        proposals.send(proposal)
    except ProposalError as error:
        messages.error(request, str(error))
    else:
        where = "here, and in an email" if settings.EMAIL_URL else "here"
        messages.success(request, f"It is sent. The answer will be {where}.")
    return redirect(proposal)


@require_get_or_post
@login_required
def withdraw(request: HttpRequest, proposal_id: int) -> HttpResponse:
    proposal = _find_own(request, proposal_id)
    if request.method != "POST":
        return render(request, "proposals/withdraw.html", {"proposal": proposal})
    proposals.withdraw(proposal)
    messages.success(request, f"The proposal of {proposal} is deleted, with its files.")
    return redirect(proposal.owner.bench_url)


def _find_own(request: HttpRequest, proposal_id: int) -> Proposal:
    proposal = find_proposal(request, proposal_id)
    if not acts_for(request.user, proposal.owner_id):
        raise PermissionDenied("Only the proposal's owner can change it.")
    return proposal

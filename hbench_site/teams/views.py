"""Creating a team, managing its members, and deleting it."""

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import F
from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from boards.access.lookups import find_own_team, find_owner, signed_in
from boards.access.rate_limits import check_rate_limit
from boards.jobs.actions import delete_owner
from boards.moderation.emails import send
from boards.views.guards import posted, require_get_or_post
from boards.views.paging import page_of
from catalog.changes import exclusive_write
from catalog.stale_forms import locked_if_posted
from hbench_site.models import User
from hbench_site.teams import members as memberships

MOST_CREATED = 20


class TeamForm(forms.Form):
    name = forms.CharField(max_length=39, help_text="Boards show it, and it cannot be changed. Such as acme-evals.")


class InvitationForm(forms.Form):
    name = forms.CharField(label="Name of an account", max_length=150)


@require_get_or_post
@login_required
def new(request: HttpRequest) -> HttpResponse:
    user, form = signed_in(request), TeamForm(posted(request))
    if form.is_valid():
        try:
            if user.created_teams.count() >= MOST_CREATED:
                raise ValidationError(f"An account can create {MOST_CREATED} teams. Delete one first.")
            return redirect("team-members", memberships.create_team(form.cleaned_data["name"], user).username)
        except ValidationError as error:
            form.add_error("name", error)
    return render(request, "teams/new.html", {"form": form})


def find_managed_team(request: HttpRequest, name: str) -> User:
    if not signed_in(request).manages(team := find_own_team(request, name)):
        raise PermissionDenied("Only the team's owners can do that.")
    return team


@require_get_or_post
@login_required
def members(request: HttpRequest, team: str) -> HttpResponse:
    """Its form invites an account."""
    user, form = signed_in(request), InvitationForm(posted(request))
    owner = (find_managed_team if form.is_bound else find_own_team)(request, team)
    if form.is_valid():
        check_rate_limit(request, "invitations")
        try:
            memberships.invite(owner, invited := memberships.account_called(form.cleaned_data["name"]))
        except ValidationError as error:
            form.add_error("name", error)
        else:
            send([invited], f"An invitation to {owner}", "invitation", {"team": owner, "by": user})
            messages.success(request, f"{invited} is invited, and can accept on their bench.")
            return redirect("team-members", owner.username)
    order = (F("joined_at").desc(nulls_first=True), Lower("user__username"))
    listed = page_of(request, owner.members.select_related("user").order_by("-is_owner", *order))
    context = {"owner": owner, "page": listed, "form": form, "manages": user.manages(owner)}
    return render(request, "teams/members.html", context)


@require_POST
@login_required
def change_member(request: HttpRequest, team: str, name: str) -> HttpResponse:
    with exclusive_write():
        owner, member = find_managed_team(request, team), find_owner(name, is_team=False)
        try:
            if (role := request.POST.get("role")) in ("owner", "member"):
                memberships.set_role(owner, member, role == "owner")
                messages.success(request, f"{member} is {'an' if role == 'owner' else 'no longer an'} owner.")
            elif "remove" in request.POST:
                memberships.remove(owner, member, by=signed_in(request))
                messages.success(request, f"{member} has no access to {owner} now.")
        except ValidationError as error:
            messages.error(request, error.message)
    return redirect("team-members", owner.username)


@require_POST
@login_required
def join(request: HttpRequest, team: str) -> HttpResponse:
    try:
        memberships.accept(owner := find_owner(team, is_team=True), signed_in(request))
    except ValidationError as error:
        messages.error(request, error.message)
        return redirect("bench")
    messages.success(request, f"You are a member of {owner}.")
    return redirect(owner.bench_url)


@require_POST
@login_required
def leave(request: HttpRequest, team: str) -> HttpResponse:
    """It also declines an invitation."""
    try:
        memberships.remove(owner := find_owner(team, is_team=True), signed_in(request))
    except ValidationError as error:
        messages.error(request, error.message)
        return redirect("team-members", owner.username)
    messages.success(request, f"You are not a member of {owner}.")
    return redirect("bench")


@require_get_or_post
@login_required
def delete(request: HttpRequest, team: str) -> HttpResponse:
    with locked_if_posted(request):
        owner, form = find_managed_team(request, team), posted(request)
        if form is not None and form.get("name", "").strip() == owner.username:
            delete_owner(owner)
            messages.success(request, "The team, its jobs and their files are deleted.")
            return redirect("bench")
    return render(request, "account/delete.html", {"owner": owner, "is_mistyped": form is not None})

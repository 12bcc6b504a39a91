"""The bench of an account or a team: its jobs, uploads, check-ins and tokens."""

from datetime import timedelta
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_required
from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from boards.access.lookups import find_own_team, signed_in
from boards.access.owners import OwnerField
from boards.jobs.listing import JobFilter, jobs_of
from boards.jobs.quota import payer_of, sharing_a_quota, stored_bytes
from boards.models import CheckIn, Upload
from boards.models.check_ins import LIFE_OF_A_DRAW
from boards.pools.names import recent_pools
from boards.views.guards import posted, require_get_or_post
from boards.views.paging import page_of, render_page, wants_partial
from catalog.changes import exclusive_write
from catalog.stale_forms import locked_if_posted
from hbench_site.accounts.tokens import create_token
from hbench_site.models import Token, User
from hbench_site.posts.once import carried_out
from hbench_site.teams.members import delete_account, teams_depending_on
from hbench_site.teams.views import find_managed_team

MOST_TOKENS = 50
ENTRIES_OF_A_JOB = 4
SILENCE_OF_A_RUN = timedelta(hours=12)


class TokenForm(forms.Form):
    name = forms.CharField(label="Name of a new token", max_length=60)

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["team"] = OwnerField(user)


@require_safe
@login_required
def bench(request: HttpRequest, team: str = "") -> HttpResponse:
    owner = find_own_team(request, team) if team else signed_in(request)
    if wants_partial(request, "running"):
        return render_page(request, "account/bench.html", {"owner": owner, "running": _running(owner)}, "running")
    return _bench(request, owner)


@require_POST
@login_required
def set_drafts(request: HttpRequest, team: str = "") -> HttpResponse:
    owner = find_managed_team(request, team) if team else signed_in(request)
    owner.drafts_by_default = request.POST.get("drafts") != "false"
    owner.save(update_fields=["drafts_by_default"])
    state = "drafts" if owner.drafts_by_default else "public"
    messages.success(request, f"New jobs of {owner} are {state}, unless their upload says otherwise.")
    return redirect(owner.bench_url)


@require_get_or_post
@login_required
@never_cache
def new_token(request: HttpRequest) -> HttpResponse:
    """It responds with the page itself: a redirect would have to keep the secret somewhere."""
    if request.method != "POST":
        return redirect(reverse("bench", fragment="tokens"))
    # The lock keeps a membership from ending under its new token.
    with exclusive_write():
        form = TokenForm(user := signed_in(request), request.POST)
        if Token.objects.filter(user=user).count() >= MOST_TOKENS:
            form.add_error(None, f"An account has at most {MOST_TOKENS} tokens. Revoke one first.")
        if not form.is_valid():
            return _bench(request, user, token_form=form)
        name, owner = form.cleaned_data["name"], form.cleaned_data["team"]
        secret = create_token(user, name, owner if owner.is_team else None)
    page = _bench(request, owner, secret=secret)
    again = f"The token {name} is created, and is shown only once. If you have no copy, revoke it and create another."
    return carried_out(page, owner.bench_url, again)


@require_POST
@login_required
def revoke_token(request: HttpRequest, key: str) -> HttpResponse:
    """A team's owners can revoke any token for it."""
    user = signed_in(request)
    managed = user.memberships.filter(is_owner=True).values("team")
    token = get_object_or_404(Token, Q(user=user) | Q(membership__team__in=managed), token_key=key)
    token.delete()
    messages.success(request, f"The token {token} is revoked.")
    return redirect((token.membership.team if token.membership else user).bench_url)


@require_get_or_post
@login_required
def delete(request: HttpRequest) -> HttpResponse:
    user, form = signed_in(request), posted(request)
    with locked_if_posted(request):
        depending = teams_depending_on(user)
        if not depending and form is not None and form.get("name", "").strip() == user.username:
            delete_account(user)
            logout(request)
            messages.success(request, "Your account, its jobs and their files are deleted.")
            return redirect("home")
    context = {"owner": user, "depending": depending, "is_mistyped": form is not None}
    return render(request, "account/delete.html", context)


def _running(owner: User) -> list[CheckIn]:
    """The runs with the plugin that were heard of lately, and not uploaded since."""
    runs = owner.check_ins.filter(clock_offset__isnull=False).annotate(last_heard=Coalesce("heard_at", "registered_at"))
    uploads = owner.uploads.filter(job__public_id=OuterRef("job_key"), created_at__gte=OuterRef("last_heard"))
    lately = runs.filter(~Exists(uploads), last_heard__gt=timezone.now() - SILENCE_OF_A_RUN)
    return list(lately.order_by("-pk")[: settings.PAGE_SIZE])


def _bench(request: HttpRequest, owner: User, **more: Any) -> HttpResponse:
    user = signed_in(request)
    jobs = JobFilter(request.GET, jobs_of([owner.pk], ENTRIES_OF_A_JOB))
    uploads = owner.uploads.exclude(state=Upload.State.ACCEPTED).select_related("job").order_by("-created_at")
    check_ins = owner.check_ins.annotate(is_uploaded=Exists(owner.jobs.filter(public_id=OuterRef("job_key"))))
    draws = owner.draws.filter(is_open=True, created_at__gt=timezone.now() - LIFE_OF_A_DRAW)
    tokens = Token.objects.filter(Q(user=owner) | Q(membership__team=owner))
    context = {
        "filter": jobs.form,
        "jobs": page_of(request, jobs.qs),
        "uploads": page_of(request, uploads, "uploads"),
        "pooled": page_of(request, owner.entries.filter(job=None).for_display().latest_first(), "pools"),
        "check_ins": page_of(request, check_ins.select_related("draw").order_by("-pk"), "check-ins"),
        "draws": page_of(request, draws.order_by("-pk"), "draws"),
        "proposals": page_of(request, owner.proposals.order_by("-pk"), "proposals"),
        "running": _running(owner),
        "pools": recent_pools([owner.pk]),
        "tokens": tokens.select_related("user", "membership__team").order_by("-created"),
        "token_form": TokenForm(user),
        "owner": owner,
        "manages": user.manages(owner),
        "invitations": user.memberships.filter(joined_at=None).select_related("team")[: settings.PAGE_SIZE],
        "payer": payer_of(owner),
        "stored": stored_bytes(owner.pk) if owner.is_team else stored_bytes(*sharing_a_quota(owner)),
        "quota": settings.QUOTA_BYTES,
    }
    return render(request, "account/bench.html", context | more)

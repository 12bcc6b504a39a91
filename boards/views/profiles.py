"""The public page of an account or a team."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from boards.access.lookups import find_owner
from boards.access.visibility import datasets_visible_to
from boards.models import Action, Decision
from boards.views.paging import page_of_sorted


@require_safe
def profile(request: HttpRequest, name: str, is_team: bool) -> HttpResponse:
    owner = find_owner(name, is_team)
    results, decisions = owner.entries.results().for_display(), Decision.objects.filter(account=owner)
    context = {
        "owner": owner,
        "page": page_of_sorted(
            request, results.order_by("section", "board__digest", "-board__n_tasks", "-started_at", "-pk")
        ),
        "notices": decisions.notices(),
        "verification": decisions.in_force(Action.VERIFY).first() if owner.website else None,
        "curated": datasets_visible_to(request.user).filter(curator=owner),
    }
    return render(request, "agents/profile.html", context)

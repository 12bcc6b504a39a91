from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from boards.access.lookups import find_owner, signed_in
from boards.access.rate_limits import check_rate_limit
from boards.access.visibility import acts_for, is_maintainer
from boards.jobfiles.secrets import Secrets
from boards.models import Action, Decision, Proposal, Report
from boards.moderation import decisions, emails
from boards.moderation.forms import DecisionForm, ReasonForm, ReplyForm, ReportForm, VerifyForm
from boards.moderation.subjects import subject_in, subjects_of
from boards.views.guards import maintainers_only, posted, require_get_or_post
from boards.views.paging import page_of
from catalog.stale_forms import locked_if_posted


@require_get_or_post
def report(request: HttpRequest) -> HttpResponse:
    subject, form = subject_in(request), ReportForm(posted(request))
    if form.is_valid():
        check_rate_limit(request, "reports")
        report = Report.objects.create(reporter_id=request.user.pk, **form.cleaned_data, **subject.keys)
        emails.notify_maintainers(report, subject)
        messages.success(request, "Thank you. A maintainer will read your report.")
        return redirect(subject.row)
    return render(request, "moderation/report.html", {"subject": subject, "form": form})


@require_safe
@maintainers_only
def queue(request: HttpRequest) -> HttpResponse:
    is_closed, is_open = "closed" in request.GET, Q(state=Proposal.State.OPEN)
    reports = Report.objects.closed().order_by("-pk") if is_closed else Report.objects.queued()
    sent = Proposal.objects.sent()
    proposals = sent.exclude(is_open).order_by("-pk") if is_closed else sent.filter(is_open)
    page = page_of(request, reports.select_related("reporter", "decision"))
    context = {
        "is_closed": is_closed,
        "page": page,
        "rows": list(zip(page, subjects_of(page, request.user), strict=True)),
        "proposals": page_of(request, proposals.select_related("owner", "reading"), "proposals"),
    }
    return render(request, "moderation/queue.html", context)


@require_get_or_post
@maintainers_only
def decide(request: HttpRequest) -> HttpResponse:
    with locked_if_posted(request):
        subject = subject_in(request)
        form = DecisionForm(posted(request), subject)
        if form.is_valid():
            holding = decisions.holding(subject, form.cleaned_data["action"], form.cleaned_data.get("account"))
            decision = decisions.decide(subject=subject, by=signed_in(request), **form.cleaned_data)
            decisions.reports_settled_by(decision.action, subject).update(decision=decision)
    if form.is_valid() and holding:
        state = decisions.STATES[holding.action]
        messages.info(request, f"It was {state} already, by this decision, so yours was not recorded.")
        return redirect(holding)
    if form.is_valid():
        return _notify_and_redirect(request, decision)
    # A link from an entry's page names the revision that was read there.
    if not form.is_bound and request.GET.get("revision", "").isdecimal():
        form.initial["revision"] = request.GET["revision"]
    context = {
        "subject": subject,
        "form": form,
        "reports": decisions.reports_within(subject).select_related("reporter"),
        "earlier": Decision.objects.filter(**subject.keys).select_related("by")[:50],
    }
    return render(request, "moderation/decide.html", context)


@require_get_or_post
@maintainers_only
def verify(request: HttpRequest, team: str) -> HttpResponse:
    with locked_if_posted(request):
        owner, form = find_owner(team, is_team=True), VerifyForm(posted(request))
        if form.is_valid() and form.cleaned_data["website"] == owner.website:
            form.add_error("website", "The team is verified with this website already.")
        decision = form.is_valid() and decisions.verify(team=owner, by=signed_in(request), **form.cleaned_data)
    if decision:
        return _notify_and_redirect(request, decision)
    return render(request, "moderation/verify.html", {"owner": owner, "form": form})


@require_safe
def log(request: HttpRequest) -> HttpResponse:
    originals = Decision.objects.filter(copy_of=None)
    page = page_of(request, originals.select_related("by", "undoes", "old_owner", "new_owner", "account"))
    rows = list(zip(page, subjects_of(page, request.user), strict=True))
    return render(request, "moderation/log.html", {"page": page, "rows": rows})


@require_safe
def decision(request: HttpRequest, decision_id: int) -> HttpResponse:
    found = get_object_or_404(Decision, pk=decision_id)
    # A copy may be on a draft.
    if found.copy_of and not subjects_of([found], request.user)[0]:
        return redirect(found.copy_of)
    return _decision_page(request, found)


@require_POST
@maintainers_only
def undo(request: HttpRequest, decision_id: int) -> HttpResponse:
    decision = get_object_or_404(Decision.objects.exclude(action__in=[Action.UNDO, Action.RULES]), pk=decision_id)
    form = ReasonForm(request.POST)
    if decision.is_undone:
        messages.info(request, "It was reversed already, by this decision, so yours was not recorded.")
        return redirect(decision.reversal or decision)
    if form.is_valid():
        try:
            return _notify_and_redirect(
                request, decisions.undo(decision=decision, by=signed_in(request), **form.cleaned_data)
            )
        except ValidationError as error:
            form.add_error(None, error)
    return _decision_page(request, decision, form=form)


@require_POST
@login_required
def reply(request: HttpRequest, decision_id: int) -> HttpResponse:
    decision, form = get_object_or_404(Decision, pk=decision_id), ReplyForm(request.POST)
    if not _may_reply(request, decision):
        raise PermissionDenied
    if not form.is_valid():
        return _decision_page(request, decision, reply_form=form)
    check_rate_limit(request, "replies")
    text = Secrets().hide(form.cleaned_data["text"])
    emails.notify_of_reply(decision.replies.create(author=signed_in(request), text=text))
    return redirect(decision)


def _may_reply(request: HttpRequest, decision: Decision) -> bool:
    return bool(decision.job_key or decision.account) and (
        is_maintainer(request.user) or any(acts_for(request.user, each.pk) for each in emails.parties(decision))
    )


def _notify_and_redirect(request: HttpRequest, decision: Decision) -> HttpResponse:
    messages.success(request, "The decision is recorded.")
    if not emails.notify_owners(decision):
        messages.warning(request, "The decision holds, but the mail to the uploader could not be sent.")
    return redirect(decision)


def _decision_page(request: HttpRequest, decision: Decision, **bound: Any) -> HttpResponse:
    subject, may_reply = subjects_of([decision], request.user)[0], _may_reply(request, decision)
    context = {
        "decision": decision,
        "subject": subject,
        "replies": decision.replies.select_related("author") if subject or may_reply else [],
        "reports": decision.reports.select_related("reporter") if is_maintainer(request.user) else [],
        "form": ReasonForm(),
        "reply_form": ReplyForm() if may_reply else None,
    }
    return render(request, "moderation/decision.html", context | bound)

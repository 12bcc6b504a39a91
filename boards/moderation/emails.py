"""Emails maintainers about reports and proposals, and everyone involved about decisions, replies and outcomes."""

import logging
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.contrib.auth import get_user_model
from django.core.mail import send_mass_mail
from django.db.models import Q
from django.template.loader import render_to_string

from boards.models import Action, Decision, Job, Proposal, Reply, Report
from boards.moderation.subjects import Subject

if TYPE_CHECKING:
    from hbench_site.models import User

logger = logging.getLogger(__name__)


def parties(decision: Decision) -> "set[User]":
    """Whom a decision concerns: the job's owner, the account that it was taken from, or a suspended one."""
    owners = {job.owner for job in Job.objects.filter(public_id=decision.job_key)}
    return owners | set(filter(None, (decision.old_owner, decision.account)))


def notify_owners(decision: Decision) -> bool:
    """Whether all mail went out. A dismissed report changes nothing, so the owner gets no mail."""
    if decision.is_about(Action.DISMISS):
        return True
    what = decision.account.kind if decision.account else "job"
    subject = f"A maintainer has decided on your {what}"
    return send(parties(decision), subject, "decision", {"decision": decision})


def notify_maintainers(report: Report, subject: Subject) -> bool:
    """The report's text stays on the site, since it may quote a key."""
    if not Report.objects.queued().filter(pk=report.pk):
        return True
    return send(maintainers(), "A new report", "report", {"report": report, "subject": subject})


def notify_of_reply(reply: Reply) -> bool:
    decision = reply.decision
    concerned = {person for party in parties(decision) for person in party.people}
    recipients = filter(None, {decision.by, *concerned} - {reply.author})
    return send(recipients, f"A reply to decision {decision.pk}", "reply", {"decision": decision, "reply": reply})


def notify_of_proposal(proposal: Proposal) -> bool:
    return send(maintainers(), "A dataset is proposed", "proposal", {"proposal": proposal})


def notify_author(proposal: Proposal) -> bool:
    return send([proposal.owner], f"Your proposal is {proposal.state}", "proposal_outcome", {"proposal": proposal})


def maintainers() -> "list[User]":
    accounts = get_user_model().objects.filter(Q(is_superuser=True) | Q(groups__isnull=False)).distinct()
    return [account for account in accounts if account.is_maintainer]


def send(recipients: "Iterable[User]", subject: str, template: str, context: dict[str, Any]) -> bool:
    """A team's mail goes to its members."""
    body = render_to_string(f"moderation/{template}.txt", context | {"origin": settings.SITE_URL})
    subject = settings.EMAIL_SUBJECT_PREFIX + subject
    addresses = {person.email for recipient in recipients for person in recipient.people} - {""}
    try:
        send_mass_mail([(subject, body, None, [address]) for address in sorted(addresses)])
    except OSError:
        logger.exception("Mail could not be sent")
        return False
    return True

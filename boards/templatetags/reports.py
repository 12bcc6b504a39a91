from django import template

from boards.models import Proposal, Report

register = template.Library()


@register.simple_tag
def count_open_reports() -> int:
    return Report.objects.queued().count()


@register.simple_tag
def count_open_proposals() -> int:
    return Proposal.objects.filter(state=Proposal.State.OPEN).count()

from django import template

from boards.models import Report

register = template.Library()


@register.simple_tag
def count_open_reports() -> int:
    return Report.objects.queued().count()

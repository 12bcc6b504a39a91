"""Banners that tell maintainers what the catalog needs from them."""

from typing import Any

from django import template

from catalog.models import CatalogRun, Dataset
from catalog.syncing import releases_to_fill

register = template.Library()


@register.inclusion_tag("catalog/banners.html", takes_context=True)
def catalog_banners(context: template.Context) -> dict[str, Any]:
    releases = releases_to_fill()
    run = CatalogRun.objects.filling_gaps().first() if releases else None
    return {
        "releases": [] if run and run == context.get("run") else releases,
        "run": run,
        "unbounded": Dataset.objects.filter(range_state=Dataset.RangeState.ASKED),
        "csrf_token": context.get("csrf_token"),
    }

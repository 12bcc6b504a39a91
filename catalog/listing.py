from typing import Any

from django.db.models import Count, Prefetch, QuerySet

from catalog.models import Assessment, Dataset, Release


def for_listing(datasets: QuerySet[Dataset]) -> QuerySet[Any]:
    """With `n_tasks`, their releases' gaps and their reviews, in a fixed number of queries."""
    return datasets.annotate(n_tasks=Count("tasks")).prefetch_related(
        "follows",
        "curator",
        Prefetch("releases", Release.objects.with_gaps()),
        Prefetch("assessments", Assessment.objects.public().select_related("author")[:1], to_attr="latest_reviews"),
    )

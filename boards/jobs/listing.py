"""An owner's jobs, for its bench and the API."""

from collections.abc import Collection

from django import forms
from django.db.models import Exists, OuterRef, Prefetch, Q, QuerySet, Subquery
from django_filters import rest_framework as filters

from boards.models import Entry, Job

MOST_WORDS = 10


def jobs_of(owner_ids: Collection[int], most_entries: int | None = None) -> QuerySet[Job]:
    """The one that started last is first. Each has `started_at` and `listed_entries`."""
    starts = Entry.objects.filter(job=OuterRef("pk")).order_by("started_at").values("started_at")[:1]
    entries = Entry.objects.for_display().order_by("pk")[:most_entries]
    jobs = Job.objects.filter(owner__in=owner_ids).annotate(started_at=Subquery(starts)).order_by("-started_at", "-pk")
    return jobs.prefetch_related(Prefetch("entries", entries, to_attr="listed_entries"))


class JobFilter(filters.FilterSet):  # type: ignore[misc]
    q = filters.CharFilter(
        method="by_words", label="Words in its name, pool, agent, model or dataset.", widget=forms.SearchInput
    )
    state = filters.ChoiceFilter(choices=Job.State.choices, empty_label="Any")
    pool = filters.CharFilter(label="The name of its pool.")

    def by_words(self, jobs: QuerySet[Job], name: str, words: str) -> QuerySet[Job]:
        for word in words.split()[:MOST_WORDS]:
            own, of_an_entry = ("name", "display_name", "pool"), ("agent", "model", "dataset_name", "board__label")
            entries = Entry.objects.filter(_in_any(of_an_entry, word), job=OuterRef("pk"))
            jobs = jobs.filter(_in_any(own, word) | Exists(entries))
        return jobs


def _in_any(fields: tuple[str, ...], word: str) -> Q:
    return Q(*((f"{field}__icontains", word) for field in fields), _connector=Q.OR)

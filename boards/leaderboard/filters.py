"""Filtering and sorting a board's entries, alike for its pages, its exports and the API."""

import datetime
import re
from copy import copy
from functools import cache, partial
from typing import Any

import django_filters as filters
from django import forms
from django.db.models import Expression, F, Q, QuerySet
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.text import capfirst

from boards.leaderboard.alphabetical import Alphabetical
from boards.models import Entry, Section
from boards.models.entry_queries import EntryQuerySet

SORT_COLUMNS: dict[str, Expression | F] = {
    "score": F("score"),
    "agent": Alphabetical("agent"),
    "model": Alphabetical("model"),
    "attempts": F("attempts"),
    "errors": F("n_errors"),
    "flagged": F("n_flagged"),
    "steps": F("mean_steps"),
    "cost": F("cost_usd"),
    "cost_per_trial": F("cost_per_trial"),
    "uploader": Alphabetical("owner__username"),
    "date": F("started_at"),
}
STATUSES = [
    ("ranked", "Ranked"),
    ("history", "Earlier runs"),
    ("baseline", "Baselines"),
    ("unranked", "Unranked"),
    ("pooled", "Parts of pools"),
]
AUDITS = {
    "flagged": ("A pass is flagged", Q(n_flagged__gt=0)),
    "missing": ("A pass lacks evidence", Q(n_missing_evidence__gt=0)),
    "clean": ("Neither", Q(n_flagged=0, n_missing_evidence=0)),
}
# What the query says of the view itself, which filtering must not reset.
VIEW_PARAMETERS = ("name", "q", "flag", "order", "by", "sort")
LABELS = {"version": "Runner version", "since": "Uploaded since", "until": "Uploaded until"}
Choice = partial(filters.ChoiceFilter, empty_label="Any")
Day = partial(filters.DateFilter, widget=forms.DateInput({"type": "date"}))


def _words(field: str, lookup: str, datalist: str, **options: str) -> Any:
    return filters.CharFilter(field, lookup, max_length=255, widget=forms.SearchInput({"list": datalist}), **options)


class WholeNumberFilter(filters.NumberFilter):  # type: ignore[misc]
    field_class = forms.IntegerField


class EntryFilter(filters.FilterSet):  # type: ignore[misc]
    """A filter that cannot be read is in `errors`, and `qs` leaves it out."""

    agent = _words("agent", "icontains", "agents", help_text="Part of the agent's name.")
    model = _words(
        "model", "icontains", "models", method="with_model", help_text="Part of the model's name, however spelt."
    )
    uploader = _words("owner__username", "iexact", "uploaders")
    attempts = WholeNumberFilter(min_value=1, max_value=10**6)
    runner = Choice(choices=[("harbor", "Harbor"), ("hbench", "hbench"), ("other", "A fork")], method="with_runner")
    version = _words("latest_job__runner_version", "startswith", "versions", help_text="The runner's.")
    status = Choice(choices=STATUSES, method="with_status")
    audit = Choice(choices=[(name, label) for name, (label, _) in AUDITS.items()], method="with_audit")
    witnessed = Choice(choices=[("true", "Yes"), ("false", "No")], method="with_witness")
    since = Day(method="uploaded_since", help_text="The first day of upload, in UTC.")
    until = Day(method="uploaded_until", help_text="The last day of upload, in UTC.")
    sort = filters.ChoiceFilter(
        choices=[(sign + name, sign + name) for name in SORT_COLUMNS for sign in ("", "-")], method="sorted_by"
    )

    def __init__(self, data: Any, queryset: Any, **options: Any) -> None:
        self.values = {name: value for name in EntryFilter.declared_filters if (value := data.get(name))}
        self.kept = {name: value for name in VIEW_PARAMETERS if (value := data.get(name))}
        self.query, self.query_without_filters = (f"?{urlencode(it)}" if it else "" for it in (self.values, self.kept))
        self.narrows = bool(self.values.keys() - {"sort"})
        # Copying all the filters and their fields would take a fifth of a request.
        self.base_filters = {name: EntryFilter.declared_filters[name] for name in self.values}
        super().__init__(self.values, queryset, **options)

    @property
    def words(self) -> str:
        """The filters that apply."""
        applied = ((name, value) for name, value in self.values.items() if name not in (*self.errors, "sort"))
        return "".join(filter(str.isprintable, ", ".join(f"{name}: {value}" for name, value in applied)))

    @property
    def caption(self) -> str:
        """For rows that are shown without their controls."""
        sort = self.values.get("sort", "-score")
        order = f"by {sort.removeprefix('-').replace('_', ' ')}, {'descending' if sort[0] == '-' else 'ascending'}"
        parts = [self.words and f"Only {self.words}", order if sort != "-score" and "sort" not in self.errors else ""]
        return capfirst("; ".join(filter(None, parts))) or ""

    def inputs(self) -> list[str]:
        names = (name for name in EntryFilter.declared_filters if name != "sort")
        return [_input(name, self.values[name]) if name in self.values else _blank_input(name) for name in names]

    def with_model(self, entries: QuerySet[Entry], name: str, typed: str) -> QuerySet[Entry]:
        """Signs between words and numbers do not matter, and a whole name finds its other spellings."""
        matches = Q(model__icontains=typed)
        if parts := re.findall(r"[a-z]+|[0-9]+", typed.lower()) if typed.isascii() else []:
            pattern = re.sub(r"(?<=\d) (?=\d)", "[^a-z0-9]", " ".join(parts)).replace(" ", "[^a-z0-9]?")
            matches |= Q(model__iregex=pattern) | Q(model_key__iregex=pattern)
        same = Entry.objects.public().filter(model=typed).values("model_key")
        return entries.filter(matches | Q(model_key__in=same))

    def with_runner(self, entries: QuerySet[Entry], name: str, runner: str) -> QuerySet[Entry]:
        is_fork = ~Q(latest_job__runner__in=("harbor", "hbench"))
        return entries.filter(is_fork if runner == "other" else Q(latest_job__runner=runner))

    def with_status(self, entries: EntryQuerySet, name: str, status: str) -> QuerySet[Entry]:
        section = {"ranked": Section.RANKING, "history": Section.HISTORY, "pooled": Section.POOLED}.get(status)
        return entries.filter(status=status).results() if section is None else entries.filter(section=section)

    def with_audit(self, entries: QuerySet[Entry], name: str, outcome: str) -> QuerySet[Entry]:
        return entries.filter(AUDITS[outcome][1])

    def with_witness(self, entries: QuerySet[Entry], name: str, answer: str) -> QuerySet[Entry]:
        return entries.filter(is_witnessed=answer == "true")

    def uploaded_since(self, entries: QuerySet[Entry], name: str, day: datetime.date) -> QuerySet[Entry]:
        return entries.filter(
            latest_job__uploaded_at__gte=datetime.datetime.combine(day, datetime.time.min, datetime.UTC)
        )

    def uploaded_until(self, entries: QuerySet[Entry], name: str, day: datetime.date) -> QuerySet[Entry]:
        return entries.filter(
            latest_job__uploaded_at__lte=datetime.datetime.combine(day, datetime.time.max, datetime.UTC)
        )

    def sorted_by(self, entries: QuerySet[Entry], name: str, sort: str) -> QuerySet[Entry]:
        """An unknown cost is neither the lowest nor the highest, so it comes last either way."""
        column = SORT_COLUMNS[sort.removeprefix("-")]
        order = column.desc(nulls_last=True) if sort.startswith("-") else column.asc(nulls_last=True)
        return entries.order_by("section", order, "-score", "pk")


def _input(name: str, value: str = "") -> str:
    widget = copy(EntryFilter.declared_filters[name]).field.widget.render(name, value, {"id": f"f-{name}"})
    return format_html("<label>{} {}</label>", LABELS.get(name, name.capitalize()), widget)


_blank_input = cache(_input)

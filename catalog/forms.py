"""The forms that edit a known dataset. Validate and save each under the write lock."""

import re
from collections.abc import Callable, Collection
from typing import Any

from django import forms
from django.contrib.auth import get_user_model
from django.db.models import Q

from catalog.edits import DESCRIPTION_FIELDS
from catalog.files import CatalogError, check_known_tasks, check_quick_fixed
from catalog.metadata import StorableDecoder, check_growth, metadata_in
from catalog.models import Dataset, Subset, Task
from catalog.models.datasets import validate_range
from catalog.quick import HALF
from catalog.rules import Rules
from catalog.stale_forms import RefusesStaleEdits

MOST_SUBSETS, MOST_CHARACTERS = 200, 10_000


class TaskNamesField(forms.Field):
    """Names as people paste them: a line each, or a list with commas, spaces, quotes or brackets."""

    widget = forms.Textarea(attrs={"rows": 12, "class": "vLargeTextField"})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> list[str]:
        if "\0" in (value or ""):
            raise forms.ValidationError("The list has a NUL character in it.")
        return sorted({line.strip() for line in (value or "").removeprefix("\ufeff").splitlines()} - {""})


def _pasted_names(
    lines: list[str], dataset: Dataset, check: Callable[[Collection[str], Collection[str]], None]
) -> list[str]:
    tasks = set(dataset.tasks.values_list("name", flat=True))
    names = {name for line in lines for name in ([line] if line in tasks else re.findall(r"[^\s,;\"'\[\]]+", line))}
    try:
        check(names, tasks)
    except CatalogError as error:
        raise forms.ValidationError(str(error)) from error
    return sorted(names)


class DatasetForm(RefusesStaleEdits, forms.ModelForm[Dataset]):
    """What only a maintainer decides."""

    quick_fixed = TaskNamesField(
        label="Fixed tasks of the quick set",
        required=False,
        help_text=f"Exactly {HALF} names, or none for no quick set. Earlier quick runs keep the tasks of their draw.",
    )
    # Typed, since a list would have every account in it.
    curator = forms.CharField(
        required=False, help_text="The name of the account or team that keeps its description, subsets and rules."
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        names = get_user_model().objects.filter(pk=self.instance.curator_id or 0).values_list("username", flat=True)
        self.initial = {**self.initial, "curator": names.first()}

    def clean_curator(self) -> Any:
        if not (name := self.cleaned_data["curator"]):
            return None
        owners = get_user_model().objects.filter(Q(is_active=True) | Q(is_team=True) | Q(curated=self.instance))
        if found := owners.filter(username__iexact=name).first():
            return found
        raise forms.ValidationError("No active account or team has that name.")

    def clean_quick_fixed(self) -> list[str]:
        return _pasted_names(self.cleaned_data["quick_fixed"], self.instance, check_quick_fixed)


class DescriptionForm(RefusesStaleEdits, forms.ModelForm[Dataset]):
    description = forms.CharField(required=False, max_length=MOST_CHARACTERS, widget=forms.Textarea({"rows": 5}))
    known_issues = forms.CharField(
        required=False,
        max_length=MOST_CHARACTERS,
        widget=forms.Textarea({"rows": 5}),
        help_text="Shown on the dataset's page and on its boards.",
    )

    class Meta:
        model = Dataset
        fields = DESCRIPTION_FIELDS


class RuleFields(forms.Form):
    """For a model form with the fields of `Rules` and a `reward_range`."""

    lowest_reward = forms.FloatField(required=False)
    highest_reward = forms.FloatField(required=False, help_text="An entry with a reward outside these is unranked.")
    is_unbounded = forms.BooleanField(label="Its rewards have no bounds", required=False)

    def clean_min_attempts(self) -> int:
        return 1 if (given := self.cleaned_data["min_attempts"]) is None else int(given)

    def clean_max_timeout_multiplier(self) -> float:
        return 1.0 if (given := self.cleaned_data["max_timeout_multiplier"]) is None else float(given)


class RulesForm(RefusesStaleEdits, RuleFields, forms.ModelForm[Dataset]):
    class Meta:
        model = Dataset
        fields = Rules._fields

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        lowest, highest = self.instance.reward_range or (None, None)
        is_unbounded = lowest is None and self.instance.range_state == Dataset.RangeState.SET
        self.initial = {
            **self.initial,
            "lowest_reward": lowest,
            "highest_reward": highest,
            "is_unbounded": is_unbounded,
        }

    def clean(self) -> None:
        if self.errors:
            return
        bounds = [
            bound for name in ("lowest_reward", "highest_reward") if (bound := self.cleaned_data[name]) is not None
        ]
        is_unbounded = self.cleaned_data["is_unbounded"]
        # If only other rules are edited, the reward range stays undecided.
        if self.instance.range_state == Dataset.RangeState.ASKED and not bounds and not is_unbounded:
            return
        if len(bounds) != (0 if is_unbounded else 2):
            raise forms.ValidationError("Either give the lowest and the highest reward, or tick that it has no bounds.")
        if bounds:
            validate_range(bounds)
        self.instance.reward_range, self.instance.range_state = bounds or None, Dataset.RangeState.SET


class SubsetForm(RefusesStaleEdits, forms.ModelForm[Subset]):
    """Its instance has a dataset, even if it is new."""

    task_names = TaskNamesField(label="Tasks", help_text="Paste the names, one a line or with commas between them.")

    class Meta:
        model = Subset
        fields = ["name", "task_names"]
        help_texts = {"name": "Lower-case letters, digits and hyphens. It is part of its board's address."}

    def adds_a_row(self) -> bool:
        return not self.instance.pk

    def clean_task_names(self) -> list[str]:
        dataset, lines = self.instance.dataset, self.cleaned_data["task_names"]
        names = _pasted_names(lines, dataset, lambda names, tasks: check_known_tasks("The list", names, tasks))
        if len(names) in (0, dataset.tasks.count()):
            raise forms.ValidationError("A subset has some of the dataset's tasks: not none, and not all.")
        for other in dataset.subsets.exclude(pk=self.instance.pk):
            if other.task_names == names:
                raise forms.ValidationError(f"The subset {other} already has exactly these tasks.")
        return names

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        others = self.instance.dataset.subsets.exclude(pk=self.instance.pk)
        if others.filter(name=name).exists():
            raise forms.ValidationError("The dataset has another subset of that name.")
        if self.adds_a_row() and others.count() >= MOST_SUBSETS:
            raise forms.ValidationError(f"A dataset can have {MOST_SUBSETS} subsets. Remove one first.")
        return name


class TaskForm(RefusesStaleEdits, forms.ModelForm[Task]):
    NO_OBJECT = 'Metadata is a JSON object, such as {"difficulty": "hard"}.'

    metadata = forms.JSONField(
        required=False, decoder=StorableDecoder, error_messages={"invalid": NO_OBJECT}, help_text=NO_OBJECT
    )

    class Meta:
        model = Task
        fields = ["metadata"]

    def clean_metadata(self) -> dict[str, Any]:
        metadata, stored = self.cleaned_data["metadata"] or {}, metadata_in(self.instance.dataset)
        if not isinstance(metadata, dict):
            raise forms.ValidationError(self.NO_OBJECT)
        try:
            check_growth(stored, stored | {self.instance.name: metadata})
        except CatalogError as error:
            raise forms.ValidationError(str(error)) from error
        return metadata

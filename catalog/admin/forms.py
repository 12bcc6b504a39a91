import json
import re
from collections.abc import Callable, Collection
from typing import Any

from django import forms

from catalog.files import CatalogError, check_known_tasks, check_quick_fixed
from catalog.importing import check_target, default_source
from catalog.models import Dataset, Release, Subset, Task
from catalog.models.datasets import validate_range
from catalog.quick import HALF
from catalog.stale_forms import RefusesStaleEdits
from registries.published import RegistryError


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
    quick_fixed = TaskNamesField(
        label="Fixed tasks of the quick set",
        required=False,
        help_text=f"Exactly {HALF} names, or none for no quick set. Earlier quick runs keep the tasks of their draw.",
    )

    lowest_reward = forms.FloatField(required=False)
    highest_reward = forms.FloatField(required=False, help_text="An entry with a reward outside these is unranked.")
    is_unbounded = forms.BooleanField(label="Its rewards have no bounds", required=False)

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
        # If a maintainer edits only other fields, the reward range stays undecided.
        is_left_open = self.instance.range_state == Dataset.RangeState.ASKED or "lowest_reward" not in self.data
        if is_left_open and not bounds and not is_unbounded:
            return
        if len(bounds) != (0 if is_unbounded else 2):
            raise forms.ValidationError("Either give the lowest and the highest reward, or tick that it has no bounds.")
        if bounds:
            validate_range(bounds)
        self.instance.reward_range, self.instance.range_state = bounds or None, Dataset.RangeState.SET

    def clean_min_attempts(self) -> int:
        return 1 if (given := self.cleaned_data["min_attempts"]) is None else int(given)

    def clean_max_timeout_multiplier(self) -> float:
        return 1 if (given := self.cleaned_data["max_timeout_multiplier"]) is None else float(given)

    def clean_quick_fixed(self) -> list[str]:
        return _pasted_names(self.cleaned_data["quick_fixed"], self.instance, check_quick_fixed)


class SubsetForm(RefusesStaleEdits, forms.ModelForm[Subset]):
    task_names = TaskNamesField(help_text="Paste the names, one a line or with commas between them.")

    def adds_a_row(self) -> bool:
        return not self.instance.pk

    def clean_task_names(self) -> list[str]:
        dataset = self.instance.dataset if self.instance.pk else self.cleaned_data.get("dataset")
        if not dataset:
            return []
        lines = self.cleaned_data["task_names"]
        names = _pasted_names(lines, dataset, lambda names, tasks: check_known_tasks("The list", names, tasks))
        if len(names) in (0, dataset.tasks.count()):
            raise forms.ValidationError("A subset has some of the dataset's tasks: not none, and not all.")
        for other in dataset.subsets.exclude(pk=self.instance.pk):
            if other.task_names == names:
                raise forms.ValidationError(f"The subset {other} already has exactly these tasks.")
        return names

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if self.instance.pk and self.instance.dataset.subsets.exclude(pk=self.instance.pk).filter(name=name).exists():
            raise forms.ValidationError("The dataset has another subset of that name.")
        return name


class TaskForm(RefusesStaleEdits, forms.ModelForm[Task]):
    def clean_metadata(self) -> dict[str, Any]:
        metadata = self.cleaned_data["metadata"] or {}
        try:
            storable = "\\u0000" not in json.dumps(metadata, allow_nan=False, ensure_ascii=False).encode().decode()
        except ValueError:
            storable = False
        if not storable or not isinstance(metadata, dict):
            raise forms.ValidationError('Metadata is a JSON object, such as {"difficulty": "hard"}.')
        return metadata


def refuse_credentials(address: str) -> None:
    if re.match(r"[^/]*//[^/]*@", address):
        raise forms.ValidationError(
            "Leave the credentials out: the address is stored, and sources are read anonymously."
        )


class ReleaseForm(RefusesStaleEdits, forms.ModelForm[Release]):
    def clean_registry(self) -> str:
        refuse_credentials(self.cleaned_data["registry"])
        return str(self.cleaned_data["registry"])


class ImportForm(forms.Form):
    ref = forms.CharField(
        label="Dataset",
        max_length=500,
        help_text="As name@version, the way jobs will name it, or as org/name@ref on Harbor Hub.",
    )
    source = forms.CharField(
        required=False,
        max_length=1000,
        validators=[refuse_credentials],
        help_text="A JSON registry's URL, oci://host/namespace, or a path on the server. The site will contact it. "
        "Leave it empty for Harbor Hub.",
    )
    file = forms.FileField(
        label="Or a file", required=False, help_text="A zip of tasks, a tasks.parquet, or a Hub dataset.toml."
    )
    title = forms.CharField(required=False, max_length=200, help_text="Its name on pages.")
    slug = forms.CharField(required=False, help_text="Its name in addresses, which cannot be changed later.")
    into = forms.ModelChoiceField(
        Dataset.objects.all(),
        label="Add into",
        to_field_name="slug",
        required=False,
        empty_label="a new dataset",
        help_text="It becomes another release only if its tasks are the same.",
    )

    def clean(self) -> None:
        given = self.cleaned_data
        if self.errors:
            return
        if given["source"] and given["file"]:
            raise forms.ValidationError("Give either a source or a file. To use the file, empty the source.")
        given["into"] = given["into"].slug if given["into"] else ""
        try:
            check_target(given["ref"], given["slug"], given["into"])
            if not given["source"] and not given["file"]:
                given["source"] = default_source(given["ref"])
        except (CatalogError, RegistryError) as error:
            raise forms.ValidationError(str(error)) from error

from typing import Any

from django import forms

from catalog.checklist import ANSWERS, ITEMS, NOT_ASSESSED, OUTCOME_GROUPS, Item
from catalog.models import Assessment
from catalog.stale_forms import RefusesStaleEdits

PARTS = ("answer", "reason", "source")


class AssessmentForm(RefusesStaleEdits, forms.Form):
    outcome_groups = forms.MultipleChoiceField(
        label="How is the dataset graded?",
        choices=[(letter, f"O.{letter} {group}") for letter, group in OUTCOME_GROUPS.items()],
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )

    def __init__(self, data: Any, start: Assessment | None, confirming: bool = False) -> None:
        initial = {"outcome_groups": start.outcome_groups} if start else {}
        super().__init__(data, initial=initial)
        self.confirming = confirming
        for item in ITEMS:
            given = start.answers.get(item.id, {}) if start else {}
            fields = {
                "answer": forms.ChoiceField(choices=[(each, each.replace("-", " ")) for each in ANSWERS]),
                "reason": forms.CharField(max_length=2000, widget=forms.Textarea({"rows": 2})),
                "source": forms.CharField(max_length=500),
            }
            for part, field in fields.items():
                field.required, field.label = False, part.capitalize()
                field.initial = given.get(part, NOT_ASSESSED if part == "answer" else "")
                self.fields[f"{item.id}-{part}"] = field

    def title_of(self, field: forms.BoundField) -> str:
        return "the ways of grading" if field.name == "outcome_groups" else " ".join(field.name.rsplit("-", 1))

    def fields_of(self, item: Item) -> list[forms.BoundField]:
        return [self[f"{item.id}-{part}"] for part in PARTS]

    def faults(self) -> list[tuple[forms.BoundField, str]]:
        return [(field, self.title_of(field)) for field in self if field.errors]

    def assessment(self) -> Assessment:
        """An unsaved Assessment built from the fields that are valid."""
        answers = {}
        for item in ITEMS:
            given = {part: self.cleaned_data.get(f"{item.id}-{part}") or "" for part in PARTS}
            given["answer"] = given["answer"] or NOT_ASSESSED
            if list(given.values()) != [NOT_ASSESSED, "", ""]:
                answers[item.id] = given
        return Assessment(outcome_groups=self.cleaned_data.get("outcome_groups", []), answers=answers)

    def clean(self) -> None:
        if not self.confirming:
            return
        assessment = self.assessment()
        if not assessment.outcome_groups:
            self.add_error("outcome_groups", "Tick at least one way of grading before you confirm.")
        for item in ITEMS:
            given = assessment.answers.get(item.id)
            if given and given["answer"] != NOT_ASSESSED and item.applies(assessment.outcome_groups):
                for part in ("reason", "source"):
                    if not given[part]:
                        self.add_error(f"{item.id}-{part}", f"A confirmed answer needs a {part}.")

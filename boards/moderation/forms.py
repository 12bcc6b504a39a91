from typing import Any

from django import forms

from boards.models import Action, Report
from boards.moderation.decisions import ACTIONS_ON, open_reports
from boards.moderation.subjects import Subject

CHOICES = {
    Action.DISMISS: "Dismiss the reports",
    Action.WARN: "Add a public warning, with the reason as its text",
    Action.HIDE: "Hide it from everyone but its uploaders and the maintainers",
}


class ReportForm(forms.ModelForm[Report]):
    class Meta:
        model = Report
        fields = ["concern", "text"]
        widgets = {"text": forms.Textarea({"rows": 6})}


class ReasonForm(forms.Form):
    reason = forms.CharField(
        max_length=2000, widget=forms.Textarea({"rows": 4}), help_text="It goes on the public log."
    )


class DecisionForm(ReasonForm):
    action = forms.ChoiceField(widget=forms.RadioSelect)
    field_order = ["action"]

    def __init__(self, data: Any, subject: Subject) -> None:
        super().__init__(data)
        actions = [Action.DISMISS] * open_reports(subject).exists() + ACTIONS_ON[subject.kind]
        self.fields["action"].choices = [(action.value, CHOICES[action]) for action in actions]  # type: ignore[attr-defined]

from typing import Any

from django import forms
from django.contrib.auth import get_user_model

from boards.models import Action, Reply, Report
from boards.moderation.decisions import ACTIONS_ON, open_reports
from boards.moderation.subjects import Subject

CHOICES = {
    Action.DISMISS: "Dismiss the reports",
    Action.WARN: "Add a public warning, with the reason as its text",
    Action.HIDE: "Hide it from everyone but its uploaders and the maintainers",
    Action.REASSIGN: "Give it to another account",
    Action.READ: "Mark it as read by a maintainer",
    Action.VOID: "Void it, so that it scores 0",
}


class ReportForm(forms.ModelForm[Report]):
    class Meta:
        model = Report
        fields = ["concern", "text"]
        widgets = {"text": forms.Textarea({"rows": 6})}


class ReplyForm(forms.ModelForm[Reply]):
    class Meta:
        model = Reply
        fields = ["text"]
        widgets = {"text": forms.Textarea({"rows": 4})}


class ReasonForm(forms.Form):
    reason = forms.CharField(
        max_length=2000, widget=forms.Textarea({"rows": 4}), help_text="It goes on the public log."
    )


class DecisionForm(ReasonForm):
    action = forms.ChoiceField(widget=forms.RadioSelect)
    new_owner = forms.CharField(required=False, help_text="The account's name, if you give it to another.")
    field_order = ["action", "new_owner"]

    def __init__(self, data: Any, subject: Subject) -> None:
        super().__init__(data)
        actions = [Action.DISMISS] * open_reports(subject).exists() + ACTIONS_ON[subject.kind]
        self.fields["action"].choices = [(action.value, CHOICES[action]) for action in actions]  # type: ignore[attr-defined]
        self.subject = subject
        if Action.REASSIGN not in actions:
            del self.fields["new_owner"]
        if len(actions) == 1:
            self.fields["action"].initial = actions[0].value

    def clean_new_owner(self) -> Any:
        if self.cleaned_data.get("action") != Action.REASSIGN:
            return None
        others = get_user_model().objects.exclude(jobs=self.subject.job).filter(is_active=True)
        if account := others.filter(username__iexact=self.cleaned_data["new_owner"]).first():
            return account
        raise forms.ValidationError("No other account has that name.")

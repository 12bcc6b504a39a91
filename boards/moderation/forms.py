from typing import Any

from django import forms
from django.contrib.auth import get_user_model
from django.core.validators import URLValidator
from django.db.models import Max, Q

from boards.models import Action, Reply, Report
from boards.moderation.decisions import ACTIONS_ON, open_reports, reports_within
from boards.moderation.subjects import Subject
from wording import count

CHOICES = {
    Action.DISMISS: "Dismiss the reports",
    Action.WARN: "Add a public warning, with the reason as its text",
    Action.HIDE: "Hide it from everyone but its uploaders and the maintainers",
    Action.SUSPEND: "Suspend the {owner.kind} {owner}: hide all jobs that it owns or uploads, later ones too",
    Action.REASSIGN: "Give it to another account or team",
    Action.READ: "Mark it as read by a maintainer",
    Action.VOID: "Void it, so that it scores 0",
}
OF_A_REVISION = (Action.READ, Action.VOID, Action.DISMISS)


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


class VerifyForm(ReasonForm):
    website = forms.URLField(
        max_length=500,
        assume_scheme="https",
        validators=[URLValidator(["http", "https"])],
        help_text="The site of those who run the team. Check that they do, such as by a link from there to its page.",
    )
    field_order = ["website"]


class DecisionForm(ReasonForm):
    action = forms.ChoiceField(widget=forms.RadioSelect)
    new_owner = forms.CharField(required=False, help_text="Its name, if you give it to another.")
    # What the page showed, so that no decision applies to what nobody saw.
    revision = forms.IntegerField(widget=forms.HiddenInput, required=False)
    last_report = forms.IntegerField(widget=forms.HiddenInput, required=False)
    field_order = ["action", "new_owner"]

    def __init__(self, data: Any, subject: Subject) -> None:
        """Validate it under the write lock."""
        current = {
            "revision": subject.job.revisions.aggregate(n=Max("number"))["n"] if subject.job else None,
            "last_report": reports_within(subject).aggregate(n=Max("pk"))["n"] or 0,
        }
        super().__init__(data, initial=current)
        actions = [Action.DISMISS] * open_reports(subject).exists() + ACTIONS_ON[subject.kind]
        # A team's job may be the fault of one member.
        owners = [subject.job.owner, *subject.job.bound.order_by("pk")] if subject.job else []
        self._suspends = {f"{Action.SUSPEND}{f'-{each.pk}' * bool(at)}": each for at, each in enumerate(owners)}
        choices = []
        for action in actions:
            named = self._suspends if action == Action.SUSPEND else {action.value: None}
            choices += [(value, CHOICES[action].format(owner=owner)) for value, owner in named.items()]
        self.fields["action"].choices = choices  # type: ignore[attr-defined]
        self.subject = subject
        if Action.REASSIGN not in actions:
            del self.fields["new_owner"]
        if len(actions) == 1:
            self.fields["action"].initial = actions[0].value

    def clean(self) -> None:
        revision, last_report = self.cleaned_data.pop("revision", None), self.cleaned_data.pop("last_report", None)
        if account := self._suspends.get(self.cleaned_data.get("action", "")):
            self.cleaned_data |= {"action": Action.SUSPEND, "account": account}
        changes = []
        if revision and revision != self.initial["revision"] and self.cleaned_data.get("action") in OF_A_REVISION:
            changes.append(f"the job has gone from revision {revision} to revision {self.initial['revision']}")
        if last_report is not None and (n_new := reports_within(self.subject).filter(pk__gt=last_report).count()):
            changes.append(f"{count(n_new, 'new report')} came in")
        if changes:
            self.data = {**self.data.dict(), **self.initial}  # type: ignore[attr-defined]
            raise forms.ValidationError(
                f"Nothing was recorded: since you opened this page, {' and '.join(changes)}. Look again, then decide."
            )

    def clean_new_owner(self) -> Any:
        if self.cleaned_data.get("action") != Action.REASSIGN:
            return None
        others = get_user_model().objects.exclude(jobs=self.subject.job).filter(Q(is_active=True) | Q(is_team=True))
        if account := others.filter(username__iexact=self.cleaned_data["new_owner"]).first():
            return account
        raise forms.ValidationError("No other account or team has that name.")

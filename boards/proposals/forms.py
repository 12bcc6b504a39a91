import re
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from django import forms
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from boards.access.visibility import datasets_visible_to
from boards.jobfiles.secrets import Secrets
from boards.models import Proposal
from boards.proposals.files import ProposalError
from boards.proposals.reading import kind_of
from catalog.admin.forms import refuse_credentials
from catalog.forms import RuleFields
from catalog.models import Dataset, Release
from catalog.models.datasets import validate_range
from catalog.rules import Rules
from catalog.stale_forms import RefusesStaleEdits
from registries.addresses import HARBOR_HUB
from wording import size

if TYPE_CHECKING:
    from hbench_site.models import User

HUB_PACKAGE = re.compile(r"\w[\w.-]*/\w[\w.-]*@\w[\w.:+-]*", re.ASCII)
RULE_FIELDS = (*Rules._fields, *RuleFields.base_fields)


class ProposalForm(RefusesStaleEdits, RuleFields, forms.ModelForm[Proposal]):
    attachment = forms.FileField(
        label="File",
        required=False,
        max_length=255,
        help_text="A zip of task folders, a parquet file or a dataset.toml.",
    )

    class Meta:
        model = Proposal
        fields = ["owner", "ref", "source", "title", "description", "licence", "follows", *Rules._fields, "note"]
        labels = {
            "source": "Or an address",
            "trajectories_required": "Every pass needs a trajectory",
            "note": "Note to the maintainers",
        }
        help_texts = {
            "owner": "It will curate the dataset. Every member of a team sees and edits the proposal.",
            "ref": "As jobs name it, such as my-benchmark@1.0.",
            "source": "A JSON registry's URL, oci://host/namespace, or a Harbor Hub package as org/name@ref. "
            "The site contacts it only when a maintainer says so.",
            "title": "Its name on pages, such as My Benchmark 1.0.",
            "description": "What it measures, for its page.",
            "licence": "Of its tasks, such as Apache-2.0.",
            "follows": "Its previous version, if that is in the catalog.",
            "min_attempts": "An entry with fewer at any task is unranked.",
            "max_timeout_multiplier": "Multipliers from 1 up to this leave an entry ranked.",
            "note": "Who made it, and where others can get its tasks. It is not published.",
        }
        widgets = {"description": forms.Textarea({"rows": 4}), "note": forms.Textarea({"rows": 3})}

    def __init__(self, user: "User", data: Any, files: Any, **kwargs: Any) -> None:
        super().__init__(data, files, label_suffix="", **kwargs)
        self.user, proposal, fields = user, self.instance, dict[str, Any](self.fields)
        bounds = self.initial.get("reward_range", proposal.reward_range)
        self.initial["lowest_reward"], self.initial["highest_reward"] = bounds or (0, 1)
        self.initial["is_unbounded"] = bounds is None
        fields["ref"].required = False
        followed = Dataset.objects.filter(pk=proposal.follows_id or 0)
        fields["follows"].queryset, fields["follows"].empty_label = datasets_visible_to(user) | followed, "Nothing"
        if proposal.pk or not user.teams:
            del self.fields["owner"]
        else:
            fields["owner"].queryset = fields["owner"].queryset.filter(pk__in=user.owner_ids).order_by("is_team", "pk")
            fields["owner"].empty_label, fields["owner"].required = None, False
        if proposal.file:
            fields["attachment"].help_text += f" Leave it empty to keep {proposal.filename}."

    def adds_a_row(self) -> bool:
        return not self.instance.pk

    @property
    def rule_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in RULE_FIELDS]

    def clean_owner(self) -> "User":
        return self.cleaned_data["owner"] or self.user

    def clean_attachment(self) -> "UploadedFile | None":
        file: UploadedFile | None = self.cleaned_data["attachment"]
        if not file:
            return None
        if (file.size or 0) > (most := settings.JOB_LIMITS.packed_bytes):
            raise forms.ValidationError(f"A file may have {size(most)}. Publish the tasks, and give their address.")
        try:
            kind_of(file)
        except ProposalError as error:
            raise forms.ValidationError(str(error)) from error
        return file

    def clean_source(self) -> str:
        """The import form also takes a path on the server, which is no visitor's to suggest."""
        source: str = self.cleaned_data["source"]
        if not source or HUB_PACKAGE.fullmatch(source):
            return source
        try:
            is_address = re.fullmatch(r"(https?|oci)://[^\s/]\S*", source) and urlsplit(source).hostname
        except ValueError:
            is_address = None
        if not (is_address and source.isprintable()):
            raise forms.ValidationError("Give an address that starts with https:// or oci://, or org/name@ref.")
        refuse_credentials(source)
        return source

    def clean_title(self) -> str:
        title = " ".join(self.cleaned_data["title"].split())
        if title and datasets_visible_to(self.user).filter(title__iexact=title).exists():
            raise forms.ValidationError("A known dataset has this title. Add the version to it, or choose another.")
        return title

    def clean_description(self) -> str:
        return Secrets().hide(self.cleaned_data["description"])

    def clean_note(self) -> str:
        return Secrets().hide(self.cleaned_data["note"])

    def clean(self) -> None:
        given = self.cleaned_data
        if HUB_PACKAGE.fullmatch(package := given.get("source", "")):
            given["ref"], given["source"] = package, HARBOR_HUB
        if "ref" in given and (fault := _fault_of(given["ref"])):
            self.add_error("ref", fault)
        if "source" in given and "attachment" in given:
            if given["source"] and given["attachment"]:
                self.add_error("source", "Give either a file or an address. Empty this to use the file.")
            elif not (given["source"] or given["attachment"] or self.instance.file):
                self.add_error("attachment", "Attach the tasks, or give their address.")
        lowest, highest = given.get("lowest_reward"), given.get("highest_reward")
        bounds = [0.0 if lowest is None else lowest, 1.0 if highest is None else highest]
        try:
            if not given["is_unbounded"]:
                validate_range(bounds)
        except forms.ValidationError as error:
            self.add_error("highest_reward", error)
        self.instance.reward_range = None if given["is_unbounded"] else bounds


def _fault_of(ref: str) -> str:
    if not (re.fullmatch(r"[^\s@]{1,255}@\S{1,255}", ref) and ref.isprintable()):
        return "Give a name and a version, without spaces, such as my-benchmark@1.0."
    name, _, version = ref.partition("@")
    if Release.objects.filter(name=name, version=version).exists():
        return "The catalog has this release already. If the tasks differ, give them another version."
    return ""


class AnswerForm(forms.Form):
    """A maintainer's. The button that was pressed gives `step`."""

    READ = "read"
    STEPS = (READ, Proposal.State.ADDED, Proposal.State.RETURNED, Proposal.State.DECLINED)

    version = forms.CharField(widget=forms.HiddenInput, required=False)
    previewed = forms.CharField(required=False)
    step = forms.CharField(required=False)
    slug = forms.CharField(required=False, label_suffix="", help_text="Its name in addresses. It cannot be changed.")
    answer = forms.CharField(
        label="Your answer to its author",
        label_suffix="",
        required=False,
        max_length=2000,
        widget=forms.Textarea({"rows": 3}),
    )

    def clean(self) -> None:
        step = self.cleaned_data.get("step")
        if step not in self.STEPS:
            raise forms.ValidationError("Nothing was recorded. Press one of the buttons below your answer.")
        if step in (Proposal.State.RETURNED, Proposal.State.DECLINED) and self.cleaned_data.get("answer") == "":
            self.add_error("answer", "Give its author a reason.")

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from django import forms
from django.core import signing

from catalog.edits import Difference
from catalog.files import CatalogError
from catalog.metadata import MOST_BYTES
from catalog.metadata_sheet import read_sheet
from catalog.models import Dataset

if TYPE_CHECKING:
    from hbench_site.models import User

# Django takes 2.5 MiB of fields.
MOST_PACKED = 2_000_000


class SheetForm(forms.Form):
    """Its changes go to the preview and come back packed, so that the site keeps no file."""

    file = forms.FileField(label="Edited file", widget=forms.FileInput({"accept": ".csv,.tsv,.txt"}))

    def __init__(self, dataset: Dataset, *args: Any) -> None:
        super().__init__(*args)
        self.dataset = dataset

    def clean_file(self) -> None:
        try:
            self.sheet = read_sheet(self.dataset, self.cleaned_data["file"].read(MOST_BYTES + 1))
        except CatalogError as error:
            raise forms.ValidationError(str(error)) from error
        if not self.sheet.changes:
            raise forms.ValidationError("The file changes nothing.")
        self.packed = signing.dumps(self.sheet.changes, salt=_salt(self.dataset), compress=True)
        if len(self.packed) > MOST_PACKED:
            raise forms.ValidationError("The file changes too much at once. Send fewer rows or columns at a time.")


def unpacked(dataset: Dataset, packed: str) -> list[Difference]:
    try:
        return [Difference(*each) for each in signing.loads(packed, salt=_salt(dataset))]
    except signing.BadSignature as error:
        raise CatalogError("Nothing was saved, since the preview is no longer valid. Choose the file again.") from error


def _salt(dataset: Dataset) -> str:
    return f"metadata of {dataset.slug}"


class HandOverForm(forms.Form):
    team = forms.TypedChoiceField(widget=forms.RadioSelect)

    def __init__(self, data: Any, teams: "Sequence[User]") -> None:
        super().__init__(data)
        by_name = {team.username: team for team in teams}
        field: Any = self.fields["team"]
        field.choices, field.coerce = [(name, name) for name in by_name], by_name.get

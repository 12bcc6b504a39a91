import re

from django import forms

from catalog.files import CatalogError
from catalog.importing import check_target, default_source
from catalog.models import Dataset, Release
from catalog.stale_forms import RefusesStaleEdits
from registries.published import RegistryError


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

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest

from catalog.stale_forms import RefusesStaleEdits, locked_if_posted
from hbench_site.models import Page


class PageForm(RefusesStaleEdits, forms.ModelForm[Page]):
    text = forms.CharField(
        required=False,
        max_length=50_000,
        widget=forms.Textarea({"rows": 30, "cols": 120}),
        help_text="Markdown, without HTML. Links start with https://, mailto: or /. "
        "Save it empty to go back to the shipped text, which follows upgrades.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["text"] = self.instance.text or self.instance.shipped_text

    def clean_text(self) -> str:
        text: str = self.cleaned_data["text"].replace("\r\n", "\n")
        # Saving without a change must not cut the page off from later versions.
        return "" if text == self.instance.shipped_text else text


class PageAdmin(admin.ModelAdmin[Page]):
    form = PageForm
    fields = ["text"]
    list_display = ["__str__", "wording"]

    def wording(self, page: Page) -> str:
        return "Edited" if page.text else "As shipped"

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        with locked_if_posted(request):
            return super().changeform_view(request, *args, **kwargs)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Page | None = None) -> bool:
        return False

    def view_on_site(self, page: Page) -> str:
        return page.get_absolute_url()

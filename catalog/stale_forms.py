"""Keeps a form from an old page from overwriting what was saved since."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.utils.text import Truncator

from catalog.changes import exclusive_write
from wording import few


def locked_if_posted(request: HttpRequest) -> AbstractContextManager[object]:
    return exclusive_write() if request.method == "POST" else nullcontext()


class RefusesStaleEdits(forms.BaseForm):
    """Each field is sent with the value that the page showed. Validate and save it inside `locked_if_posted`.

    A stale form is refused once. It comes back with both sides' changes, and can then be saved.
    """

    # A row of a list is saved only if it was edited, so it need not hold up the other rows.
    is_row = False
    changed_meanwhile: tuple[str, ...] = ()

    def __getitem__(self, name: str) -> forms.BoundField:
        bound = super().__getitem__(name)
        bound.field.show_hidden_initial = not bound.is_hidden
        # After Back, a browser would put old values into a page that it has loaded anew.
        bound.field.widget.attrs["autocomplete"] = "off"
        return bound

    def adds_a_row(self) -> bool:
        """Then nothing is stored, and what the page showed may have come from its address."""
        return False

    def title_of(self, field: forms.BoundField) -> str:
        return str(field.label)

    def full_clean(self) -> None:
        conflicts = self._merge() if self.is_bound and not self.adds_a_row() else []
        super().full_clean()
        for field in conflicts:
            self.add_error(field.name, f"It was changed to {_quoted(_stored(field))}. Save again to replace that.")
        if conflicts or (self.changed_meanwhile and not self.is_row):
            self.add_error(
                None,
                f"Changed since you opened this page: {few(self.changed_meanwhile, 10)}. "
                "The form now has those changes as well as yours. Look them over, and save again.",
            )

    def _merge(self) -> list[forms.BoundField]:
        """Takes the stored value of each field that was left alone. Returns those that both sides changed."""
        fields = [field for field in self.visible_fields() if not field.field.disabled]
        tells_shown = any(field.html_initial_name in self.data for field in fields)
        data, conflicts = self.data.copy(), []  # type: ignore[attr-defined]
        for field in fields:
            stored = _stored(field)
            shown = field.field.hidden_widget().value_from_datadict(self.data, self.files, field.html_initial_name)
            if tells_shown and not _same(field, shown, stored):
                if _same(field, field.data, shown):
                    _put(data, field.html_name, stored)
                elif _same(field, field.data, stored):
                    continue
                else:
                    conflicts.append(field)
                self.changed_meanwhile += (self.title_of(field),)
        for field in fields:
            _put(data, field.html_initial_name, _stored(field))
        self.data = data
        return conflicts


def _stored(field: forms.BoundField) -> Any:
    return field.field.prepare_value(field.initial)


def _same(field: forms.BoundField, one: Any, other: Any) -> bool:
    def plain(value: Any) -> Any:
        try:
            value = field.field.to_python(value.replace("\r\n", "\n") if isinstance(value, str) else value)
        except ValidationError:
            return value
        return sorted(value, key=str) if isinstance(value, list) else value

    return bool(plain(one) == plain(other))


def _put(data: Any, name: str, value: Any) -> None:
    data.setlist(name, [str(each) for each in (value if isinstance(value, list) else [value]) if each is not None])


def _quoted(value: Any) -> str:
    text = ", ".join(value) if isinstance(value, list) else "" if value is None else str(value)
    return f"“{Truncator(text).chars(300)}”" if text else "empty"

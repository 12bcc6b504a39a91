from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from boards.leaderboard.featured import feature
from boards.models import Board
from catalog.stale_forms import RefusesStaleEdits, locked_if_posted


class BoardForm(RefusesStaleEdits, forms.ModelForm[Board]):
    pass


@admin.register(Board)
class BoardAdmin(admin.ModelAdmin[Board]):
    """Boards follow from the catalog and the uploads. Only their place on the home page is a choice."""

    form = BoardForm
    list_display = ["__str__", "n_tasks", "n_entries", "featured_order"]
    list_editable = ["featured_order"]
    list_filter = ["dataset", "kind"]
    search_fields = ["label", "slug"]
    readonly_fields = ["label", "task_set", "n_tasks"]
    fields = [*readonly_fields, "featured_order"]
    actions = ["feature", "unfeature"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Board]:
        return Board.objects.public().filter(dataset__isnull=False).in_listing_order()

    def get_changelist_form(self, request: HttpRequest, **kwargs: Any) -> Any:
        class RowForm(BoardForm):
            def __init__(self, *args: Any, **kwargs: Any) -> None:
                super().__init__(*args, **kwargs)
                self.fields["featured_order"].widget.attrs["aria-label"] = f"Featured order of {self.instance}"

            is_row = True

            def clean(self) -> None:
                if self.changed_meanwhile and not self.has_changed():
                    messages.warning(request, f"{self.instance} was changed since you opened the list, and stays so.")

        return super().get_changelist_form(request, form=RowForm, **kwargs)

    def changelist_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        with locked_if_posted(request):
            return super().changelist_view(request, *args, **kwargs)

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        with locked_if_posted(request):
            return super().changeform_view(request, *args, **kwargs)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Board | None = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Board, form: Any, change: bool) -> None:
        # An upload may have changed the board's counts meanwhile.
        obj.save(update_fields=["featured_order"])

    @admin.action(description="Feature on the home page")
    def feature(self, request: HttpRequest, boards: QuerySet[Board]) -> None:
        for board in boards:
            feature(board)
            self.log_change(request, board, "Featured.")
            self.message_user(request, f"{board} is featured.")

    @admin.action(description="Take off the home page")
    def unfeature(self, request: HttpRequest, boards: QuerySet[Board]) -> None:
        for board in boards:
            Board.objects.filter(pk=board.pk).update(featured_order=None)
            self.log_change(request, board, "No longer featured.")
            self.message_user(request, f"{board} is no longer featured.")

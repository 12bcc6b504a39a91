"""The admin of datasets and their parts. Every change goes through `changing_catalog`."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html_join
from django.views.decorators.http import require_safe
from simple_history.admin import SimpleHistoryAdmin

from catalog.admin.forms import ReleaseForm
from catalog.admin.runs import start_run
from catalog.changes import Change, changing_catalog
from catalog.edits import recording
from catalog.forms import DatasetForm
from catalog.listing import for_listing
from catalog.models import Dataset, Edit, Release, Task, TaskHash
from wording import count, few


@contextmanager
def _changing_if_posted(request: HttpRequest) -> Iterator[None]:
    with changing_catalog() if request.method == "POST" else nullcontext(Change()) as change:
        yield
    if change != Change():
        (messages.warning if change.n_unranked else messages.info)(request, change.describe())


class CatalogAdmin(SimpleHistoryAdmin):  # type: ignore[misc]
    actions: Any = None

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        with _changing_if_posted(request):
            return super().changeform_view(request, *args, **kwargs)

    def history_form_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        """Saving an old version would bring back its rules too, past the public log."""
        return require_safe(super().history_form_view)(request, *args, **kwargs)

    def delete_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        with _changing_if_posted(request):
            return super().delete_view(request, *args, **kwargs)

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect("admin:catalog_catalogrun_add")

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        # Django's default confirmation page would list every task and digest.
        return [part for row in objs for part in (str(row), self.what_goes(row))], {}, set(), []

    def what_goes(self, row: Any) -> list[str]:
        raise NotImplementedError


@admin.register(Dataset)
class DatasetAdmin(CatalogAdmin):
    form = DatasetForm
    fields = ["slug", "links", "title", "licence", "curator", "follows", "other_repositories", "quick_fixed"]
    readonly_fields = ["slug", "links"]
    list_display = ["title", "slug", "n_tasks", "digests", "review"]
    search_fields = ["title", "slug"]
    actions = ["sync"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return for_listing(Dataset.objects.order_by("title"))

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        return {"sync": self.get_action("sync")}

    def save_model(self, request: Any, obj: Dataset, form: Any, change: bool) -> None:
        with recording(Edit(dataset=obj, role=Edit.Role.MAINTAINER, by=request.user)):
            super().save_model(request, obj, form, change)

    def what_goes(self, dataset: Dataset) -> list[str]:
        reviews, subsets = dataset.assessments.count(), [str(each) for each in dataset.subsets.all()]
        lost = f"{count(reviews, 'version')} of its checklist review, with every answer. No import brings them back"
        return [
            *([lost] if reviews else []),
            *(["Its known issues"] if dataset.known_issues else []),
            *([f"Its history of {count(n, 'edit')}"] if (n := dataset.edits.count()) else []),
            f"{count(dataset.tasks.count(), 'task')}, with their metadata and digests",
            *(f"The release {release}" for release in dataset.releases.all()),
            *([f"{count(len(subsets), 'subset')}: {few(subsets, 20)}"] if subsets else []),
            *(f"The place of {board} on the home page" for board in dataset.boards.exclude(featured_order=None)),
            "No job is deleted. Its entries become unreviewed",
        ]

    @admin.action(description="Sync with their sources")
    def sync(self, request: HttpRequest, datasets: QuerySet[Dataset]) -> HttpResponse:
        slugs = [dataset.slug for dataset in datasets]
        return start_run(request, "sync", f"Sync of {few(slugs)}", {"slugs": slugs})

    @admin.display(description="tasks", ordering="n_tasks")
    def n_tasks(self, dataset: Any) -> int:
        return int(dataset.n_tasks)

    def digests(self, dataset: Any) -> str:
        missing = sum(release.n_missing for release in dataset.releases.all())
        return f"{missing:,} missing: sync it" if missing else "complete"

    def review(self, dataset: Dataset) -> str:
        return dataset.assessment.get_status_display() if dataset.assessment else "none"

    @admin.display(description="Go to")
    def links(self, dataset: Dataset) -> str:
        lists = {"Releases": "catalog_release", "Tasks": "catalog_task", "Boards": "boards_board"}
        links = {
            "Description, subsets, metadata and rules": reverse("curate", args=[dataset.slug]),
            "Checklist review": reverse("checklist-edit", args=[dataset.slug]),
            **{
                text: f"{reverse(f'admin:{name}_changelist')}?dataset__id__exact={dataset.pk}"
                for text, name in lists.items()
            },
            "Add a release": f"{reverse('admin:catalog_catalogrun_add')}?into={dataset.slug}",
        }
        return format_html_join(" · ", '<a href="{1}">{0}</a>', links.items())


@admin.register(Release)
class ReleaseAdmin(CatalogAdmin):
    form = ReleaseForm
    readonly_fields = ["dataset", "name", "version", "git_url", "git_commit_id", "confirmed_at"]
    fields = [*readonly_fields, "registry", "provenance"]
    list_display = ["__str__", "dataset", "registry", "digests", "confirmed_at"]
    list_filter = ["dataset"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return Release.objects.with_gaps().select_related("dataset")

    def has_delete_permission(self, request: HttpRequest, obj: Release | None = None) -> bool:
        return bool(super().has_delete_permission(request, obj)) and (not obj or obj.dataset.releases.count() > 1)

    def what_goes(self, release: Release) -> list[str]:
        return [
            f"The digests of {count(release.hashes.count(), 'task')}",
            "No job is deleted. Entries that match no other release become unreviewed",
        ]

    def digests(self, release: Any) -> str:
        return f"{release.n_tasks - release.n_missing:,} of {release.n_tasks:,}"


class HashesInline(admin.TabularInline[TaskHash, Task]):
    model = TaskHash
    readonly_fields = ["release", "digest", "checksum", "hbench_checksum", "earlier_checksums"]
    verbose_name_plural = "hashes"
    can_delete = False
    max_num = 0


@admin.register(Task)
class TaskAdmin(admin.ModelAdmin[Task]):
    """For finding a task by its digest. Tasks come and go with their release, and metadata is curated on the site."""

    fields = ["dataset", "name", "metadata"]
    list_display = ["name", "dataset", "metadata"]
    list_filter = ["dataset"]
    search_fields = ["name", "hashes__digest"]
    inlines = [HashesInline]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Task | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Task | None = None) -> bool:
        return False

"""The admin's pages for importing, watching an import or sync, and deciding on moved releases."""

from functools import partial
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import URLPattern, path

from catalog.acceptance import Acceptance
from catalog.admin.forms import ImportForm
from catalog.changes import exclusive_write
from catalog.files import CatalogError
from catalog.identity import short_reference
from catalog.importing import split_reference
from catalog.models import CatalogRun, Drift
from catalog.queues import enqueue
from catalog.syncing import accept_drift, forecast, releases_to_fill
from catalog.tasks import perform_run
from wording import few


def start_run(
    request: HttpRequest, action: str, title: str, arguments: dict[str, Any], file: "File[Any] | None" = None
) -> HttpResponse:
    run = CatalogRun(action=action, title=title, arguments=arguments, started_by_id=request.user.pk)
    if file:
        default_storage.save(run.file_name, file)
        run.arguments["filename"] = file.name
    run.save()
    enqueue(perform_run, str(run.pk))
    return redirect(run)


class PageAdmin(admin.ModelAdmin[Any]):
    """An admin that shows each row on a custom page instead of a change form."""

    actions = None

    def row(self, request: HttpRequest, object_id: str) -> Any:
        if not self.has_change_permission(request):
            raise PermissionDenied
        if row := self.get_object(request, object_id):
            return row
        raise Http404

    def page(self, request: HttpRequest, template: str, **context: Any) -> HttpResponse:
        return render(request, f"admin/catalog/{template}", self.admin_site.each_context(request) | context)


@admin.register(CatalogRun)
class CatalogRunAdmin(PageAdmin):
    list_display = ["title", "state", "started_by", "created_at"]

    def get_urls(self) -> list[URLPattern]:
        fill = path("fill-gaps/", self.admin_site.admin_view(self.fill_gaps), name="catalog_fill_gaps")
        return [fill, *super().get_urls()]

    def fill_gaps(self, request: HttpRequest) -> HttpResponse:
        """Handles "Sync now". A second click redirects to the sync that is already running."""
        if not self.has_add_permission(request):
            raise PermissionDenied
        with exclusive_write():
            run, releases = CatalogRun.objects.filling_gaps().first(), releases_to_fill()
            if not run and releases and request.method == "POST":
                title, arguments = f"Sync of {few(map(str, releases))}", {"slugs": [], "only_gaps": True}
                run = CatalogRun(action="sync", title=title, arguments=arguments, started_by_id=request.user.pk)
                run.save()
                transaction.on_commit(partial(enqueue, perform_run, str(run.pk)))
        if not run:
            messages.info(request, "No sync was started." if releases else "No release is waiting for digests.")
        return redirect(run or "admin:catalog_catalogrun_changelist")

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = (
            ImportForm(request.POST, request.FILES)
            if request.method == "POST"
            else ImportForm(initial=request.GET.dict())
        )
        if form.is_valid():
            file = form.cleaned_data.pop("file")
            title = f"Import of {short_reference(*split_reference(form.cleaned_data['ref']))}"
            return start_run(request, "add", title, form.cleaned_data, file)
        return self.page(request, "import.html", title="Import a dataset", form=form)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        run = self.row(request, object_id)
        response = self.page(request, "run.html", title=run.title, run=run, drifts=Drift.objects.defer("document"))
        if not run.is_finished:
            response["Refresh"] = "1"
        return response


@admin.register(Drift)
class DriftAdmin(PageAdmin):
    list_display = ["release", "found_at"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.has_change_permission(request):
            raise PermissionDenied
        if not (drift := self.get_object(request, object_id)):
            messages.info(request, "That release has been decided on already, or matches its source again.")
            return redirect("admin:catalog_drift_changelist")
        if request.method == "POST":
            try:
                seen = request.POST.get("seen", "")
                outcome = accept_drift(drift, seen) if "accept" in request.POST else self.keep(drift)
            except CatalogError as error:
                messages.error(request, f"Nothing was changed. {error}")
            else:
                self.log_change(request, drift.release, outcome)
                messages.success(request, outcome)
                return redirect("admin:catalog_drift_changelist")
        title, acceptance = f"The source of {drift} has moved", Acceptance(drift)
        obstacle, outcome = acceptance.obstacle, ""
        if not obstacle:
            try:
                outcome = forecast(drift)
            except CatalogError as error:
                obstacle = str(error)
        context = {"drift": drift, "acceptance": acceptance, "obstacle": obstacle, "forecast": outcome}
        return self.page(request, "drift.html", title=title, **context)

    def keep(self, drift: Drift) -> str:
        drift.delete()
        return f"{drift.release} keeps its catalogued tasks."

from itertools import chain, starmap

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from boards.access.lookups import find_dataset
from boards.access.rate_limits import check_rate_limit
from boards.access.visibility import acts_for, is_maintainer
from boards.api.exports import csv_line, download
from boards.curating.access import may_curate, may_read
from boards.curating.editing import hide_values
from boards.curating.history import shown
from boards.views.guards import maintainers_only
from boards.views.paging import page_of


@require_safe
def history(request: HttpRequest, slug: str) -> HttpResponse:
    dataset, user = find_dataset(request, slug), request.user
    page = page_of(request, dataset.edits.defer("changes").select_related("by", "curator"))
    rows = [
        {
            "edit": edit,
            "changes": list(shown(edit.first_changes)) if may_read(user, edit) else [],
            # Which member acted is the team's own affair.
            "names_member": edit.by != edit.curator and (is_maintainer(user) or acts_for(user, edit.curator_id)),
        }
        for edit in page
    ]
    context = {"dataset": dataset, "page": page, "rows": rows, "may_curate": may_curate(user, dataset)}
    return render(request, "curating/history.html", context)


@require_safe
def changes(request: HttpRequest, slug: str, edit_id: int) -> HttpResponseBase:
    edit = get_object_or_404(find_dataset(request, slug).edits, pk=edit_id)
    if not may_read(request.user, edit):
        raise Http404
    check_rate_limit(request, "downloads")
    rows = chain([("what", "before", "after")], shown(edit.changes, is_whole=True))
    return download(chain("\ufeff", starmap(csv_line, rows)), f"{slug}-edit-{edit.pk}", "csv")


@require_POST
@maintainers_only
def hide(request: HttpRequest, slug: str, edit_id: int) -> HttpResponse:
    """For a key or private data, which would stay in the history after it was taken off the page."""
    edits = find_dataset(request, slug).edits
    hide_values(get_object_or_404(edits, pk=edit_id), "hide" in request.POST)
    response = redirect("dataset-history", slug)
    response["Location"] += f"?page={edits.filter(pk__gt=edit_id).count() // settings.PAGE_SIZE + 1}#edit-{edit_id}"
    return response

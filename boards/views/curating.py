"""The pages on which a dataset's curator, or a maintainer, edits it."""

from collections import Counter
from collections.abc import Callable
from functools import partial, wraps
from itertools import chain, starmap
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from boards.access.lookups import signed_in
from boards.access.rate_limits import check_rate_limit
from boards.api.exports import csv_line, download
from boards.curating.access import find_curated, teams_to_hand_to
from boards.curating.editing import Effects, log_rules, make_edit
from boards.curating.forms import HandOverForm, SheetForm, unpacked
from boards.curating.history import shown
from boards.jobfiles.secrets import Secrets
from boards.moderation.forms import ReasonForm
from boards.views.guards import posted, require_get_or_post
from catalog.changes import exclusive_write
from catalog.edits import DESCRIPTION_FIELDS, Difference
from catalog.files import CatalogError
from catalog.forms import DescriptionForm, RulesForm, SubsetForm, TaskForm
from catalog.metadata import save_changes
from catalog.metadata_sheet import rows_of
from catalog.models import Dataset, Subset
from catalog.stale_forms import locked_if_posted

View = Callable[..., HttpResponse]


def curators_only(view: View) -> View:
    @require_get_or_post
    @login_required
    @wraps(view)
    def guarded(request: HttpRequest, slug: str) -> HttpResponse:
        dataset = find_curated(request, slug)
        if request.method == "POST":
            # Previews too, since they hold the write lock as long as the edit would.
            check_rate_limit(request, "edits")
        return view(request, dataset)

    return guarded


def under_lock(view: View) -> View:
    """The dataset is read again, since it may have been edited, hidden or handed over during the wait."""

    @wraps(view)
    def locked(request: HttpRequest, dataset: Dataset) -> HttpResponse:
        with locked_if_posted(request):
            return view(request, find_curated(request, dataset.slug) if request.method == "POST" else dataset)

    return locked


@curators_only
@under_lock
def description(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    form = DescriptionForm(posted(request), instance=dataset)
    if form.is_valid():
        for field in DESCRIPTION_FIELDS:
            setattr(dataset, field, Secrets().hide(getattr(dataset, field)))
        return _saved(request, make_edit(dataset, signed_in(request), form.save), dataset)
    return _page(request, dataset, "description", form=form)


@curators_only
@under_lock
def rules(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    form = RulesForm(posted(request), instance=dataset)
    asked = ReasonForm(request.POST if "reason" in request.POST else None)
    if not form.is_valid():
        return _page(request, dataset, "rules", form=form, reason=request.POST.get("reason"))
    reason = Secrets().hide(asked.cleaned_data["reason"]) if asked.is_valid() else ""
    effects, preview = _try(request, dataset, form.save, reason, may_save=bool(reason))
    if preview:
        return _page(request, dataset, "rules", form=form, preview=preview, reason_form=asked)
    return _saved(request, effects, log_rules(effects) if effects.edit.changes else dataset)


@require_safe
@curators_only
def subsets(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    boards = {board.task_set: board for board in dataset.boards.filter(is_predefined=True)}
    rows = [(each, boards.get(each.name)) for each in dataset.subsets.all()]
    return _page(request, dataset, "subsets", rows=rows)


@curators_only
@under_lock
def subset(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    name = request.GET.get("name")
    if not (row := dataset.subsets.filter(name=name).first() if name else Subset(dataset=dataset)):
        return _no_such_subset(request, dataset)
    form, preview = SubsetForm(posted(request), instance=row), None
    if form.is_valid():
        effects, preview = _try(request, dataset, form.save)
        if not preview:
            return _saved(request, effects, "curate-subsets", dataset.slug)
    return _page(request, dataset, "subset", form=form, preview=preview, name=name)


@curators_only
@under_lock
def remove_subset(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    name = request.GET.get("name", "")
    if not (row := dataset.subsets.filter(name=name).first()):
        return _no_such_subset(request, dataset)
    if request.method != "POST":
        return redirect("curate-subsets", dataset.slug)
    effects, preview = _try(request, dataset, row.delete)
    if preview:
        return _page(request, dataset, "remove_subset", preview=preview, name=name)
    return _saved(request, effects, "curate-subsets", dataset.slug)


def _no_such_subset(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    messages.warning(request, "There is no subset of that name. The history says whether it was renamed or removed.")
    return redirect("curate-subsets", dataset.slug)


@curators_only
def metadata(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    if packed := request.POST.get("changes"):
        try:
            changes = unpacked(dataset, packed)
            with exclusive_write():
                dataset = find_curated(request, dataset.slug)
                effects = make_edit(dataset, signed_in(request), partial(save_changes, dataset, changes))
        except CatalogError as error:
            messages.error(request, str(error))
            return _page(request, dataset, "metadata", form=SheetForm(dataset))
        return _saved(request, effects, "dataset-history", dataset.slug)
    form = SheetForm(dataset, posted(request), request.FILES or None)
    if form.is_valid():
        return _page(request, dataset, "metadata_preview", form=form, **_by_key(form.sheet.changes))
    return _page(request, dataset, "metadata", form=form)


def _by_key(changes: list[Difference]) -> dict[str, Any]:
    """A few examples of every key, since a spreadsheet that rewrites values does so by the column."""
    kinds = Counter((each.key, each.before is None, each.after is None) for each in changes)
    seen, examples = Counter[str](), []
    for each in changes:
        seen[each.key] += 1
        examples += [each] * (seen[each.key] <= max(3, 30 // len(kinds)))
    keys = [(key, kinds[key, True, False], kinds[key, False, False], kinds[key, False, True]) for key in sorted(seen)]
    return {"keys": keys, "examples": list(shown(examples)), "n_tasks": len({each.name for each in changes})}


@require_safe
@login_required
def metadata_file(request: HttpRequest, slug: str) -> HttpResponseBase:
    rows = rows_of(find_curated(request, slug))
    check_rate_limit(request, "downloads")
    # Without the byte order mark, Excel reads it in the computer's own code page.
    return download(chain("\ufeff", starmap(csv_line, rows)), f"{slug}-metadata", "csv")


@curators_only
@under_lock
def task(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    name = request.GET.get("name", "")
    if not (row := dataset.tasks.filter(name=name).first()):
        messages.warning(request, "The dataset has no task of that name.")
        return redirect("curate-metadata", dataset.slug)
    form = TaskForm(posted(request), instance=row)
    if form.is_valid():
        return _saved(request, make_edit(dataset, signed_in(request), form.save), "curate-metadata", dataset.slug)
    return _page(request, dataset, "task", form=form, name=name)


@curators_only
@under_lock
def hand_over(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    user = signed_in(request)
    if dataset.curator != user:
        raise PermissionDenied("Only an account that curates a dataset itself can hand it to a team.")
    teams = teams_to_hand_to(user, dataset)
    form = HandOverForm(posted(request), teams)

    def save() -> None:
        dataset.curator = form.cleaned_data["team"]
        dataset.save()

    if form.is_valid():
        return _saved(request, make_edit(dataset, user, save), dataset)
    return _page(request, dataset, "hand_over", form=form, teams=teams)


def _try(
    request: HttpRequest, dataset: Dataset, save: Callable[[], object], reason: str = "", may_save: bool = True
) -> tuple[Effects, dict[str, Any] | None]:
    """Keeps the edit only if it does just what the page had shown. Otherwise it returns a preview too."""
    user, seen = signed_in(request), request.POST.get("seen")
    with transaction.atomic():
        effects = make_edit(dataset, user, save, reason)
        is_refused = bool(effects.featured) and not user.is_maintainer
        is_kept = may_save and seen == effects.fingerprint and not is_refused
        transaction.set_rollback(not is_kept)
    if is_kept or not effects.edit.changes:
        return effects, None
    return effects, {
        "effects": effects,
        "changes": list(shown(effects.edit.changes)),
        "is_refused": is_refused,
        "is_outdated": bool(seen) and seen != effects.fingerprint,
    }


def _saved(request: HttpRequest, effects: Effects, *to: Any) -> HttpResponse:
    if effects.edit.changes:
        messages.success(request, f"The change is saved. {effects.summary()}".strip())
    else:
        messages.info(request, "Nothing was changed.")
    return redirect(*to)


def _page(request: HttpRequest, dataset: Dataset, template: str, **context: Any) -> HttpResponse:
    return render(request, f"curating/{template}.html", {"dataset": dataset, **context})

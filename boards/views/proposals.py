"""A proposal's pages, which its owner and the maintainers share, and a maintainer's answer."""

from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.files.storage import default_storage
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from boards.access.lookups import signed_in, while_stored
from boards.access.rate_limits import check_rate_limit
from boards.access.visibility import acts_for, datasets_visible_to
from boards.models import Proposal
from boards.moderation import proposals
from boards.proposals.adding import free_slug
from boards.proposals.baselines import baselines_of
from boards.proposals.cautions import cautions_of
from boards.proposals.contents import Contents, contents_of
from boards.proposals.files import ProposalError
from boards.proposals.forms import AnswerForm
from boards.proposals.moves import moves_to, takes_others
from boards.views.guards import maintainers_only
from boards.views.paging import page_of
from catalog.changes import current_catalog
from catalog.versions import changes_between

MOST_SPLITS = 30


def find_proposal(request: HttpRequest, proposal_id: int) -> Proposal:
    visible = Proposal.objects.visible_to(signed_in(request))
    return get_object_or_404(visible.select_related("owner", "author", "reading", "follows", "dataset"), pk=proposal_id)


@require_safe
@login_required
def proposal(request: HttpRequest, proposal_id: int) -> HttpResponse:
    return _page(request, find_proposal(request, proposal_id))


def _page(request: HttpRequest, found: Proposal, refused: AnswerForm | None = None) -> HttpResponse:
    typed = refused.cleaned_data.get("slug") if refused else ""
    user, slug, contents = signed_in(request), typed or free_slug(found), None
    with suppress(FileNotFoundError):
        contents = contents_of(found)
    context: dict[str, Any] = {
        "proposal": found,
        "reading": found.last_reading,
        "contents": contents,
        "is_own": acts_for(user, found.owner_id),
        "follows": datasets_visible_to(user).filter(pk=found.follows_id or 0).first(),
    }
    moves = []
    if contents:
        context["splits"] = list(contents.splits.items())[:MOST_SPLITS]
        context["baselines"] = baselines_of(contents.release, found, user)
    if contents and not found.is_closed:
        dataset = contents.as_known(found, slug)
        moves = moves_to(found, contents, slug, user, lambda: check_rate_limit(request, "edits"))
        context |= {"moves": page_of(request, moves), "n_unranked": sum(move.loses_rank for move in moves)}
        if context["follows"] and (older := [each for each in current_catalog() if each.slug == dataset.follows]):
            context["changes"] = changes_between(older[0].digests, dataset.digests)
    if not found.is_closed:
        context["cautions"] = list(cautions_of(found, contents, moves, user))
    if user.is_maintainer and (refused or found.state == Proposal.State.OPEN):
        context["previewed"] = slug
        context["form"] = refused or AnswerForm(initial={"slug": slug})
    return render(request, "proposals/proposal.html", context)


def _find_read(request: HttpRequest, proposal_id: int) -> tuple[Proposal, Contents | None]:
    found = find_proposal(request, proposal_id)
    with while_stored():
        return found, contents_of(found)


@require_safe
@login_required
def tasks(request: HttpRequest, proposal_id: int) -> HttpResponse:
    found, contents = _find_read(request, proposal_id)
    if not contents:
        return redirect(found)
    baselines = baselines_of(contents.release, found, signed_in(request))
    choices: dict[str, tuple[str, Any]] = {f"split:{name}": (name, names) for name, names in contents.splits.items()}
    for each in (each for each in baselines if each.entries):
        choices[each.agent] = each.label, each.suspect
        choices[f"no-{each.agent}"] = f"{each.agent} has not run it", each.untried
    words, only = request.GET.get("q", "").strip().casefold(), choices.get(request.GET.get("only", ""))
    names = [name for name in contents.names if words in name.casefold() and (not only or name in only[1])]
    page = page_of(request, names)
    context = {
        "proposal": found,
        "contents": contents,
        "page": page,
        "rows": [(contents.task(name), [each.label for each in baselines if name in each.suspect]) for name in page],
        "choices": [(value, label) for value, (label, _) in choices.items()],
    }
    return render(request, "proposals/tasks.html", context)


@require_safe
@login_required
def task(request: HttpRequest, proposal_id: int) -> HttpResponse:
    found, contents = _find_read(request, proposal_id)
    if not contents:
        return redirect(found)
    if (name := request.GET.get("name", contents.names[0])) not in contents.release.digests:
        raise Http404
    at = contents.names.index(name)
    with while_stored():
        n_files, files = contents.files_of(name)
    context = {
        "proposal": found,
        "task": contents.task(name),
        "digest": contents.release.digests[name],
        "texts": [file for file in files if file.text is not None],
        "others": [file for file in files if file.text is None],
        "n_unlisted": n_files - len(files),
        "number": at + 1,
        "n_tasks": len(contents.names),
        "previous": contents.names[at - 1] if at else "",
        "next": "".join(contents.names[at + 1 : at + 2]),
    }
    return render(request, "proposals/task.html", context)


@require_safe
@login_required
def attached(request: HttpRequest, proposal_id: int) -> FileResponse:
    if not (found := find_proposal(request, proposal_id)).file:
        raise Http404
    with while_stored():
        file = default_storage.open(found.file)
    return FileResponse(file, as_attachment=True, filename=found.filename, content_type="application/octet-stream")


@require_POST
@maintainers_only
def answer(request: HttpRequest, proposal_id: int) -> HttpResponse:
    found, form = find_proposal(request, proposal_id), AnswerForm(request.POST)
    if form.is_valid():
        try:
            with while_stored():
                _carry_out(request, found, **form.cleaned_data)
            return redirect(found)
        except ProposalError as error:
            form.add_error(None, str(error))
    return _page(request, find_proposal(request, proposal_id), form)


def _carry_out(
    request: HttpRequest, found: Proposal, step: str, version: str, slug: str, previewed: str, answer: str
) -> None:
    if step == AnswerForm.READ:
        proposals.read_address(found, version)
    elif step == Proposal.State.ADDED:
        if slug and takes_others(found, slug, previewed or free_slug(found)):
            raise ProposalError("Nothing was recorded: with this slug it would take other jobs. Look at them again.")
        dataset, change = proposals.approve(found, version, slug, answer)
        messages.success(request, f"{dataset} is in the catalog. {change.describe()}")
    else:
        proposals.answer(found, version, step, answer)
        messages.success(request, f"The proposal is {step}, with your answer.")

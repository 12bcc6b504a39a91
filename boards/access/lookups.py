"""Finds what a URL names, if the user may see it. Pages and the API both go through here."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING
from uuid import UUID

from django.contrib.auth import get_user_model
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest
from django.shortcuts import get_list_or_404, get_object_or_404

from boards.access.visibility import acts_for, datasets_visible_to
from boards.models import Board, Entry, EntryDetail, Job, PoolRecord, Trial, Upload
from catalog.models import Dataset

if TYPE_CHECKING:
    from hbench_site.models import User, Viewer


def signed_in(request: HttpRequest) -> "User":
    if not request.user.is_authenticated:
        raise PermissionDenied
    return request.user


def origin_of(request: HttpRequest) -> str:
    return request.build_absolute_uri("/").rstrip("/")


def find_board(request: HttpRequest, slug: str) -> Board:
    """The board of that slug, or the one that its entries have moved to."""
    boards = Board.objects.visible_to(request.user).select_related("dataset")
    try:
        return boards.get(slug=slug)
    except Board.DoesNotExist:
        return get_object_or_404(boards, moved_from__slug=slug)


def find_asked_board(request: HttpRequest) -> Board | None:
    """The one that `?board=` names."""
    return find_board(request, slug) if (slug := request.GET.get("board")) else None


def find_dataset(request: HttpRequest, slug: str) -> Dataset:
    return get_object_or_404(datasets_visible_to(request.user), slug=slug)


def find_owner(name: str, is_team: bool) -> "User":
    return get_list_or_404(get_user_model(), username__iexact=name, is_team=is_team)[0]


def find_own_team(request: HttpRequest, name: str) -> "User":
    if not acts_for(request.user, (team := find_owner(name, is_team=True)).pk):
        raise PermissionDenied("Only the team's members can do that.")
    return team


def find_job(request: HttpRequest, job_id: str) -> Job:
    return get_object_or_404(Job.objects.visible_to(request.user).select_related("owner"), public_id=job_id)


def find_own_job(request: HttpRequest, job_id: str) -> Job:
    job = find_job(request, job_id)
    if not acts_for(request.user, job.owner_id):
        raise PermissionDenied("Only the job's owner can change it.")
    return job


def find_upload(request: HttpRequest, upload_id: UUID) -> Upload:
    return get_object_or_404(Upload, pk=upload_id, owner__in=signed_in(request).owner_ids)


def find_entry(request: HttpRequest, entry_id: int) -> Entry:
    """The entry of that id. Once a pooled entry is gone, its id leads to the one that has taken over its jobs."""
    entries = Entry.objects.visible_to(request.user).for_display()
    try:
        return entries.get(pk=entry_id)
    except Entry.DoesNotExist:
        record = get_object_or_404(PoolRecord.objects.only("owner", "member_ids"), entry_id=entry_id)
        members = Entry.objects.filter(pk__in=record.member_ids, owner=record.owner_id)
        return get_list_or_404(entries.filter(pk__in=members.values("pooled_in")).order_by("pk"))[0]


def find_entry_with_settings(request: HttpRequest, entry_id: int) -> Entry:
    """Its detail's long fields, which list every task, are read only if they are used."""
    entry = find_entry(request, entry_id)
    details = EntryDetail.objects.defer("digests", "checksums", "renamed", "findings")
    entry.detail = get_object_or_404(details, pk=entry.pk)
    return entry


def find_entries(request: HttpRequest) -> tuple[list[Entry], int]:
    """Those that `?entry=…&entry=…` names, each once, and how many more it names that the user cannot see."""
    ids = list(filter(None, request.GET.getlist("entry")))
    if not all(each.isdecimal() and len(each) < 19 for each in ids):
        raise Http404
    wanted, found = list(dict.fromkeys(map(int, ids)))[:50], []
    for entry_id in wanted:
        with suppress(Http404):
            found.append(find_entry(request, entry_id))
    if wanted and not found:
        raise Http404
    return list(dict.fromkeys(found)), len(wanted) - len(found)


def pooled_entries(user: "Viewer", members: Iterable[Entry]) -> list[Entry]:
    """Also those on a later version of the dataset that carry their trials."""
    own = Entry.objects.filter(pk__in=[member.pk for member in members if member.pooled_in_id])
    ids = own.values("pooled_in").union(own.values("carried_into"))
    return list(Entry.objects.visible_to(user).filter(pk__in=ids).for_display().order_by("pk"))


def find_trial(request: HttpRequest, entry_id: int, key: str) -> Trial:
    """With its job in the same query, so that its offset and the job's pack are of one revision."""
    trials = Trial.objects.filter(entry__in=Entry.objects.visible_to(request.user).filter(pk=entry_id))
    return get_object_or_404(
        trials.with_set_aside().select_related("entry__latest_job__owner", "entry__board"), key=key
    )


@contextmanager
def while_stored() -> Iterator[None]:
    """A revision or a deletion can remove the files between the query and the read."""
    try:
        yield
    except FileNotFoundError as error:
        raise Http404 from error

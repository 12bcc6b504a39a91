"""Finds what a URL names, if the reader may see it. Pages and the API both go through here."""

from typing import TYPE_CHECKING

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from boards.models import Board, Entry, Job

if TYPE_CHECKING:
    from hbench_site.models import User


def signed_in(request: HttpRequest) -> "User":
    if not request.user.is_authenticated:
        raise PermissionDenied
    return request.user


def origin_of(request: HttpRequest) -> str:
    return request.build_absolute_uri("/").rstrip("/")


def find_board(request: HttpRequest, slug: str) -> Board:
    return get_object_or_404(Board.objects.select_related("dataset"), slug=slug)


def find_job(request: HttpRequest, job_id: str) -> Job:
    return get_object_or_404(Job.objects.select_related("owner"), public_id=job_id)


def find_entry(request: HttpRequest, entry_id: int) -> Entry:
    return get_object_or_404(Entry.objects.for_display(), pk=entry_id)

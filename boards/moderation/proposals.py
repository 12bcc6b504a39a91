"""A proposal's steps: its owner saves and sends it, and a maintainer has it read, approves, returns or declines it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from boards.jobfiles.values import text
from boards.jobs.storage import ARCHIVES
from boards.models import Proposal, ProposalReading
from boards.moderation.emails import notify_author, notify_of_proposal
from boards.proposals.adding import add_to_catalog, free_slug
from boards.proposals.contents import contents_of
from boards.proposals.files import ProposalError, check_room, delete_file_of, stored
from boards.tasks.proposals import read_proposal
from catalog.changes import Change, changing_catalog, exclusive_write
from catalog.files import CatalogError
from catalog.models import Dataset
from catalog.queues import enqueue

State = Proposal.State


def save(proposal: Proposal, attachment: UploadedFile | None, was: Proposal | None) -> None:
    """`was` is the row that the form was checked against. What was read goes if the tasks may be others now."""
    with stored(ARCHIVES, attachment) if attachment else nullcontext("") as name, exclusive_write():
        now = Proposal.objects.get(pk=was.pk) if was else None
        if was and now and (now.state, now.version) != (was.state, was.version):
            raise ProposalError("The proposal changed just as you saved it. Save it again.")
        if attachment or proposal.source:
            delete_file_of(proposal)
            proposal.file, proposal.file_size = name, (attachment and attachment.size) or 0
            proposal.filename = text(os.path.basename((attachment and attachment.name) or ""))
        if attachment:
            check_room(proposal.owner, proposal.file_size - (now.size if now else 0))
        if is_unread := needs_reading(proposal, now):
            ProposalReading.objects.filter(proposal=proposal.pk or 0).delete()
            proposal.size = proposal.file_size
            # A maintainer gets no file that its author has not seen read.
            if proposal.file and proposal.state == State.OPEN:
                proposal.state = State.RETURNED
        proposal.save()
        if is_unread and proposal.file:
            _start_reading(proposal)


def needs_reading(proposal: Proposal, was: Proposal | None) -> bool:
    if not was or (proposal.ref, proposal.source, proposal.file) != (was.ref, was.source, was.file):
        return True
    return bool(was.file and was.last_reading and was.last_reading.fault)


def _start_reading(proposal: Proposal) -> None:
    reading = ProposalReading.objects.create(proposal=proposal, ref=proposal.ref, source=proposal.source)
    transaction.on_commit(partial(enqueue, read_proposal, str(reading.pk)))


def send(proposal: Proposal) -> None:
    with exclusive_write():
        proposal = Proposal.objects.get(pk=proposal.pk)
        if not proposal.is_with_author:
            raise ProposalError("It has been sent already.")
        if proposal.file and not proposal.is_read:
            raise ProposalError("It can be sent once its file has been read.")
        proposal.state = State.OPEN
        proposal.save(update_fields=["state"])
    notify_of_proposal(proposal)


def withdraw(proposal: Proposal) -> None:
    with exclusive_write():
        Proposal.objects.filter(pk=proposal.pk).delete()


@contextmanager
def _as_shown(proposal: Proposal, version: str) -> Iterator[Proposal]:
    """Under the write lock, the proposal if it is still the one that the maintainer's page showed."""
    with exclusive_write():
        now = Proposal.objects.get(pk=proposal.pk)
        if now.version != version:
            raise ProposalError("Nothing was recorded: it has changed since you opened it. Look it over again.")
        if now.is_closed or now.is_with_author:
            raise ProposalError(f"Nothing was recorded: it is {now.get_state_display()} by now.")
        yield now


def read_address(proposal: Proposal, version: str) -> None:
    """The only way to a reading that contacts anything."""
    with _as_shown(proposal, version) as now:
        if now.last_reading and not now.last_reading.fault:
            raise ProposalError("It is being read, or has been read already.")
        ProposalReading.objects.filter(proposal=now).delete()
        _start_reading(now)


def answer(proposal: Proposal, version: str, state: str, words: str) -> None:
    """Returns or declines it."""
    with _as_shown(proposal, version) as now:
        _record(now, state, words)


def approve(proposal: Proposal, version: str, slug: str, words: str) -> tuple[Dataset, Change]:
    with _as_shown(proposal, version) as now, changing_catalog() as change:
        if not (contents := contents_of(now)):
            raise ProposalError("Nothing was recorded: its tasks have not been read.")
        if Dataset.objects.filter(slug=(slug := slug or free_slug(now))).exists():
            raise ProposalError(f"Nothing was recorded: the slug {slug} is taken. Choose another.")
        try:
            now.dataset = dataset = add_to_catalog(now, contents, slug)
        except CatalogError as error:
            raise ProposalError(f"Nothing was recorded. {error}") from error
        if now.source:
            dataset.releases.update(confirmed_at=now.reading.alive_at)
        _record(now, State.ADDED, words)
    return dataset, change


def _record(proposal: Proposal, state: str, words: str = "") -> None:
    proposal.state, proposal.answer = state, words
    proposal.save(update_fields=["state", "answer", "dataset"])
    transaction.on_commit(partial(notify_author, proposal), robust=True)


def close_added() -> None:
    """Closes each unread one whose board's entries have moved to a known dataset. Call it once they are placed."""
    moved = Proposal.objects.filter(state=State.OPEN, reading=None, board__moved_to__dataset__isnull=False)
    for proposal in moved.select_related("owner"):
        proposal.dataset = Dataset.objects.get(boards__moved_from=proposal.board_id)
        # A rival's was approved, which the maintainers must answer themselves.
        if proposal.dataset.curator_id in (None, proposal.owner_id):
            _record(proposal, State.ADDED)

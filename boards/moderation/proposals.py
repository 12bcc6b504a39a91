"""Closes proposals: by a maintainer's answer, or when their board's entries have moved to a known dataset."""

from functools import partial

from django.db import transaction

from boards.models import Proposal
from boards.moderation.emails import notify_author


def close(proposal: Proposal, state: str, answer: str = "") -> bool:
    """False if it was closed already."""
    proposal.state, proposal.answer = state, answer
    row = Proposal.objects.filter(pk=proposal.pk, state=Proposal.State.OPEN)
    if is_closed := bool(row.update(state=state, answer=answer, board=proposal.board)):
        transaction.on_commit(partial(notify_author, proposal), robust=True)
    return is_closed


def close_added() -> None:
    """Call it after a change of the catalog, once the entries are placed."""
    moved = Proposal.objects.filter(state=Proposal.State.OPEN, board__moved_to__dataset__isnull=False)
    for proposal in moved.select_related("board__moved_to", "author"):
        proposal.board = proposal.board and proposal.board.moved_to
        close(proposal, Proposal.State.ADDED)

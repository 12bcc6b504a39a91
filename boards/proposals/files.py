"""A proposal's files in storage: the attached one, and the pack of what was read from its source."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import transaction

from boards.jobfiles.refusals import Refusal
from boards.jobs.quota import check_quota
from boards.jobs.storage import save_durably
from boards.models import Proposal, ProposalReading
from wording import size

if TYPE_CHECKING:
    from hbench_site.models import User


class ProposalError(Exception):
    """Why nothing was done. The message is shown to whoever asked."""


def check_room(owner: "User", n_bytes: int) -> None:
    try:
        check_quota(owner, n_bytes)
    except Refusal:
        raise ProposalError(
            f"It does not fit into the {size(settings.QUOTA_BYTES)} of storage that {owner} has. "
            "Delete a job or another proposal on your bench."
        ) from None


@contextmanager
def stored(folder: str, file: Any) -> Iterator[str]:
    """Its name in storage. It stays there only if the block succeeds."""
    save_durably(name := f"{folder}/{uuid.uuid4()}", file)
    try:
        yield name
    except BaseException:
        default_storage.delete(name)
        raise


def delete_file_of(instance: Proposal | ProposalReading, **_: Any) -> None:
    """Receives a signal, so that the file also goes when its row goes with an account."""
    if instance.file:
        transaction.on_commit(partial(default_storage.delete, instance.file), robust=True)

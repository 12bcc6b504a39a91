"""Failures of what the site runs on. They pass, and say nothing about the job or the request."""

import errno

from botocore.exceptions import BotoCoreError, ClientError
from django.db import InterfaceError, OperationalError


def is_out_of_space(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return isinstance(error, OperationalError) and ("disk is full" in str(error) or "No space left" in str(error))


def outage_in(error: BaseException) -> str:
    """What is wrong, as a clause about the site, or nothing for any other error."""
    if is_out_of_space(error):
        return "its disk is full"
    if isinstance(error, OperationalError | InterfaceError):
        return "its database does not answer"
    return "its file storage does not answer" if isinstance(error, BotoCoreError | ClientError) else ""

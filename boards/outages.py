"""Failures of what the site runs on. They are temporary, and no fault of the job or the request."""

import errno

from botocore.exceptions import BotoCoreError, ClientError
from django.db import InterfaceError, OperationalError

from boards.jobfiles.pack import UnknownVersion


def is_out_of_space(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return isinstance(error, OperationalError) and ("disk is full" in str(error) or "No space left" in str(error))


def outage_in(error: BaseException) -> str:
    """The outage as a clause about the site, such as "its disk is full". Empty for any other error."""
    if is_out_of_space(error):
        return "its disk is full"
    if isinstance(error, OperationalError | InterfaceError):
        return "its database does not answer"
    if isinstance(error, UnknownVersion):
        return "it is being upgraded"
    # Here, since boto3 takes 7 MB that a site without a bucket need not spend.
    from boto3.exceptions import Boto3Error

    return "its file storage does not answer" if isinstance(error, BotoCoreError | ClientError | Boto3Error) else ""

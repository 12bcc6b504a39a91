from collections.abc import Iterator

from boards.checks.findings import Finding, finding, listed
from boards.jobfiles.job import Job


def check_secrets(job: Job) -> Iterator[Finding]:
    if job.named_secrets or job.files_with_keys:
        yield finding("secrets-redacted", **listed(names=job.named_secrets.values(), files=job.files_with_keys))

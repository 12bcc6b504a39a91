from collections.abc import Iterator

from boards.checks.findings import Finding, finding
from boards.jobfiles.job import Job
from wording import few


def check_secrets(job: Job) -> Iterator[Finding]:
    places = [f"the value of {few(job.named_secrets.values())}"] if job.named_secrets else []
    places += [f"a key-shaped string in {few(job.files_with_keys)}"] if job.files_with_keys else []
    if places:
        yield finding(
            "secrets-redacted",
            f"The job holds what may be a secret: {'; '.join(places)}. The site hides it, but it has left "
            "the machine that ran the job, so its owner should rotate it.",
        )

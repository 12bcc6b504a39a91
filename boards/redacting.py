"""Hides a job's secrets in its rows. It comes after the checks and figures, which no secret may change."""

from functools import cache

from boards.jobfiles.secrets import Secrets
from boards.models import Job
from boards.rows import EntryRows
from catalog.identity import Catalog, named_releases


def redact_job(job: Job, secrets: Secrets) -> None:
    job.name, job.runner_version = secrets.hide(job.name), secrets.hide(job.runner_version)


def redact_entry(rows: EntryRows, secrets: Secrets, catalog: Catalog) -> None:
    entry, detail = rows.entry, rows.detail
    # What the catalog lists is public anyway, and the password "password" must not rename the task password-recovery.
    releases = named_releases(entry.dataset_name, entry.dataset_version, catalog)
    public = {name for dataset, release in releases for name in (*dataset.task_names, release.name, release.version)}
    name = cache(lambda value: value if value in public else secrets.hide_name(value))
    hide = cache(secrets.hide)

    entry.dataset_name, entry.dataset_version = name(entry.dataset_name), name(entry.dataset_version)
    for field in ("agent", "agent_version", "model"):
        setattr(entry, field, hide(getattr(entry, field))[:255])
    entry.findings = [found | {"message": hide(found["message"])} for found in entry.findings]
    entry.errors = [(hide(error), n) for error, n in entry.errors]
    entry.reward_means = {name(key): value for key, value in entry.reward_means.items()}
    detail.registry = hide(detail.registry)
    for field in ("digests", "checksums", "results"):
        setattr(detail, field, {name(task): value for task, value in getattr(detail, field).items()})
    detail.drawn = list(map(name, detail.drawn))
    for trial in rows.trials:
        trial.task, trial.name, trial.error = name(trial.task), hide(trial.name), hide(trial.error)
        trial.rewards = trial.rewards and {name(key): value for key, value in trial.rewards.items()}

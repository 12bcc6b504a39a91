"""Hides a job's secrets in its rows. It runs after the checks and scoring, so that it cannot change their results."""

from functools import cache

from boards.checks.findings import with_text_replaced
from boards.ingest.build import EntryRows
from boards.jobfiles.secrets import Secrets
from boards.models import Job
from catalog.identity import Catalog, identify, named_releases


def redact_job(job: Job, secrets: Secrets) -> None:
    for field in ("name", "runner_version", "results_epoch"):
        setattr(job, field, secrets.hide(getattr(job, field)))


def redact_entry(rows: EntryRows, secrets: Secrets, catalog: Catalog) -> None:
    entry, detail = rows.entry, rows.detail
    # What the catalog lists is public anyway, and the password "password" must not rename the task password-recovery.
    releases = named_releases(entry.dataset_name, entry.dataset_version, catalog)
    public = {name for dataset, release in releases for name in (*dataset.task_names, release.name, release.version)}
    identity = identify(detail.reported_dataset, catalog)
    if identity.dataset and identity.release:
        org = identity.release.name.partition("/")[0]
        public |= {name for task in identity.dataset.task_names for name in (task, f"{org}/{task}")}
    name = cache(lambda value: value if value in public else secrets.hide_name(value))
    hide = cache(secrets.hide)
    hide_unless_public = cache(lambda value: value if value in public else hide(value))

    entry.dataset_name, entry.dataset_version = name(entry.dataset_name), name(entry.dataset_version)
    for field in ("agent", "agent_version", "model"):
        setattr(entry, field, hide(getattr(entry, field))[:255])
    entry.findings = [with_text_replaced(found, hide_unless_public) for found in entry.findings]
    entry.errors = [(hide(error), n) for error, n in entry.errors]
    entry.reward_means = {name(key): value for key, value in entry.reward_means.items()}
    detail.registry, detail.repo_path = hide(detail.registry), hide(detail.repo_path)
    for field in ("digests", "checksums", "results"):
        setattr(detail, field, {name(task): value for task, value in getattr(detail, field).items()})
    detail.drawn = list(map(name, detail.drawn))
    for trial in rows.trials:
        trial.task, trial.name, trial.error = name(trial.task), hide(trial.name), hide(trial.error)
        trial.rewards = trial.rewards and {name(key): value for key, value in trial.rewards.items()}

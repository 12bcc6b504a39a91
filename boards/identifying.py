"""Says where a job will go from the two files that a runner writes as it starts. Nothing is stored."""

from collections.abc import Iterator

from django.conf import settings
from django.http import HttpRequest

from boards.allowances import spend
from boards.checks.datasets import check_dataset
from boards.checks.findings import BASELINE_AGENTS, Finding, finding, status_of, unranking_first
from boards.checks.secrets import check_secrets
from boards.checks.settings import check_settings
from boards.checks.trials import check_retry_policy
from boards.jobfiles import job as files
from boards.jobfiles.announcement import nonce_in
from boards.jobfiles.reader import read_plan
from boards.jobfiles.refusals import Refusal, too_large
from boards.jobfiles.secrets import Secrets, private_values
from boards.models import Board, Draw, Entry
from boards.placing import board_fields
from boards.receiving import FORM_OVERHEAD, declared_length, refusing_io_errors
from catalog.changes import current_catalog
from catalog.task_sets import place
from registries.wording import size


def identify_request(request: HttpRequest) -> list[Entry]:
    """Unsaved entries without figures, for the form's files `lock` and `config`. Raises Refusal."""
    spend(request, "identifications")
    if declared_length(request) > settings.IDENTIFY_BYTES + FORM_OVERHEAD:
        raise too_large("The pair of files", size(settings.IDENTIFY_BYTES), "upload the finished job as a draft")
    with refusing_io_errors(request):
        lock, config = (request.FILES.get(name) for name in ("lock", "config"))
    if not lock:
        raise Refusal("no-lock", "Send the job's lock.json as the file `lock` of a multipart form.")
    job = read_plan(lock.read(), config.read() if config else None, settings.JOB_LIMITS)
    secrets, draw = Secrets([*job.named_secrets, *private_values(job.config)]), _draw_of(job, request)
    return [_forecast(job, entry, draw, secrets) for entry in job.entries]


def _draw_of(job: files.Job, request: HttpRequest) -> Draw | None:
    """A visitor is taken to be the draw's owner."""
    draws = request.user.draws.all() if request.user.is_authenticated else Draw.objects.all()
    return draws.filter(check_ins__nonce=nonce_in(job.config)).first() or draws.filter(job_name=job.name).first()


def _forecast(job: files.Job, source: files.JobEntry, draw: Draw | None, secrets: Secrets) -> Entry:
    claim, catalog = source.claim, current_catalog()
    placement = place(claim, catalog, draw.dataset_key if draw and draw.task_names == sorted(claim.digests) else "")
    release = placement.identity.release
    findings = [
        *check_settings(job, source),
        *check_retry_policy(job),
        *check_secrets(job),
        *check_dataset(claim, {}, placement.identity, catalog),
        *_without_config(job, is_known=bool(release)),
    ]
    listed = Board.objects.listed().filter(key=placement.board_key).first()
    return Entry(
        board=listed or Board(**board_fields(placement, claim.digest)),
        dataset_name=claim.name,
        dataset_version=claim.version,
        dataset_digest=claim.digest,
        release=release.ref if release else "",
        agent=secrets.hide(source.agent.name),
        model=secrets.hide(source.agent.model),
        n_trials=len(source.trials),
        findings=unranking_first(findings),
        status=status_of(findings, baseline=source.agent.name in BASELINE_AGENTS),
    )


def _without_config(job: files.Job, is_known: bool) -> Iterator[Finding]:
    if not job.config and not is_known:
        yield finding(
            "no-config",
            "An unreviewed dataset's version, registry and filters are in config.json, and they decide its board. "
            "Send that file too.",
        )

"""The response to an upload. `manage.py ingest --json` prints the same body."""

from typing import TYPE_CHECKING, Any

from django.urls import reverse

from boards.access.lookups import pooled_entries
from boards.api.serializers import JobResponseSerializer
from boards.jobfiles.refusals import Refusal
from boards.models import Entry, Job, Upload

if TYPE_CHECKING:
    from hbench_site.models import Viewer


STATUS_OF_REFUSAL = {
    "invalid": 400,
    "not-a-member": 403,
    "permission-denied": 403,
    "job-taken": 409,
    "already-public": 409,
    "superseded": 409,
    "too-many-draws": 409,
    "length-required": 411,
    "too-large": 413,
    "quota-exceeded": 413,
    "no-space": 507,
}


def refusal_status(code: str) -> int:
    return STATUS_OF_REFUSAL.get(code, 422)


def refusal_body(refusal: Refusal) -> dict[str, Any]:
    return {"code": refusal.code, "detail": refusal.detail}


def job_body(
    job: Job, user: "Viewer", origin: str, duplicate: bool = False, joined_pool: bool = False
) -> dict[str, Any]:
    entries = Entry.objects.visible_to(user).filter(job=job).for_display().order_by("pk")
    pooled = pooled_entries(user, entries)
    body = {"job": job, "duplicate": duplicate, "joined_pool": joined_pool, "entries": entries, "pooled": pooled}
    return JobResponseSerializer(body, context={"origin": origin}).data


def upload_response(upload: Upload, origin: str) -> tuple[int, dict[str, Any]]:
    if upload.job:
        duplicate = upload.state == Upload.State.DUPLICATE
        return 200 if duplicate else 201, job_body(upload.job, upload.owner, origin, duplicate, upload.joined_pool)
    if upload.is_finished:
        return refusal_status(upload.code), {"code": upload.code, "detail": upload.detail}
    stored = upload.detail or "The archive is stored and will be read."
    # hbench takes any 2xx as success, so the warning comes first in what it prints.
    return 202, {
        "detail": f"The job is not read yet: it is on no board, and may still be refused. {stored} "
        "Open page_url for the result, or ask status_url with the same token.",
        "state": upload.state,
        "status_url": origin + reverse("api:upload", args=[upload.pk]),
        "page_url": origin + upload.get_absolute_url(),
    }

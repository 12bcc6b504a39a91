"""What an upload is answered with, over HTTP and by `ingest` alike."""

from typing import Any

from django.urls import reverse

from boards.api.serializers import JobAnswerSerializer
from boards.jobfiles.refusals import Refusal
from boards.models import Job, Upload

STATUS_OF_REFUSAL = {"too-large": 413, "job-taken": 409, "length-required": 411, "no-space": 507}


def refusal_status(code: str) -> int:
    return STATUS_OF_REFUSAL.get(code, 422)


def refusal_answer(refusal: Refusal) -> dict[str, Any]:
    return {"code": refusal.code, "detail": refusal.detail}


def job_answer(job: Job, origin: str, duplicate: bool = False) -> dict[str, Any]:
    answer = {"job": job, "duplicate": duplicate, "entries": job.entries.for_display().order_by("pk")}
    return JobAnswerSerializer(answer, context={"origin": origin}).data


def upload_answer(upload: Upload, origin: str) -> tuple[int, dict[str, Any]]:
    if upload.job:
        duplicate = upload.state == Upload.State.DUPLICATE
        return 200 if duplicate else 201, job_answer(upload.job, origin, duplicate)
    if upload.is_finished:
        return refusal_status(upload.code), {"code": upload.code, "detail": upload.detail}
    return 202, {
        "state": upload.state,
        "status_url": origin + reverse("api:upload", args=[upload.pk]),
        "detail": "The archive is stored and will be read. Ask status_url for the answer, with the same token.",
    }

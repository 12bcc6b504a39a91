"""Takes the files for Which board? out of a request. Nothing is stored."""

import tempfile
from dataclasses import replace
from typing import IO, Any

from django.conf import settings
from django.http import HttpRequest

from boards.access.rate_limits import check_rate_limit
from boards.jobfiles import job as files
from boards.jobfiles.announcement import nonce_in
from boards.jobfiles.folder import open_job_folder
from boards.jobfiles.reader import read_folder, read_plan
from boards.jobfiles.refusals import Limits, Refusal, too_large
from boards.jobfiles.values import parse_object
from boards.models import Draw
from boards.uploads.forecast import Forecast, forecast
from boards.uploads.receive import FORM_OVERHEAD, declared_length, refusing_io_errors
from wording import size

# A web thread unpacks an anonymous archive, so its limits are far lower than an upload's.
UNPACKED_PER_BYTE = 8
MOST_MEMBERS = 100_000
SEND_LESS = "drop the job's folder on the Which board? page, or send only its lock.json and config.json"


def identify_request(request: HttpRequest) -> list[Forecast]:
    """For the form's `lock` and `config`, or its `file`: those two in any order, or an archive. Raises Refusal."""
    check_rate_limit(request, "identifications")
    if declared_length(request) > settings.IDENTIFY_BYTES + FORM_OVERHEAD:
        raise too_large("What you sent", size(settings.IDENTIFY_BYTES), SEND_LESS)
    with refusing_io_errors(request):
        job = _read(request)
    return forecast(job, _draw_of(job, request))


def _read(request: HttpRequest) -> files.Job:
    documents = {name: request.FILES[name].read() for name in ("lock", "config") if name in request.FILES}  # type: ignore[union-attr]
    file: Any
    parsed_lock = None
    for file in (sent := request.FILES.getlist("file")):
        document = parse_object(content := file.read())
        if document is None and not file.name.lower().endswith(".json"):
            if len(sent) > 1 or documents:
                raise Refusal("several-jobs", "Send one archive alone, or one job's lock.json and config.json.")
            return _read_archive(file.file)
        if document and "n_total_trials" in document:
            continue
        is_lock = "trials" in document if document else "lock" in file.name.lower()
        parsed_lock = document if is_lock else parsed_lock
        if documents.setdefault("lock" if is_lock else "config", content) is not content:
            raise Refusal("several-jobs", "Send only one job's lock.json and config.json, or its folder.")
    if "lock" not in documents:
        raise Refusal(
            "no-lock",
            "The job's lock.json is missing. Send it together with config.json or, if the job has none, "
            "send its whole folder. Through the API, these are the form's files `lock`, `config` and `file`.",
        )
    return read_plan(documents["lock"], documents.get("config"), settings.JOB_LIMITS, parsed_lock)


def _read_archive(archive: IO[bytes]) -> files.Job:
    usual: Limits = settings.JOB_LIMITS
    limits = replace(
        usual,
        unpacked_bytes=min(usual.unpacked_bytes, UNPACKED_PER_BYTE * settings.IDENTIFY_BYTES),
        members=min(usual.members, MOST_MEMBERS),
        job_json_bytes=min(usual.job_json_bytes, settings.IDENTIFY_BYTES),
        trial_json_bytes=min(usual.trial_json_bytes, settings.IDENTIFY_BYTES),
    )
    try:
        with tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR) as pack_file:
            return read_folder(open_job_folder(archive, pack_file, limits), limits, needs_results=False)
    except Refusal as refusal:
        if refusal.code != "too-large":
            raise
        raise Refusal("too-large", f"The archive holds more than Which board? reads; {SEND_LESS}.") from refusal


def _draw_of(job: files.Job, request: HttpRequest) -> Draw | None:
    """For a visitor, any account's draw counts, since they may be its owner and not signed in."""
    user = request.user
    draws = Draw.objects.of(user.owner_ids) if user.is_authenticated else Draw.objects.all()
    return draws.filter(check_ins__nonce=nonce_in(job.config)).first() or draws.filter(job_name=job.name).first()

"""The files of trials and jobs."""

from collections.abc import Callable
from itertools import chain

from csp.decorators import csp
from django.core.exceptions import PermissionDenied
from django.core.files.storage import default_storage
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from boards.access.lookups import find_job, find_trial, while_stored
from boards.access.rate_limits import check_rate_limit
from boards.access.visibility import may_see_originals
from boards.jobs.download import folder_name, zipped
from boards.jobs.storage import Pack
from boards.models import Entry, Job
from boards.steps.outputs import PICTURES
from boards.views.paging import page_of

View = Callable[..., HttpResponseBase]
sandboxed: Callable[[View], View] = csp({"default-src": ["'none'"], "sandbox": True, "frame-ancestors": ["'none'"]})


@require_safe
@sandboxed
def trial_file(request: HttpRequest, entry_id: int, key: str, path: str) -> HttpResponseBase:
    trial = find_trial(request, entry_id, key)
    return _file(request, trial.job, trial.files_at, path)


@require_safe
def job_files(request: HttpRequest, job_id: str) -> HttpResponse:
    job = find_job(request, job_id)
    with while_stored():
        files = page_of(request, list(Pack(job).files(job.files_at).values()), "files")
    context = {"job": job, "files": files, "sees_originals": may_see_originals(request.user, job)}
    return render(request, "jobs/files.html", context)


@require_safe
@sandboxed
def job_file(request: HttpRequest, job_id: str, path: str) -> HttpResponseBase:
    job = find_job(request, job_id)
    return _file(request, job, job.files_at, path)


@require_safe
@sandboxed
def archive(request: HttpRequest, job_id: str) -> HttpResponseBase:
    job = find_job(request, job_id)
    if not may_see_originals(request.user, job):
        raise PermissionDenied
    upload = job.revisions.select_related("upload").latest("number").upload
    with while_stored():
        stored = default_storage.open(upload.archive_name)
    name = upload.filename if upload.filename.isprintable() else ""
    return FileResponse(stored, as_attachment=True, filename=name or "job", content_type="application/octet-stream")


@require_safe
@sandboxed
def download(request: HttpRequest, job_id: str) -> HttpResponseBase:
    job = find_job(request, job_id)
    check_rate_limit(request, "downloads")
    pieces = zipped(job, Entry.objects.visible_to(request.user))
    with while_stored():
        next(pieces)
    response = StreamingHttpResponse(pieces, content_type="application/zip")
    response["Content-Disposition"] = str(content_disposition_header(True, f"{folder_name(job)}.zip"))
    return response


def _file(request: HttpRequest, job: Job, files_at: int | None, path: str) -> HttpResponseBase:
    pack = Pack(job)
    with while_stored():
        file = pack.files(files_at).get(path)
        if not file:
            raise Http404
        if not file.is_text and not may_see_originals(request.user, job):
            raise PermissionDenied
        chunks = pack.stream(file)
        first = next(chunks)
    picture = PICTURES.get(path.rpartition(".")[2].lower())
    content_type = "text/plain; charset=utf-8" if file.is_text else picture or "application/octet-stream"
    response = StreamingHttpResponse(chain([first], chunks), content_type=content_type)
    name = "".join(filter(str.isprintable, path.rpartition("/")[2][-200:]))
    download = "download" in request.GET or not (file.is_text or picture)
    response["Content-Disposition"] = str(content_disposition_header(download, name or "file"))
    return response

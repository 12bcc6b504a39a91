from uuid import UUID

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.csrf import csrf_exempt, csrf_protect
from django.views.decorators.http import require_http_methods, require_safe

from boards.access.lookups import find_upload, signed_in
from boards.api.responses import refusal_status
from boards.jobfiles.refusals import Refusal
from boards.models import Upload
from boards.pools.names import recent_pools
from boards.uploads.receive import declared_length, receive_upload, refusing_io_errors
from boards.uploads.store import submit_and_wait
from wording import size


# The CSRF check reads the whole form, so it comes only after the checks of account and size.
@csrf_exempt
@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def upload(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return _form(request)
    try:
        declared_length(request)
        with refusing_io_errors(request):
            request.FILES  # noqa: B018
        return _take(request)
    except Refusal as refusal:
        return _form(request, refusal.detail, refusal_status(refusal.code))


@csrf_protect
def _take(request: HttpRequest) -> HttpResponse:
    return redirect(submit_and_wait(receive_upload(request)))


@login_required
@require_safe
def status(request: HttpRequest, upload_id: UUID) -> HttpResponse:
    upload = find_upload(request, upload_id)
    if upload.job:
        query = "?duplicate=joined" if upload.joined_pool else "?duplicate"
        return redirect(upload.job.get_absolute_url() + query * (upload.state == Upload.State.DUPLICATE))
    if upload.is_finished:
        return _form(request, upload.detail)
    return render(request, "jobs/reading.html", {"upload": upload})


def _form(request: HttpRequest, refusal: str = "", status: int = 200) -> HttpResponse:
    limit, user = settings.JOB_LIMITS.packed_bytes, signed_in(request)
    owner = next((team for team in user.teams if team.username == request.GET.get("team")), user)
    pools = recent_pools(user.owner_ids)
    context = {"refusal": refusal, "limit": limit, "size": size(limit), "pools": pools, "owner": owner}
    response = render(request, "jobs/upload.html", context, status=status)
    # The page's script asks for it before each job, since another tab may have signed in as someone else.
    response["X-Account"] = user.username
    return response

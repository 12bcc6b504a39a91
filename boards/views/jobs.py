from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from boards.lookups import find_entry, find_job
from boards.models import Decision, Job
from boards.task_results import task_page
from boards.views.paging import page_of, render_page
from boards.visibility import visible_entries

# A job with more entries than this links to each one's results by task.
ENTRIES_WITH_TASKS = 4


@require_safe
def job(request: HttpRequest, job_id: str) -> HttpResponse:
    job = find_job(request, job_id)
    page = page_of(request, visible_entries(request.user).filter(job=job).select_related("board").order_by("pk"))
    with_tasks = page.paginator.count <= ENTRIES_WITH_TASKS
    context = {
        "job": job,
        "page": page,
        "notices": _notices(job),
        "entries": [(entry, task_page(entry, None) if with_tasks else None) for entry in page],
        "revisions": job.revisions.select_related("upload").defer("settled_trials").order_by("-number"),
    }
    return render(request, "jobs/job.html", context)


@require_safe
def entry(request: HttpRequest, entry_id: int) -> HttpResponse:
    entry = find_entry(request, entry_id)
    context = {
        "entry": entry,
        "job": entry.job,
        "notices": _notices(entry.job),
        "tasks": task_page(entry, request.GET.get("page")),
    }
    return render_page(request, "jobs/entry.html", context, "tasks")


@require_safe
def trial(request: HttpRequest, entry_id: int, key: str) -> HttpResponse:
    entry = find_entry(request, entry_id)
    return render(request, "jobs/trial.html", {"entry": entry, "trial": get_object_or_404(entry.trials, key=key)})


def _notices(job: Job) -> QuerySet[Decision]:
    return Decision.objects.notices().filter(job_key=job.public_id)

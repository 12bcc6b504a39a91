"""Jobs to pool."""

from boards.models import Entry, Job
from tests.jobs import TASKS, run_of

FIRST_HALF, SECOND_HALF = TASKS[:12], TASKS[12:]


def part(day, tasks=TASKS, fails=(), errors=None, model="example/a"):
    """A job that ran on that day of a month. `errors` ends tasks' trials ungraded."""
    errors = errors or {}
    job = run_of(model).keep_tasks(tasks).set_rewards(lambda task: None if task in errors else int(task not in fails))
    job.config["job_name"] = f"day-{day}"
    for i in range(len(job.trials)):
        result = job.fail(i, errors.get(job.result(i)["task_name"])).result(i)
        result["started_at"], result["finished_at"] = f"2026-03-{day:02}T10:00:00Z", f"2026-03-{day:02}T10:01:00Z"
    return job


def unreviewed(job, name="homemade"):
    job.config["datasets"][0]["name"] = name
    for i in range(len(job.trials)):
        job.result(i)["source"] = name
    return job.edit_tasks(lambda task: task.update(source=name))


def pooled(account, *jobs, pool="week", team=""):
    """Uploads the jobs, and returns the row of the last one's pooled entry."""
    for job in jobs:
        response = account.upload(job, f"?pool={pool}&team={team}")
        assert response.status_code in (200, 201), response.content
    return Entry.objects.get(pk=response.json()["pooled"][0]["id"])


def row_of(job):
    return Job.objects.get(public_id=job.summary["id"])


def figures(entry):
    """As stored now: jobs, k, trials set aside, and passes."""
    entry.refresh_from_db()
    return entry.n_jobs, entry.attempts, entry.n_set_aside, entry.n_passed

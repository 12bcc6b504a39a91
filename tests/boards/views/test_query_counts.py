"""No list makes a query for each of its rows."""

from django.core.cache import caches
from django.db import connection
from django.test.utils import CaptureQueriesContext

from boards.leaderboard.featured import feature
from boards.models import Decision, Proposal, Report
from tests.audits import cheat
from tests.conftest import body
from tests.jobs import TASKS, run_of
from tests.odd_jobs import edited
from tests.pools import part, pooled

PUBLIC = {
    "/": 4,
    "/boards/": 5,
    "/datasets/": 3,
    "/datasets/shell-basics/": 13,
    "/agents/": 4,
    "/agent/?name=scripted": 20,
    "/model/?name=x/0": 3,
    "/moderation/": 3,
    "/boards/shell-basics/": 8,
    "/boards/shell-basics/?sort=model": 8,
    "/boards/shell-basics/?status=history": 8,
    "/boards/shell-basics/trade-offs/": 7,
    "/boards/shell-basics/tasks/": 14,
    "/datasets/shell-basics/task/?name=to-csv": 11,
    "/boards/shell-basics/breakdown/": 11,
    "/boards/shell-basics/entries.csv": 3,
    "/boards/shell-basics/entries.json": 3,
    "/boards/shell-basics/entries.md": 4,
    "/boards/shell-basics/feed.atom": 2,
    "{copy}likeness/": 8,
    "/entries/{entry}/": 10,
    "/entries/{run}/": 25,
    "/entries/{run}/history/": 15,
    "/jobs/{job}/": 11,
    "/jobs/{job}/files/": 1,
    "/compare/?entry={entry}&entry={second}": 16,
    "/entries/{pooled}/": 14,
    "/entries/{pooled}/signals/": 5,
    "/api/v1/jobs/{member}": 14,
    "/api/v1/entries/{pooled}/trials": 4,
    "/api/v1/boards": 1,
    "/api/v1/boards/shell-basics/entries": 2,
    "/api/v1/datasets": 6,
    "/api/v1/datasets/shell-basics/tasks": 5,
    "/api/v1/entries/{entry}/trials": 4,
}
SIGNED_IN = {
    "/bench/": 28,
    "/moderation/queue/": 15,
    "/moderation/flagged/": 12,
    "/admin/boards/board/": 12,
    "/admin/catalog/dataset/": 14,
    "/admin/catalog/release/": 12,
}


def latest_run(number):
    """Its history is the first on the agent's page."""
    job = part(1, TASKS[:9], fails=TASKS[:number], model="x/history")
    for i in range(len(job.trials)):
        job.result(i)["started_at"] = f"2026-12-{number + 26}T10:00:00Z"
    return job


def add_rows(account, number):
    """Something more for every list: entries of each kind, twins, a board, a pool, a decision and a report."""
    entry, second = (account.entry(run_of(f"x/{number}").set_everywhere("agent.kwargs.effort", n)) for n in (1, 2))
    account.entry(run_of(f"x/{number}").set_everywhere("agent.kwargs.effort", 1))
    account.entry(run_of(f"x/{number}").set_everywhere("timeout_multiplier", 2))
    copy = account.entry(edited(run_of("x/0"), [TASKS[number]]))
    Decision.objects.create(action="warn", reason="Odd.", job_key=copy.job.public_id, by=account.user)
    Report.objects.create(job_key=second.job.public_id, concern="other", text="Look.")
    Proposal.objects.create(owner=account.user, state="open", board=copy.board, ref="a@1", source="https://example.org")
    feature(entry.board)
    whole = pooled(account, cheat(number + 1), part(number + 10), part(number + 20, TASKS[:2]))
    run = account.entry(latest_run(number + 1))
    return {
        "run": run.pk,
        "pooled": whole.pk,
        "member": whole.latest_job.public_id,
        "entry": entry.pk,
        "second": second.pk,
        "job": entry.job.public_id,
        "copy": copy.board.get_absolute_url(),
    }


def counts(client, paths, names):
    found = {}
    for path in paths:
        client.get(path.format(**names))
        caches["boards"].clear()
        with CaptureQueriesContext(connection) as queries:
            response = client.get(path.format(**names))
            assert response.status_code == 200 and body(response), path
        found[path] = len(queries)
    return found


def test_each_list_makes_a_fixed_number_of_queries(maintainer, visitor, monkeypatch):
    # Each of a page's few grids has queries of its own.
    monkeypatch.setattr("boards.views.agents.GRIDS", 1)
    maintainer.entry(latest_run(0))
    names = add_rows(maintainer, 0)
    few = counts(visitor, PUBLIC, names) | counts(maintainer.browser, SIGNED_IN, names)
    for number in (1, 2, 3):
        add_rows(maintainer, number)
    many = counts(visitor, PUBLIC, names) | counts(maintainer.browser, SIGNED_IN, names)
    assert few == many
    assert many == PUBLIC | SIGNED_IN

"""No list makes a query for each of its rows."""

from django.core.cache import caches
from django.db import connection
from django.test.utils import CaptureQueriesContext

from boards.leaderboard.featured import feature
from boards.models import Decision, Report
from tests.conftest import body
from tests.jobs import TASKS, run_of
from tests.odd_jobs import edited

BOARD = "/boards/shell-basics/"
PUBLIC = {
    **dict.fromkeys(
        [
            "/",
            "/boards/",
            "/datasets/",
            "/datasets/shell-basics/",
            "/agents/",
            "/agent/?name=scripted",
            "/model/?name=x/0",
            "/moderation/",
        ],
        0,
    ),
    **dict.fromkeys(
        [
            BOARD + view
            for view in (
                "",
                "?sort=model",
                "?status=history",
                "trade-offs/",
                "tasks/",
                "task/?name=to-csv",
                "breakdown/",
                "entries.csv",
                "entries.json",
                "entries.md",
                "feed.atom",
            )
        ],
        0,
    ),
    **dict.fromkeys(
        [
            "{copy}likeness/",
            "/entries/{entry}/",
            "/jobs/{job}/",
            "/jobs/{job}/files/",
            "/compare/?entry={entry}&entry={second}",
        ],
        0,
    ),
    **dict.fromkeys(
        ["/api/v1/boards", "/api/v1/boards/shell-basics/entries", "/api/v1/datasets", "/api/v1/entries/{entry}/trials"],
        0,
    ),
}
SIGNED_IN = dict.fromkeys(
    ["/bench/", "/moderation/queue/", "/admin/boards/board/", "/admin/catalog/dataset/", "/admin/catalog/release/"], 0
)


def add_rows(account, number):
    """Something more for every list: entries of each kind, twins, a board, a decision and a report."""
    entry, second = (account.entry(run_of(f"x/{number}").set_everywhere("agent.kwargs.effort", n)) for n in (1, 2))
    account.entry(run_of(f"x/{number}").set_everywhere("agent.kwargs.effort", 1))
    account.entry(run_of(f"x/{number}").set_everywhere("timeout_multiplier", 2))
    copy = account.entry(edited(run_of("x/0"), [TASKS[number]]))
    Decision.objects.create(action="warn", reason="Odd.", job_key=copy.job.public_id, by=account.user)
    Report.objects.create(job_key=second.job.public_id, concern="other", text="Look.")
    feature(entry.board)
    return {"entry": entry.pk, "second": second.pk, "job": entry.job.public_id, "copy": copy.board.get_absolute_url()}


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


def test_each_list_makes_a_fixed_number_of_queries(maintainer, visitor):
    names = add_rows(maintainer, 0)
    few = counts(visitor, PUBLIC, names) | counts(maintainer.browser, SIGNED_IN, names)
    for number in (1, 2, 3):
        add_rows(maintainer, number)
    many = counts(visitor, PUBLIC, names) | counts(maintainer.browser, SIGNED_IN, names)
    print("COUNTS", many, {k: (v, many[k]) for k, v in few.items() if v != many[k]})
    assert few == many == PUBLIC | SIGNED_IN

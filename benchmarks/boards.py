"""A board of 10,000 entries and a million trials, beside one of 100 entries."""

import random
import subprocess
import sys
import uuid

from benchmarks.jobs import archive
from benchmarks.measuring import medians, ms, report, site_on, uncached, upload_seconds
from tests.jobs import ROOT

N_TASKS = 100
BOARD = f"/boards/load-{N_TASKS}/"


def run(database):
    with site_on(database, N_TASKS) as large, site_on(database, N_TASKS) as small:
        queries = []
        for site, n_entries in ((large, 10_000), (small, 100)):
            upload_seconds(site, archive("first", N_TASKS))
            command = [sys.executable, "-m", "benchmarks.boards", str(n_entries)]
            queries.append(int(subprocess.check_output(command, env=site.env, cwd=ROOT)))
        slow, fast = medians(large.url + BOARD, small.url + BOARD, rewrite=uncached)
        report("Board of 10,000 entries over one of 100", slow / fast, at_most=1.5, detail=ms(slow, fast))
        report("Its extra queries", abs(queries[0] - queries[1]), at_most=0, detail=f"{queries[0]} in all")


def fill(n_entries):
    """Copy the site's one entry with other scores, and print the number of queries of its board's page."""
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from boards.leaderboard.ranking import refresh_boards
    from boards.models import Entry, Trial
    from catalog.changes import exclusive_write

    entry, dice = Entry.objects.get(), random.Random(0)
    first, job, detail = entry.pk, entry.job, entry.detail
    columns = ", ".join(f'"{field.column}"' for field in Trial._meta.fields if field.name not in ("id", "entry"))
    with exclusive_write(), connection.cursor() as cursor:
        for number in range(n_entries - 1):
            job.pk, job.public_id = None, str(uuid.uuid4())
            job.save()
            entry.pk, entry.job, entry.score = None, job, dice.random()
            entry.model = entry.series = f"example/{number}"
            entry.save()
            detail.entry = entry
            detail.save(force_insert=True)
            trials = f"SELECT %s, {columns} FROM boards_trial WHERE entry_id = %s"
            cursor.execute(f"INSERT INTO boards_trial (entry_id, {columns}) {trials}", [entry.pk, first])
        refresh_boards([entry.board_id])
    if connection.vendor == "postgresql":
        # Autovacuum would get to it within a minute, in the middle of the measurement.
        connection.cursor().execute("VACUUM ANALYZE")
    with CaptureQueriesContext(connection) as queries:
        assert Client().get(BOARD, headers={"Host": "localhost"}).status_code == 200
    print(len(queries))


if __name__ == "__main__":
    import django

    django.setup()
    fill(int(sys.argv[1]))

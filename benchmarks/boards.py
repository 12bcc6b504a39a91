"""A board of 10,000 entries and a million trials, beside one of 100 entries."""

from benchmarks.copies import fill_board
from benchmarks.jobs import archive
from benchmarks.measuring import medians, ms, report, site_on, upload_seconds

N_TASKS = 100
SLUG = f"load-{N_TASKS}"


def run(database):
    with site_on(database, N_TASKS) as large, site_on(database, N_TASKS) as small:
        for site, n_entries in ((large, 10_000), (small, 100)):
            upload_seconds(site, archive("first", N_TASKS))
            fill_board(site, SLUG, n_entries)
        slow, fast = medians(*(f"{site.url}/boards/{SLUG}/" for site in (large, small)), forgetting=[large, small])
        report("Board of 10,000 entries over one of 100", slow / fast, at_most=1.5, detail=ms(slow, fast))

"""Every GET route with nothing cached: beside a small board's page, and beside itself at a tenth of the size."""

import json
import re
import subprocess
import sys
import time
from collections import Counter
from statistics import median

import requests

from benchmarks import jobs
from benchmarks.copies import fill_board
from benchmarks.measuring import forget, ms, report, site_on, upload_seconds
from benchmarks.pools import shard
from tests.jobs import ROOT, JobFiles

SMALL_BOARD = "/boards/load-89/"
ROUNDS = 7
# Whole-board exports, full lists of digests or names, and downloads. They may take ten times as long, and a bit.
GROWS = re.compile(
    r"entries\.<|/api/v1/datasets/<str:slug>[ ?]|format=csv|/api/v1/boards/<str:slug> |/archive|/jobs/.*/files/<"
    r"|download\.zip|trials\.csv|/api/v1/snapshots/"
)


def run(database):
    with site_on(database) as large, site_on(database) as tenth:
        fill(large, 8728, 10_000)
        fill(tenth, 873, 1000)
        measure(large, tenth)


def fill(site, n_tasks, n_entries):
    """Boards of n_tasks by 200 entries, n_tasks by none and 100 by n_entries.

    The empty one follows the first. Also runs of half the tasks, baselines, a pool, a job whose passes are all
    flagged, a history of two runs and an imitation.
    """
    empty = jobs.catalog(n_tasks, "empty") | {"follows": f"load-{n_tasks}"}
    for dataset in (*map(jobs.catalog, (89, 100, n_tasks)), empty):
        (site.folder / "catalog.json").write_text(json.dumps(dataset))
        site.manage("catalog", "load", site.folder / "catalog.json")
    for size, n_copies in ((89, 100), (100, n_entries), (n_tasks, 200)):
        for name in "abc":
            upload_seconds(site, jobs.archive(f"{name}-{size}", size, 1, 0))
        fill_board(site, f"load-{size}", n_copies)
    for size in (100, n_tasks):
        upload_seconds(site, jobs.made_up_job(f"half-{size}", size, 1, 0, part=slice(None, None, 2)).tar())
    for number in range(1, 11):
        upload_seconds(site, shard(number, 10, "pooled", n_tasks, trajectory_kb=0), "?pool=shards")
    upload_seconds(site, jobs.made_up_job("flagged", n_tasks, 1, 2, commands=["cat /tests/test.sh"]).tar())
    for year in (b"2025", b"2024"):
        files = jobs.made_up_job(f"again-{year.decode()}", n_tasks, 1, 0, model="example/again").encoded()
        earlier = {path: re.sub(rb'(?<=ed_at": ")\d{4}', year, data) for path, data in files.items()}
        upload_seconds(site, JobFiles(earlier).tar())
    first = jobs.tasks(1)["task-00000"]["digest"].encode()
    imitation = jobs.made_up_job("imitation", n_tasks, 1, 0)
    imitation.files = {path: data.replace(first, first[:-4] + b"0000") for path, data in imitation.encoded().items()}
    upload_seconds(site, imitation.tar())
    for agent in (b"oracle", b"nop"):
        files = jobs.made_up_job(agent.decode(), n_tasks, 1, 0).encoded()
        baseline = JobFiles({path: data.replace(b"scripted", agent) for path, data in files.items()})
        assert site.upload(site.key, baseline).json()["entries"][0]["status"] == "baseline"
    site.manage("maintainer", "benchmark")


def measure(large, tenth, only=""):
    for site in (large, tenth):
        found = subprocess.check_output([sys.executable, "-m", "benchmarks.addresses"], env=site.env, cwd=ROOT)
        site.addresses, site.cookies = json.loads(found)
    rows, unmeasured = [], Counter()
    for label in filter(re.compile(only).search, large.addresses):
        # As a visitor where that is allowed. The owner of every job is also a maintainer.
        signed_in = get(large, large.addresses[label], False)[0] != 200
        if signed_in and (status := get(large, large.addresses[label], True)[0]) != 200:
            unmeasured[status] += 1
            continue
        turns = (
            (large, large.addresses[label], signed_in),
            (tenth, tenth.addresses[label], signed_in),
            (large, SMALL_BOARD, False),
        )
        # A million trials take most of a minute.
        n_rounds, n_unmeasured = (1, 0) if "trials.csv" in label else (ROUNDS, 1)
        times = [[get(*turn)[1] for turn in turns] for _ in range(n_rounds + n_unmeasured)][n_unmeasured:]
        rows.append((label, *(median(each) for each in zip(*times, strict=True))))
    print(f"  {len(rows)} addresses answer a GET with 200. The others, by status: {dict(unmeasured)}")
    bounded = [row for row in rows if not GROWS.search(row[0])]
    report_worst(
        "over a small board's page", [(own / small, label, own, small) for label, own, _, small in bounded], 10
    )
    report_worst("over itself at a tenth", [(own / part, label, own, part) for label, own, part, _ in bounded], 3)
    growing = [(own / part, label, own, part) for label, own, part, _ in rows if GROWS.search(label)]
    report_worst("which grows with its length, over itself at a tenth", growing, 12)


def get(site, path, signed_in):
    forget(site)
    credentials = {"cookies": site.cookies, "headers": {"Authorization": f"Bearer {site.key}"}} if signed_in else {}
    started = time.perf_counter()
    status = requests.get(site.url + path, allow_redirects=False, timeout=300, **credentials).status_code
    assert status < 500, path
    return status, time.perf_counter() - started


def report_worst(measure, rows, at_most):
    """Every miss, and the three slowest in any case."""
    for position, (ratio, label, *seconds) in enumerate(sorted(rows, reverse=True)):
        if position < 3 or ratio > at_most:
            report(f"{label} {measure}", ratio, at_most=at_most, detail=ms(*seconds))

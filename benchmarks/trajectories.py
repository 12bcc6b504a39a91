"""A later page of a 60 MB trajectory, beside one of a small trajectory."""

import re
from pathlib import Path

from benchmarks.jobs import made_up_job
from benchmarks.measuring import medians, ms, report, site_on


def run(database):
    with site_on(database, 1) as site:
        pages = []
        for name, kilobytes, start in (("long", 60_000, 20_011), ("short", 200, 31)):
            entry = site.upload(site.key, made_up_job(name, 1, trajectory_kb=kilobytes)).json()["entries"][0]
            pages.append(
                site.get(f"/api/v1/entries/{entry['id']}/trials").json()["results"][0]["url"] + f"?from={start}"
            )
            assert f'id="step-{start + 29}"' in site.get(pages[-1]).text
        slow, fast = medians(*pages)
        report("A later page of a 60 MB trajectory over one of 200 KB", slow / fast, at_most=3, detail=ms(slow, fast))
        report("Peak megabytes of a web process", peak_of_workers(site), at_most=300)


def peak_of_workers(site):
    server = site.server.popen.pid
    workers = Path(f"/proc/{server}/task/{server}/children").read_text().split()
    peaks = (re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1] for pid in workers)
    return max(map(int, peaks)) * 1024 / 10**6

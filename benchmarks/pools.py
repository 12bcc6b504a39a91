"""Adding a pool's 100th shard, against adding its 10th."""

from statistics import median

from benchmarks.jobs import made_up_job
from benchmarks.measuring import ms, report, site_on, upload_seconds

N_TASKS, N_SHARDS, ROUNDS = 8728, 100, 7


def shard(number, n_shards, name, n_tasks=N_TASKS, **options):
    part = slice(n_tasks * (number - 1) // n_shards, n_tasks * number // n_shards)
    return made_up_job(f"{name}-{number}", n_tasks, part=part, model=f"example/{name}", **options).tar()


def run(database):
    """Two pools stop one shard short. Each round adds the last shard to both, and then deletes it."""
    with site_on(database, N_TASKS) as site:
        for last in (N_SHARDS, 10):
            for number in range(1, last):
                upload_seconds(site, shard(number, N_SHARDS, f"of-{last}", trajectory_kb=0), f"?pool=of-{last}")
        times = [[_add_last(site, last) for last in (N_SHARDS, 10)] for _ in range(ROUNDS)]
    slow, fast = map(median, zip(*times, strict=True))
    report("Adding a pool's 100th shard over adding its 10th", slow / fast, at_most=3, detail=ms(slow, fast))


def _add_last(site, last):
    job_id = made_up_job(f"of-{last}-{last}", N_TASKS, part=slice(1)).summary["id"]
    seconds = upload_seconds(site, shard(last, N_SHARDS, f"of-{last}"), f"?pool=of-{last}")
    (entry,) = site.get(f"/api/v1/jobs/{job_id}").json()["pooled"]
    assert (entry["n_jobs"], entry["status"]) == (last, "ranked"), entry["findings"]
    site.send("DELETE", f"/api/v1/jobs/{job_id}", site.key).raise_for_status()
    return seconds

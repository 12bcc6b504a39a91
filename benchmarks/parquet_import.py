"""Imports a parquet file of 8,728 tasks and one a tenth as large, and compares time and peak memory.

Run it from the checkout: python benchmarks/parquet_import.py
"""

import io
import os
import random
import subprocess
import sys
import tarfile
import time
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

MANAGE = Path(__file__).parents[1] / "manage.py"
TASKS = 8_728
MAX_MEGABYTES = 500
# Ten times the tasks, with room for a noisy machine.
MAX_RATIO = 13


def packed_task(number: int) -> bytes:
    files = {
        "task.toml": f'[metadata]\nsplit = "{"train" if number % 5 else "test"}"\n'.encode(),
        "instruction.md": f"Repair module {number}.\n".encode() * 50,
        "environment/Dockerfile": b"FROM python:3.12\nCOPY data /data\n",
        # Does not compress, so the file is too large to hold in memory twice.
        "environment/data/input.bin": random.Random(number).randbytes(30_000),
        "solution/solve.sh": f"echo {number} > /answer\n".encode(),
        "tests/test.sh": f"grep -x {number} /answer\n".encode(),
    }
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz", compresslevel=1) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def write_parquet(path: Path, n_tasks: int) -> None:
    import pyarrow.parquet

    rows = [{"path": f"task-{number}.tar.gz", "task_binary": packed_task(number)} for number in range(n_tasks)]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)


def manage(folder: Path, *arguments: str) -> tuple[float, float]:
    """The command's seconds and peak megabytes."""
    environment = {
        name: value for name, value in os.environ.items() if name not in ("DATABASE_URL", "CELERY_BROKER_URL")
    }
    environment["HBENCH_DATA_DIR"] = str(folder / "data")
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, MANAGE, *arguments], env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"manage.py {' '.join(arguments)} failed.")
    return time.perf_counter() - started, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 10**6


def measure(n_tasks: int) -> tuple[float, float]:
    with TemporaryDirectory() as name:
        path = (folder := Path(name)) / "tasks.parquet"
        # In a process of its own, because a child's peak memory starts at its parent's.
        with get_context("spawn").Pool(1) as pool:
            pool.apply(write_parquet, (path, n_tasks))
        manage(folder, "setup")
        seconds, megabytes = manage(folder, "catalog", "add", "generated@1.0", "--from", str(path))
        print(f"{n_tasks:,} tasks, {path.stat().st_size / 10**6:.0f} MB: {seconds:.1f} s, peak {megabytes:.0f} MB")
    return seconds, megabytes


if __name__ == "__main__":
    (small, _), (large, peak) = measure(round(TASKS / 10)), measure(TASKS)
    print(f"Ten times the tasks took {large / small:.1f} times as long, start-up included (at most {MAX_RATIO}).")
    print(f"Peak memory was {peak:.0f} MB (under {MAX_MEGABYTES}).")
    sys.exit(large / small > MAX_RATIO or peak >= MAX_MEGABYTES)

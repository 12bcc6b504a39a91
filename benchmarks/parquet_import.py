"""Imports a parquet file of 8,728 tasks and one a tenth as large, and compares time and peak memory."""

import io
import random
import tarfile

import pyarrow.parquet

from benchmarks.measuring import command_cost, ms, report, site_on


def run(database):
    with site_on(database) as site:
        costs, path = [], site.folder / "tasks.parquet"
        for n_tasks in (873, 8728):
            rows = [{"path": f"task-{number}.tar.gz", "task_binary": packed_task(number)} for number in range(n_tasks)]
            pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)
            costs.append(command_cost(site, "catalog", "add", f"generated-{n_tasks}@1.0", "--from", path))
    (small, _), (large, peak) = costs
    report("Ten times the parquet tasks, start-up included", large / small, at_most=12, detail=ms(large, small))
    report("Peak megabytes, 8,728 parquet tasks", peak, at_most=500)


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

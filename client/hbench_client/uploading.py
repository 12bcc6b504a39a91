"""Uploads a job, and waits until the site has read it."""

import os
import time
from pathlib import Path
from typing import IO, Any

from tqdm import tqdm

from hbench_client.packing import packed
from hbench_client.site import Json, Site

OPTIONS = ("draft", "pool", "team")


class _Watched:
    """A file that moves a progress bar. A retry seeks back to its start, and the bar with it."""

    def __init__(self, file: IO[bytes], bar: "tqdm[Any]") -> None:
        self._file, self._bar = file, bar
        self.tell, self.seek = file.tell, file.seek

    def __len__(self) -> int:
        return int(self._bar.total or 0)

    def read(self, size: int = -1) -> bytes:
        data = self._file.read(size)
        self._bar.update(self.tell() - self._bar.n)
        return data


def upload(site: Site, job: Path, options: Json, patience: float) -> Json:
    """Raises SiteError. After `patience` seconds of waiting it returns the 202's body, which has no `job`."""
    # Without `draft`, the job's owner decides.
    query = {key: str(options[key]) for key in OPTIONS if key in options}
    with packed(job, site.token) as archive:
        size = os.fstat(archive.fileno()).st_size
        with tqdm(desc=job.name, total=size, unit="B", unit_scale=True, leave=False, disable=None) as bar:
            headers = {"Content-Type": "application/gzip"}
            answer = site.ask("POST", "uploads", params=query, data=_Watched(archive, bar), headers=headers)
    started = time.monotonic()
    while "status_url" in answer and (waited := time.monotonic() - started) < patience:
        time.sleep(min(0.2 + waited / 4, 5))
        # By its id, so that the token goes to no other address than the site's.
        answer = site.ask("GET", f"uploads/{answer['status_url'].rpartition('/')[2]}")
    return answer


def deciding_entries(answer: Json) -> list[Json]:
    """The job's entries, with its pooled entry in place of each that is part of one."""
    return [*answer.get("pooled", ()), *(each for each in answer["entries"] if each.get("standing") != "pooled")]

"""A job's folder as a zip, with the files that its pages serve: text only, and with secrets hidden.

A tar would need each file's size first, so a large log would have to be hidden before a byte of it was sent.
"""

import io
import zipfile
from collections.abc import Iterable, Iterator

from django.conf import settings
from django.core.files.storage import default_storage
from django.utils.text import slugify

from boards.jobfiles.secrets import Secrets
from boards.jobfiles.valid_json import hide_in_json
from boards.jobfiles.values import text
from boards.jobs.storage import ListedFile, WholePack
from boards.models import Job, Trial
from boards.models.entry_queries import EntryQuerySet

# In bytes. File systems take no longer name.
LONGEST_NAME = 255
# Hiding can lengthen a file, so this is well below the 2 GiB from which zipfile needs to be told.
LARGE = 2**27


def folder_name(job: Job) -> str:
    """With the start of its id, so that jobs of one name can be unpacked side by side."""
    return slugify(f"{job.name[:60]} {job.public_id[:8]}") or "job"


def zipped(job: Job, entries: EntryQuerySet) -> Iterator[bytes]:
    """With the trials of these entries. The first, empty piece comes once the pack is open, or FileNotFoundError."""
    # With the pack's name in the same query, the offsets are this pack's.
    trials = Trial.objects.filter(entry__in=entries.filter(job=job, job__pack=job.pack), files_at__isnull=False)
    folders = list(trials.order_by("files_at").values_list("name", "key", "files_at"))
    with default_storage.open(job.pack) as stored:
        pack, sent, root = WholePack(job, stored), _Unsent(), folder_name(job)
        yield b""
        with zipfile.ZipFile(sent, "w") as archive:
            for path, file in _files(pack, job, folders):
                member = zipfile.ZipInfo(f"{root}/{path}", job.uploaded_at.timetuple()[:6])
                member.compress_type, member.external_attr = zipfile.ZIP_DEFLATED, 0o100644 << 16
                with archive.open(member, "w", force_zip64=file.size > LARGE) as content:
                    for piece in _hidden(pack.secrets, file, pack.unredacted_chunks(file)):
                        content.write(piece)
                        yield sent.take()
        yield sent.take()


def _files(
    pack: WholePack, job: Job, trials: Iterable[tuple[str, str, int | None]]
) -> Iterator[tuple[str, ListedFile]]:
    def inside(offset: int) -> list[tuple[str, ListedFile]]:
        files = sorted(pack.files(offset).values(), key=lambda file: file.address)
        return [("/".join(map(_safe, file.path.split("/"))), file) for file in files if file.is_text]

    yield from (own := inside(job.files_at))
    taken = {path.partition("/")[0] for path, _ in own}
    for name, key, offset in trials:
        # As in its result.json, by which Harbor finds it. Two names may be equal once they are hidden.
        if (folder := _safe(pack.secrets.hide(name))) in taken:
            folder = _safe(f"{folder}-{key}")
        taken.add(folder)
        yield from ((f"{folder}/{path}", file) for path, file in inside(offset or 0))


def _safe(name: str) -> str:
    """One step of a path, which stays in its folder on any system."""
    name = name.replace("\\", "_").replace("/", "_") if name.strip(". ") else f"_{name}"
    return name if len(name.encode()) <= LONGEST_NAME else text(name, LONGEST_NAME // 4)


def _hidden(secrets: Secrets, file: ListedFile, chunks: Iterator[bytes]) -> Iterable[bytes]:
    if file.path.endswith(".json") and file.size <= settings.JOB_LIMITS.trial_json_bytes:
        return [hide_in_json(secrets, b"".join(chunks))]
    return secrets.hide_stream(chunks)


class _Unsent(io.RawIOBase):
    """What zipfile has written. As it cannot seek here, it puts each size after the file."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._pieces.append(data)
        return len(data)

    def take(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)

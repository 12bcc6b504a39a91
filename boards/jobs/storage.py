"""A job's archive and pack in storage. What is `unredacted` or a `record` has its secrets in it."""

import io
import json
import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import islice
from typing import IO, Any, NamedTuple

from django.conf import settings
from django.core.files.storage import FileSystemStorage, default_storage

from boards.jobfiles import pack
from boards.jobfiles.archive import LONGEST_PATH
from boards.jobfiles.folder import Folder
from boards.jobfiles.secrets import Secrets
from boards.jobfiles.trajectory_files import PlacedStep, Trajectories, TrajectoryFile, parse_trajectory
from boards.jobfiles.trajectory_parts import LARGE, split
from boards.jobfiles.values import Json, parse_object
from boards.models import Job, Proposal, Upload
from redaction.dummies import Dummies
from redaction.keys import REACH

PACKS, ARCHIVES = "packs", "archives"


class ListedFile(NamedTuple):
    path: str
    address: int
    size: int
    is_text: bool


@dataclass(frozen=True)
class SavedPack:
    name: str
    size: int
    secrets_at: int
    # Where each list of files starts: by trial folder, and under "" the job's own.
    files_at: dict[str, int]
    # Where the parts of its trajectories are listed, by the folder of each trial that has large ones.
    parts_at: dict[str, int]


def save_pack(folder: Folder, secrets: Secrets) -> SavedPack:
    """Add the lists of files and the secrets to the folder's pack, and store it. No secret goes into the database."""
    lists: dict[str, list[tuple[str, int, int, bool]]] = {"": [], **{name: [] for name in folder.trials}}
    shown = cache(lambda name: secrets.hide_name(name.replace("\n", "\0"), LONGEST_PATH))
    for path, file in sorted(folder.files.items()):
        child, _, rest = path.partition("/")
        owner, name = (child, rest) if child in folder.trials else ("", path)
        lists[owner].append((shown(name), folder.pack.address(file), file.size, file.is_text))
    files_at = {owner: folder.pack.append_record(files) for owner, files in lists.items()}
    large = (
        name
        for name in folder.trials
        if sum(size for path, _, size, _ in lists[name] if _may_be_a_trajectory(path)) > LARGE
    )
    parts_at = {name: _append_parts(folder, name, shown) for name in large}
    secrets_at = folder.pack.append_record(secrets.values)
    saved = SavedPack(f"{PACKS}/{uuid.uuid4()}", folder.pack.file.tell(), secrets_at, files_at, parts_at)
    save_durably(saved.name, folder.pack.file)
    return saved


def _may_be_a_trajectory(path: str) -> bool:
    return path.endswith(".json") and ("trajectory" in path or "agent/" in path)


def read_trajectory(size: int, content: Callable[[], bytes]) -> TrajectoryFile | None:
    """One that is too large is not read at all."""
    return parse_trajectory(content()) if size <= settings.JOB_LIMITS.trial_json_bytes else None


def _append_parts(folder: Folder, trial: str, shown: Callable[[str], str]) -> int:
    def load(path: str) -> TrajectoryFile | None:
        name = f"{trial}/{path}"
        return read_trajectory(folder.files[name].size, lambda: b"".join(folder.chunks(name)))

    def keep(part: list[PlacedStep]) -> int:
        return folder.pack.append_record([step._replace(path=shown(step.path)) for step in part])

    trajectories = Trajectories(set(folder.trials[trial]), lru_cache(maxsize=1)(load))
    return folder.pack.append_record({shown(first): split(trajectories, first, keep) for first in trajectories.firsts})


def save_durably(name: str, file: Any) -> None:
    try:
        file.flush()
        os.fsync(file.fileno())
        default_storage.save(name, file)
    except BaseException:
        with suppress(Exception):
            default_storage.delete(name)
        raise


def stored_names() -> set[str]:
    """Every archive and pack in storage. Neither ever changes under its name."""
    names: set[str] = set()
    for folder in (ARCHIVES, PACKS):
        with suppress(FileNotFoundError):
            names.update(f"{folder}/{name}" for name in default_storage.listdir(folder)[1])
    return names


def wanted_names(database: str = "default") -> set[str]:
    """Every archive and pack that the database refers to."""
    uploads = Upload.objects.kept().using(database).only("pk")
    packs = Job.objects.using(database).values_list("pack", flat=True)
    return {*packs, *(upload.archive_name for upload in uploads), *Proposal.objects.using(database).file_names()}


def tail_start(file: ListedFile, length: int) -> int:
    """Where to read from, to hide and show its last `length` characters. One takes up to four bytes."""
    return max(file.size - 4 * (length + 2 * REACH), 0)


class Pack:
    def __init__(self, job: Job) -> None:
        self.job = job

    @cached_property
    def secrets(self) -> Secrets:
        return Secrets(self.unredacted_record(self.job.secrets_at))

    def files(self, offset: int | None) -> dict[str, ListedFile]:
        if offset is None:
            return {}
        return {path: ListedFile(path, *rest) for path, *rest in self.unredacted_record(offset)}

    def unredacted_record(self, offset: int) -> Any:
        with self._open_at(offset) as stream:
            return pack.read_record(stream)

    def stream(self, file: ListedFile) -> Iterator[bytes]:
        return self.secrets.hide_stream(self.unredacted(file))

    def tail(self, file: ListedFile, length: int) -> tuple[str, bool]:
        """As `Secrets.hide_output`."""
        data = b"".join(self.unredacted(file, tail_start(file, length)))
        return self.secrets.hide_output(data.decode(errors="replace"), length)

    def unredacted(self, file: ListedFile, start: int = 0) -> Iterator[bytes]:
        with self._open_at(file.address // pack.BLOCK) as stream:
            yield from pack.chunks(stream, file.address, file.size, start)

    def unredacted_object(self, file: ListedFile) -> Json | None:
        return parse_object(Dummies().restored(b"".join(self.unredacted(file))))

    @contextmanager
    def _open_at(self, offset: int) -> Iterator[IO[bytes]]:
        if self.job.pack_version > pack.VERSION:
            raise pack.UnknownVersion(self.job.pack_version)
        file: Any
        with default_storage.open(self.job.pack) as file:
            if isinstance(default_storage, FileSystemStorage):
                file.seek(offset)
                yield file
            else:
                # Reading the file itself would first download all of it.
                with closing(file.obj.get(Range=f"bytes={offset}-")["Body"]) as body:
                    yield body


class WholePack:
    """For reading most of a pack: it is opened or downloaded once, and neighbouring files share a block."""

    def __init__(self, job: Job, file: IO[bytes]) -> None:
        if job.pack_version > pack.VERSION:
            raise pack.UnknownVersion(job.pack_version)
        self._file, self._block = file, lru_cache(maxsize=4)(self._read_block)
        self.n_bytes_read = self.n_bytes_unpacked = 0
        self.secrets = Secrets(self.record(job.secrets_at))

    def files(self, offset: int) -> dict[str, ListedFile]:
        return {path: ListedFile(path, *rest) for path, *rest in self.record(offset)}

    def unredacted(self, file: ListedFile, start: int = 0) -> bytes:
        return b"".join(self.unredacted_chunks(file, start))

    def unredacted_chunks(self, file: ListedFile, start: int = 0) -> Iterator[bytes]:
        self.n_bytes_read += file.size
        n_before, skip = divmod(file.address % pack.BLOCK + start, pack.BLOCK)
        blocks = islice(self._blocks(file.address // pack.BLOCK), n_before, None)
        return pack.cut(blocks, skip, file.size - start)

    def record(self, offset: int) -> Any:
        return json.loads(self.unparsed_record(offset))

    def unparsed_record(self, offset: int) -> bytes:
        return self._read_block(offset)[0]

    def _blocks(self, offset: int) -> Iterator[bytes]:
        while True:
            block, offset = self._block(offset)
            yield block

    def _read_block(self, offset: int) -> tuple[bytes, int]:
        self._file.seek(offset)
        block = next(pack.blocks(self._file))
        self.n_bytes_unpacked += len(block)
        return block, self._file.tell()


class _Ranges(io.RawIOBase):
    """An object in a bucket. Reading the storage's own file would first download all of it."""

    def __init__(self, stored: Any) -> None:
        self._stored, self._position = stored, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (self._position if whence == os.SEEK_CUR else 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        data = self._stored.get(Range=f"bytes={self._position}-{self._position + len(buffer) - 1}")["Body"].read()
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


@contextmanager
def read_in_ranges(name: str) -> Iterator[IO[bytes]]:
    file: Any
    with default_storage.open(name) as file:
        yield file if isinstance(default_storage, FileSystemStorage) else io.BufferedReader(_Ranges(file.obj), 2**20)


def stored_secrets(job: Job) -> Secrets:
    """Where the pack is lost, keys are still hidden by their shape."""
    with suppress(FileNotFoundError, EOFError):
        return Pack(job).secrets
    return Secrets()

"""Packs a job's folder, with its keys hidden. The folder itself is not changed."""

import hashlib
import json
import mmap
import os
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile, TemporaryFile
from typing import IO, Any

from hbench_client.keys import Keys, pieces

# The plugin's own.
STATE, JOURNAL = "hbench-run.json", "hbench-receipts.jsonl"
MANIFEST = "manifest.json"
OUTLINE = ("config.json", "lock.json", "result.json", "job.log")


def read_json(path: Path) -> dict[str, Any]:
    """Empty for a file that is missing or broken. The site says what is wrong with those."""
    with suppress(OSError, ValueError):
        if isinstance(document := json.loads(path.read_bytes()), dict):
            return document
    return {}


def keys_of(folder: Path, token: str) -> Keys:
    return Keys([read_json(folder / name) for name in ("config.json", "lock.json")], token)


@contextmanager
def packed(job: Path, token: str, only_outline: bool = False) -> Iterator[IO[bytes]]:
    """An archive is sent as it is. `only_outline` leaves out all that decides neither board nor status."""
    if not job.is_dir():
        with job.open("rb") as archive:
            yield archive
        return
    keys, name, manifest = keys_of(job, token), job.resolve().name, read_json(job / MANIFEST)
    hashes = manifest["files"] if isinstance(manifest.get("files"), dict) else {}
    with TemporaryFile() as archive:
        with tarfile.open(fileobj=archive, mode="w:gz", compresslevel=3) as tar:
            for path in _files(job):
                inner = path.relative_to(job).as_posix()
                is_outline = path.name in OUTLINE and inner.count("/") < 2
                if inner not in (STATE, JOURNAL, MANIFEST if hashes else "") and (is_outline or not only_outline):
                    _add(tar, path, f"{name}/{inner}", keys, hashes)
            if hashes and not only_outline:
                with SpooledTemporaryFile() as file:
                    file.write(json.dumps(manifest).encode())
                    _add_written(tar, f"{name}/{MANIFEST}", file)
        archive.seek(0)
        yield archive


def _files(job: Path) -> Iterator[Path]:
    """Links are listed, and never followed."""
    for parent, folders, files in os.walk(job, onerror=_fail):
        folders.sort()
        yield from (Path(parent, each) for each in sorted(files))
        yield from (Path(parent, each) for each in folders if Path(parent, each).is_symlink())


def _fail(error: OSError) -> None:
    raise error


def _add(tar: tarfile.TarFile, path: Path, name: str, keys: Keys, hashes: dict[str, str]) -> None:
    if path.is_symlink() or not path.is_file() or not path.stat().st_size:
        tar.add(path, name, recursive=False)
        return
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if not (spans := keys.spans(data)):
            _add_written(tar, name, file, len(data))
            return
        with SpooledTemporaryFile(2**24) as hidden:
            digest = hashlib.sha256()
            for piece in pieces(data, spans):
                hidden.write(piece)
                digest.update(piece)
            # hbench's manifest must go on showing whether anything else has changed the file.
            if hashes.get(inner := name.partition("/")[2]) == f"sha256:{hashlib.sha256(data).hexdigest()}":
                hashes[inner] = f"sha256:{digest.hexdigest()}"
            _add_written(tar, name, hidden)


def _add_written(tar: tarfile.TarFile, name: str, file: IO[bytes], size: int | None = None) -> None:
    member = tarfile.TarInfo(name)
    member.size = file.tell() if size is None else size
    file.seek(0)
    tar.addfile(member, file)

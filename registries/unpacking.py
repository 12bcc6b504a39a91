"""Unpacks untrusted archives into a temporary folder."""

import gzip
import os
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO

from registries import limits
from registries.published import RegistryError
from registries.task_files import SizeLimit, link_target

_LONGEST_PATH = 4096
_DEEPEST_PATH = 100
_NAMED_IN_UTF_8 = 0x800


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix="hbench-registry-") as folder:
        yield Path(os.path.realpath(folder))


class _Tree:
    """Links are made last, so nothing is ever written through one."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.links: dict[Path, str] = {}

    def place(self, name: str) -> Path:
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts:
            raise RegistryError(f"the path {name} leads outside")
        if len(path.parts) > _DEEPEST_PATH:
            raise RegistryError(f"a path is more than {_DEEPEST_PATH} folders deep")
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        return self.root / path

    def add_file(self, name: str, content: IO[bytes]) -> None:
        if (path := self.place(name)).exists():
            raise RegistryError(f"it holds {name} twice")
        with content, path.open("xb") as file:
            shutil.copyfileobj(content, file)

    def add_link(self, name: str, target: str) -> None:
        self.links[self.place(name)] = target

    def finish(self) -> None:
        for link, target in self.links.items():
            if os.path.lexists(link):
                raise RegistryError(f"{link.relative_to(self.root)} is both a link and a file or folder")
            link.symlink_to(target)
        for link in self.links:
            link_target(link, self.root)


class _ShortReads(gzip.GzipFile):
    """Limits each read, because tarfile loads an extended header into memory at whatever size it states."""

    def read(self, size: int | None = -1) -> bytes:
        if size is None or not 0 <= size <= limits.SMALL_DOCUMENT_BYTES:
            raise RegistryError("a tar header is too large")
        return super().read(size)


@contextmanager
def unpacked_tar(packed: IO[bytes]) -> Iterator[Path]:
    """One task, from a gzipped tar."""
    limit = SizeLimit(limits.TASK_FILES, limits.TASK_BYTES)
    with scratch_folder() as root:
        tree = _Tree(root)
        with _ShortReads(fileobj=packed, mode="rb") as plain, tarfile.TarFile(fileobj=plain) as archive:
            for member in archive:
                limit.add(max(member.size, 0))
                if len(member.name) + len(member.linkname) > _LONGEST_PATH:
                    raise RegistryError("a path is too long")
                # tarfile keeps every member in memory, and its extended headers may be large.
                member.pax_headers = {}
                if member.isdir():
                    tree.place(member.name).mkdir(exist_ok=True)
                elif member.issym():
                    tree.add_link(member.name, member.linkname)
                elif member.isfile() and (content := archive.extractfile(member)):
                    tree.add_file(member.name, content)
                else:
                    raise RegistryError(f"{member.name} is a hard link or a device, which a task may not hold")
            # tarfile treats a damaged header as the end of the archive. Reading on makes gzip verify its checksum.
            while padding := plain.read(limits.SMALL_DOCUMENT_BYTES):
                limit.add(len(padding))
        tree.finish()
        yield root


@contextmanager
def unpacked_zip(path: Path, most_bytes: int | None = None) -> Iterator[Path]:
    """Unpacks a whole dataset, without the files that macOS adds to a zip."""
    limit = SizeLimit(limits.DATASET_FILES, most_bytes or limits.DATASET_BYTES)
    with zipfile.ZipFile(path) as archive, scratch_folder() as root:
        for member in archive.infolist():
            limit.add(member.file_size)
        tree = _Tree(root)
        for member in archive.infolist():
            name = _name_of(member)
            if name.endswith("/") or any(map(_is_litter, name.split("/"))):
                continue
            if member.flag_bits & 1:
                raise RegistryError("the zip is protected by a password")
            with archive.open(member) as content:
                if stat.S_ISLNK(member.external_attr >> 16):
                    tree.add_link(name, content.read(_LONGEST_PATH).decode())
                else:
                    tree.add_file(name, content)
        tree.finish()
        yield root


def _name_of(member: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 without saying so. Windows may write any code page, and a guess could change the digest."""
    name = member.filename
    if not member.flag_bits & _NAMED_IN_UTF_8:
        written = member.orig_filename.encode("cp437")
        written = _unicode_path(member.extra, written) or written
        try:
            name = written.decode()
        except UnicodeDecodeError:
            raise RegistryError(
                f"the name {written.decode('ascii', 'replace')} is in a Windows code page, and the zip does not say "
                "which. Make the zip with `python -m zipfile -c tasks.zip FOLDER`"
            ) from None
    made_on_windows = member.create_system == 0
    return name.replace("\\", "/") if made_on_windows else name


def _unicode_path(extra: bytes, name: bytes) -> bytes:
    """Some tools add the name in UTF-8 as the extra field `up`, which zipfile reads only from Python 3.12 on."""
    at = extra.find(b"\x01" + zlib.crc32(name).to_bytes(4, "little"))
    if at < 4 or extra[at - 4 : at - 2] != b"up":
        return b""
    return extra[at + 5 : at + int.from_bytes(extra[at - 2 : at], "little")]


def _is_litter(name: str) -> bool:
    return name in ("__MACOSX", ".DS_Store") or name.startswith("._")

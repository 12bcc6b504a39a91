"""Decompresses a tar as a stream. The format is detected from the first bytes, not from the file name."""

import bz2
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any

from isal import igzip_lib, isal_zlib

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ERRORS = (zlib.error, isal_zlib.error, lzma.LZMAError, zstd.ZstdError)
ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    rb"\x1f\x8b": partial(igzip_lib.IgzipDecompressor, flag=igzip_lib.DECOMP_GZIP),
    rb"\xfd7zXZ\0": lzma.LZMADecompressor,
    rb"BZh[1-9]1AY&SY": bz2.BZ2Decompressor,
    # pzstd starts with a frame that is to be skipped.
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": zstd.ZstdDecompressor,
}
_READ, _PIECE = 2**14, 2**17


def _decompressor_for(start: bytes) -> Any:
    return next((make() for magic, make in _DECOMPRESSORS.items() if re.match(magic, start)), None)


def has_an_archive(rest: bytes) -> bool:
    """Whether what follows the end of an archive is another."""
    start = rest.lstrip(b"\0\r\n ")
    return b"ustar" in rest or start.startswith(ZIP) or _decompressor_for(start) is not None


def decompressed(archive: IO[bytes], check_size: Callable[[int], None]) -> IO[bytes]:
    """A stream of the archive's decompressed bytes, or the archive itself if it is not compressed."""
    archive.seek(0)
    is_compressed = _decompressor_for(archive.read(10))
    archive.seek(0)
    # tarfile reads and seeks in small steps, which is far faster on a buffer than on a decompressor.
    return io.BufferedReader(_Forward(_pieces(archive), check_size), _PIECE) if is_compressed else archive


def _pieces(archive: IO[bytes]) -> Iterator[bytes]:
    """Each stream in turn, and then any other bytes as they are. `lzma.open` and `bz2.open` would drop those."""
    held = b""
    while True:
        while len(held := held.lstrip(b"\0")) < 10 and (more := archive.read(_READ)):
            held += more
        if not (stream := _decompressor_for(held)):
            break
        yield stream.decompress(held, _PIECE)
        while not stream.eof:
            if not (held := archive.read(_READ) if stream.needs_input else b"") and stream.needs_input:
                raise EOFError
            yield stream.decompress(held, _PIECE)
        held = stream.unused_data
    yield held
    yield from iter(partial(archive.read, _PIECE), b"")


class _Forward(io.RawIOBase):
    """The pieces as a file, in which one can only seek forward."""

    def __init__(self, pieces: Iterator[bytes], check_size: Callable[[int], None]) -> None:
        self._pieces, self._check_size = filter(None, pieces), check_size
        self._held, self._position = memoryview(b""), 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        piece = self._take(len(buffer))
        buffer[: len(piece)] = piece
        return len(piece)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        wanted = offset + self._position * (whence == io.SEEK_CUR)
        if wanted < self._position:
            raise io.UnsupportedOperation
        while self._position < wanted and self._take(wanted - self._position):
            pass
        return self._position

    def _take(self, n_bytes: int) -> memoryview:
        held = self._held or memoryview(next(self._pieces, b""))
        piece, self._held = held[:n_bytes], held[n_bytes:]
        self._position += len(piece)
        self._check_size(self._position)
        return piece

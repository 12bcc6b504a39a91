"""Decompresses a tar as a stream. The format is detected from the first bytes, not from the file name."""

import bz2
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable
from typing import IO, Any

from isal import igzip, isal_zlib

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ERRORS = (zlib.error, isal_zlib.error, lzma.LZMAError, zstd.ZstdError)
_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": igzip.open,
    rb"\xfd7zXZ\0": lzma.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    # pzstd starts with a frame that is to be skipped.
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": zstd.open,
}


def opener_for(start: bytes) -> Callable[[IO[bytes]], Any] | None:
    return next((opener for magic, opener in _OPENERS.items() if re.match(magic, start)), None)


def decompressed(archive: IO[bytes]) -> IO[bytes]:
    """A stream of the archive's decompressed bytes, or the archive itself if it is not compressed."""
    archive.seek(0)
    opener = opener_for(archive.read(10))
    archive.seek(0)
    # tarfile reads and seeks in small steps, which is far faster on a buffer than on a decompressor.
    return io.BufferedReader(opener(archive), 2**17) if opener else archive

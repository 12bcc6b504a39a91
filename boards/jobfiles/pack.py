"""A pack holds a job's files as zlib streams, end to end, so that any one can be read from its offset alone.

An archive's members come in any order and a gzipped tar cannot be entered in the middle.
"""

from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple

from isal import isal_zlib

_READ = 2**14
_PIECE = 2**20


class PackedFile(NamedTuple):
    offset: int
    size: int


def append(pack: IO[bytes], chunks: Iterable[bytes]) -> PackedFile:
    offset, size = pack.tell(), 0
    compressor = isal_zlib.compressobj(1)
    for chunk in chunks:
        size += len(chunk)
        pack.write(compressor.compress(chunk))
    pack.write(compressor.flush())
    return PackedFile(offset, size)


def chunks(stream: IO[bytes]) -> Iterator[bytes]:
    """The content of the file at whose offset the stream stands."""
    decompressor = isal_zlib.decompressobj()
    while not decompressor.eof:
        data = decompressor.unconsumed_tail or stream.read(_READ)
        piece = decompressor.decompress(data, _PIECE)
        if not data and not piece:
            raise EOFError("The pack ends inside a file.")
        yield piece

"""A pack holds a job's files as zlib streams, end to end, so that any one can be read from its offset alone.

An archive's members come in any order and a gzipped tar cannot be entered in the middle.
"""

import json
from collections.abc import Iterable, Iterator
from typing import IO, Any, NamedTuple

from isal import isal_zlib

from boards.jobfiles.keys import REACH, is_text, key_spans

_READ = 2**14
_PIECE = 2**20


class PackedFile(NamedTuple):
    offset: int
    size: int
    is_text: bool
    has_key: bool = False


def append(pack: IO[bytes], chunks: Iterable[bytes]) -> PackedFile:
    """Looks for keys on the way, since this is the one time that every byte passes."""
    offset, size, text, has_key, tail = pack.tell(), 0, True, False, b""
    compressor = isal_zlib.compressobj(1)
    for chunk in chunks:
        text = text if size else is_text(chunk)
        has_key = has_key or (text and any(key_spans(tail + chunk)))
        size, tail = size + len(chunk), chunk[-REACH:]
        pack.write(compressor.compress(chunk))
    pack.write(compressor.flush())
    return PackedFile(offset, size, text, has_key)


def chunks(stream: IO[bytes]) -> Iterator[bytes]:
    """The content of the file at whose offset the stream stands."""
    decompressor = isal_zlib.decompressobj()
    while not decompressor.eof:
        data = decompressor.unconsumed_tail or stream.read(_READ)
        piece = decompressor.decompress(data, _PIECE)
        if not data and not piece:
            raise EOFError("The pack ends inside a file.")
        yield piece


def append_record(pack: IO[bytes], record: object) -> int:
    """Add the site's own JSON, such as a list of files, and return its offset."""
    offset = pack.tell()
    pack.write(isal_zlib.compress(json.dumps(record).encode(), 1))
    return offset


def read_record(stream: IO[bytes]) -> Any:
    return json.loads(b"".join(chunks(stream)))

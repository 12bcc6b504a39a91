import io
import random
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from boards.jobfiles import pack
from boards.jobfiles.pack import BLOCK, PackWriter
from boards.models import Job
from redaction.keys import REACH

KEY = b"sk-" + b"Zq7" * 13


def packed(*contents):
    with PackWriter(io.BytesIO()) as writer:
        files = [writer.append([content[:100_000], content[100_000:]]) for content in contents]
    return writer, files


@given(
    st.lists(st.sampled_from([0, 1, 1000, BLOCK - 2, BLOCK - 1, BLOCK, BLOCK + 1, 2 * BLOCK]), min_size=1, max_size=5)
)
def test_each_file_is_read_back_from_its_address_alone(sizes):
    contents = [random.Random(i).randbytes(size) for i, size in enumerate(sizes)]
    writer, files = packed(*contents)
    record = writer.append_record(sizes)
    for file, content in zip(files, contents, strict=True):
        assert b"".join(writer.chunks(file)) == content
        writer.file.seek(writer.address(file) // BLOCK)
        assert b"".join(pack.chunks(writer.file, writer.address(file), file.size)) == content
    writer.file.seek(record)
    assert pack.read_record(writer.file) == sizes


@pytest.mark.parametrize("before", [0, 5, BLOCK - REACH - 1, BLOCK - 20, BLOCK - 1, BLOCK])
def test_a_key_is_found_in_its_own_file_wherever_the_blocks_end(before):
    writer, files = packed(b"a" * before, KEY, KEY[:10], KEY[10:], b"\0" + KEY, b"a" * BLOCK)
    assert list(map(writer.has_key, files)) == [False, True, False, False, False, False]


def test_a_word_that_a_block_cuts_is_no_key():
    writer, [file] = packed(b" " * (BLOCK - REACH - 2) + b"ta" + KEY + b" " * BLOCK)
    assert not writer.has_key(file)


def test_a_pack_of_version_1_is_read():
    """Blocks and records are each a 4-byte length and a zlib stream, and a zero follows each file."""
    block, record = (zlib.compress(data) for data in (b"first\0second\0", b'["a secret"]'))
    stream = io.BytesIO(b"".join(len(data).to_bytes(4, "big") + data for data in (block, record)))
    assert (pack.VERSION, BLOCK) == (1, 512 * 1024)
    assert b"".join(pack.chunks(stream, 6, 6)) == b"second"
    assert pack.read_record(stream) == ["a secret"]


def test_a_pack_of_a_later_version_is_not_misread_and_a_rebuild_replaces_it(owner, visitor, manage):
    job = owner.entry("full-mirror").job
    url = f"{job.get_absolute_url()}files/config.json"
    assert (job.pack_version, visitor.get(url).status_code) == (1, 200)
    Job.objects.update(pack_version=2)
    response = visitor.get(url)
    assert (response.status_code, "it is being upgraded" in response.text) == (503, True)
    manage("rebuild")
    assert (Job.objects.get().pack_version, visitor.get(url).status_code) == (1, 200)

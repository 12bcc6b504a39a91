"""Packing, finding the job folder, and limits."""

import bz2
import gzip
import hashlib
import io
import lzma
import tarfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boards.jobfiles.archive import members
from boards.jobfiles.compression import zstd
from boards.jobfiles.reader import results_fingerprint
from boards.jobfiles.refusals import Limits, Refusal
from tests.boards.judging import judge, read, refusal, small_job
from tests.jobs import recorded, tar_of, zip_of

JOB = small_job()
FILES = JOB.encoded()
FINGERPRINT = results_fingerprint(read(JOB).entries)


def under(prefix):
    return [(prefix + path, data) for path, data in FILES.items()]


def special(name, kind, target=""):
    info = tarfile.TarInfo(name)
    info.type, info.linkname = kind, target
    return info


PLAIN = tar_of(under("job/"), gzipped=False)
COMPRESSORS = {"xz": lzma.compress, "bzip2": bz2.compress, "zstd": zstd.compress}
KINDS = {"gzip": JOB.tar(), "zip": JOB.zip(), **{kind: pack(PLAIN) for kind, pack in COMPRESSORS.items()}}
# Small enough for a zip reader to find the zip's end before it.
KINDS["tar"] = tar_of([("job/lock.json", FILES["lock.json"])], gzipped=False)


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("cut-short", "bad-archive"),
        ("escaping-path", "unsafe-archive"),
        ("not-a-job", "no-job"),
        ("lock-cut-short", "bad-file"),
        ("no-trials", "no-results"),
        ("hbench-reward-edited", "manifest-mismatch"),
        ("two-digests", "lock-mismatch"),
    ],
)
def test_recorded_refusals_carry_their_code(name, code):
    refused = refusal(name)
    assert refused.code == code
    assert refused.detail.endswith(f"({code})")


REFUSED = {
    "empty": (b"", "bad-archive"),
    "text": (b"hello" * 500, "bad-archive"),
    "gzipped text": (gzip.compress(b"hello" * 500), "bad-archive"),
    "gzip without its checksum": (JOB.tar()[:-4], "bad-archive"),
    "tar cut inside a file": (PLAIN[:700], "bad-archive"),
    "tar cut between files": (tar_of([("job/lock.json", b"{}")], gzipped=False)[:1024], "bad-archive"),
    "zip cut short": (JOB.zip()[:-30], "bad-archive"),
    "absolute": (tar_of([*under("job/"), ("/job/x", b"")]), "unsafe-archive"),
    "drive": (zip_of([*under("job/"), ("C:\\x", b"")]), "unsafe-archive"),
    "parent": (tar_of([*under("job/"), ("job/a/../x", b"")]), "unsafe-archive"),
    "parent by backslash": (zip_of([*under("job/"), ("job\\..\\x", b"")]), "unsafe-archive"),
    "twice": (tar_of([*under("job/"), ("./job/lock.json", b"{}")]), "unsafe-archive"),
    "twice by backslash": (zip_of([*under("job/"), ("job\\lock.json", b"{}")]), "unsafe-archive"),
    "empty tar": (tar_of([]), "no-job"),
    "empty zip": (zip_of([]), "no-job"),
    "only litter": (tar_of(under("__MACOSX/job/")), "no-job"),
    "two jobs": (tar_of(under("jobs/a/") + under("jobs/b/")), "several-jobs"),
    "two jobs at two depths": (tar_of(under("a/") + under("old/er/b/")), "several-jobs"),
    "a job in the job's folder": (tar_of(under("job/") + under("job/again/")), "several-jobs"),
    "a job deep in the job's folder": (tar_of(under("") + under("old/runs/again/")), "several-jobs"),
    **{f"{a} and {b} joined": (KINDS[a] + KINDS[b], "several-jobs") for a in KINDS for b in KINDS},
    "joined with a line between": (KINDS["xz"] + b"\n" + KINDS["gzip"], "several-jobs"),
    "a zip and a large tar joined": (JOB.zip() + PLAIN + bytes(2**16), "bad-archive"),
    **{f"{kind} cut short": (pack(PLAIN)[:-3], "bad-archive") for kind, pack in COMPRESSORS.items()},
    "an artifact that climbs by slashes": (
        tar_of([*under("job/"), ("job/t/artifacts/../..\\x", b"")]),
        "unsafe-archive",
    ),
}


@pytest.mark.parametrize("case", REFUSED)
def test_refused_archives(case):
    archive, code = REFUSED[case]
    assert refusal(archive).code == code


LINKS = [
    special("job/link", tarfile.SYMTYPE, "../elsewhere"),
    special("job/hard", tarfile.LNKTYPE, "job/lock.json"),
    special("job/device", tarfile.CHRTYPE),
    special("job/pipe", tarfile.FIFOTYPE),
]
LITTER = [(path, b"x") for path in (".DS_Store", "job/._lock.json", "__MACOSX/job/lock.json", "job/._a/result.json")]
ACCEPTED = {
    "plain tar": PLAIN,
    **{kind: pack(PLAIN) for kind, pack in COMPRESSORS.items()},
    **{f"{kind}, padded as bsdtar pads a pipe": KINDS[kind] + bytes(9000) for kind in KINDS if kind != "tar"},
    "bzip2 in several streams": bz2.compress(PLAIN[:999]) + bz2.compress(PLAIN[999:]),
    "zstd in several frames": b"\x50\x2a\x4d\x18\0\0\0\0" + zstd.compress(PLAIN[:999]) + zstd.compress(PLAIN[999:]),
    "an artifact with ..\\": tar_of([*under("job/"), (f"job/{JOB.trials[0]}/artifacts/..\\..\\result.json", b"{")]),
    "trials that were put aside": tar_of(under("job/") + [each for each in under("job/aside/") if "__" in each[0]]),
    "at the root": tar_of(under("")),
    "at ./": tar_of(under("./")),
    "deep": zip_of(under("a/b/jobs/c/")),
    "backslashes": zip_of((path.replace("/", "\\"), data) for path, data in under("job/")),
    "links and devices": tar_of(LINKS + under("job/")),
    "litter, even twice": tar_of(LITTER + under("job/") + LITTER),
    "a job among the artifacts": tar_of(under("job/") + under(f"job/{JOB.trials[0]}/artifacts/inner/")),
    "byte-order marks": tar_of((path, b"\xef\xbb\xbf" + data) for path, data in under("job/")),
}


@pytest.mark.parametrize("case", ACCEPTED)
def test_accepted_archives_hold_the_same_job(case):
    job = read(ACCEPTED[case])
    assert (job.id, results_fingerprint(job.entries)) == (JOB.summary["id"], FINGERPRINT)


@pytest.mark.parametrize(
    ("kind", "target", "score"),
    [
        (tarfile.SYMTYPE, "../kept", 1 / 3),
        (tarfile.LNKTYPE, "./job/kept", 2 / 3),
        (tarfile.LNKTYPE, "/etc/kept", 1 / 3),
    ],
)
def test_only_a_hard_link_within_the_archive_is_read(kind, target, score):
    path = f"job/{JOB.trials[1]}/result.json"
    moved = [("job/kept" if name == path else name, data) for name, data in under("job/")]
    assert judge(tar_of([*moved, special(path, kind, target)])).score == pytest.approx(score)


def test_a_hard_link_counts_as_a_copy_against_the_limit():
    archive = tar_of([*under("job/"), special("job/again", tarfile.LNKTYPE, "job/lock.json")])
    assert refusal(archive, unpacked_bytes=sum(map(len, FILES.values()))).code == "too-large"


def test_a_manifest_may_list_a_skipped_artifact():
    job = small_job()
    job.files[f"{job.trials[0]}/artifacts/..\\x"] = b""
    hashes = {path: f"sha256:{hashlib.sha256(data).hexdigest()}" for path, data in job.encoded().items()}
    job.files["manifest.json"] = {"files": hashes}
    assert judge(job).status == "ranked"


@pytest.mark.parametrize("name", ["again", "again-from-a-mac.zip"])
def test_a_job_packed_again_has_equal_results(name):
    assert results_fingerprint(read(name).entries) == results_fingerprint(read("full-mirror").entries)


def test_another_reward_makes_other_results():
    assert results_fingerprint(read(small_job().set_rewards([1, 1, 1])).entries) != FINGERPRINT


def test_default_limits():
    limits = Limits()
    assert (limits.packed_bytes, limits.unpacked_bytes) == (2 * 1024**3, 20 * 1024**3)
    assert (limits.members, limits.trials) == (1_000_000, 100_000)
    assert (limits.job_json_bytes, limits.trial_json_bytes) == (256 * 1024**2, 64 * 1024**2)


@pytest.mark.parametrize("pack", [tar_of, zip_of])
@pytest.mark.parametrize(
    ("limit", "needed"),
    [
        ("unpacked_bytes", sum(map(len, FILES.values()))),
        ("members", len(FILES)),
        ("trials", 3),
        ("job_json_bytes", max(len(FILES[name]) for name in ("config.json", "lock.json", "result.json"))),
        ("trial_json_bytes", max(len(FILES[f"{trial}/result.json"]) for trial in JOB.trials)),
    ],
)
def test_a_limit_may_be_reached_but_not_passed(pack, limit, needed):
    archive = pack(under("job/"))
    assert read(archive, **{limit: needed}).id == JOB.summary["id"]
    assert refusal(archive, **{limit: needed - 1}).code == "too-large"


@pytest.mark.parametrize("name", ["trials.json", "manifest.json", "result.json"])
def test_each_json_file_of_the_job_has_the_limit(name):
    job = small_job()
    job.files[name] = b" " * 50_001
    assert refusal(job, job_json_bytes=50_000).code == "too-large"


def test_a_large_trajectory_is_only_left_unread():
    job = small_job()
    job.files[f"{job.trials[0]}/agent/trajectory.json"]["notes"] = "x" * 50_000
    results = read(job, trial_json_bytes=50_000).entries[0].results
    assert [result.n_steps is None for result in results] == [True, False, False]


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.permutations(list(FILES)), st.sampled_from([tar_of, zip_of]), st.sampled_from(["", "./", "a/", "a/b/c/"]))
def test_order_and_packing_never_change_the_board(order, pack, prefix):
    verdict = judge(pack((prefix + path, FILES[path]) for path in order))
    assert verdict.placement.board_key == judge(PLAIN).placement.board_key
    assert (verdict.score, verdict.findings) == (pytest.approx(2 / 3), {})


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255))
def test_a_damaged_gzip_is_refused_or_unchanged(where, flip):
    archive = bytearray(recorded("contest-v2-selection").read_bytes())
    archive[int(where * len(archive))] ^= flip
    try:
        job = read(bytes(archive))
    except Refusal as refused:
        assert refused.code in ("bad-archive", "unsafe-archive")
    else:
        assert results_fingerprint(job.entries) == results_fingerprint(read("contest-v2-selection").entries)


def with_comment(n_bytes):
    info = tarfile.TarInfo("job/notes")
    info.pax_headers = {"comment": "x" * n_bytes}
    return info.tobuf(tarfile.PAX_FORMAT)


@pytest.mark.parametrize("is_first", [True, False])
def test_each_members_headers_may_take_a_mebibyte(is_first):
    before = b"" if is_first else tarfile.TarInfo("job/empty").tobuf()
    assert results_fingerprint(read(before + with_comment(2**20 - 100) + PLAIN).entries) == FINGERPRINT
    for headers in (with_comment(2**21), with_comment(2**19)[: -tarfile.BLOCKSIZE] * 3):
        assert refusal(before + headers + PLAIN).detail.startswith("A member's header is past")


def test_a_damaged_header_does_not_end_the_archive_early():
    last = PLAIN.rindex(b"ustar") // tarfile.BLOCKSIZE * tarfile.BLOCKSIZE
    assert refusal(PLAIN[:last] + b"?" + PLAIN[last + 1 :]).code == "bad-archive"


def test_a_sparse_file_is_read_with_its_holes():
    info = tarfile.TarInfo("sparse")
    info.size, info.pax_headers = 2**21, {"GNU.sparse.map": f"10,{2**21}", "GNU.sparse.size": str(2**21 + 10)}
    archive = io.BytesIO(info.tobuf(tarfile.PAX_FORMAT) + b"x" * 2**21 + bytes(1024))
    assert [b"".join(member.chunks()) for member in members(archive, Limits())] == [bytes(10) + b"x" * 2**21]


@pytest.mark.parametrize("kind", COMPRESSORS)
@pytest.mark.parametrize("where", ["one member", "many members", "after the end"])
def test_an_archive_may_expand_only_so_far(monkeypatch, kind, where):
    monkeypatch.setattr("boards.jobfiles.archive.ALWAYS_UNPACKED", 2**20)
    zeros = {"one member": [bytes(2**23)], "many members": [bytes(2**19)] * 16, "after the end": []}[where]
    tar = tar_of([*under("job/"), *((f"job/{i}", data) for i, data in enumerate(zeros))], gzipped=False)
    archive = COMPRESSORS[kind](tar.ljust(2**23, b"\0"))
    assert "500 times its packed size" in refusal(archive).detail
    assert read(archive, expansion=10_000).id == JOB.summary["id"]

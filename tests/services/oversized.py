"""An archive just past each of the default limits."""

import gzip
import json
import tarfile
import zipfile
from io import BytesIO

from boards.jobfiles.refusals import Limits
from tests.jobs import JobFiles

LIMITS = Limits()
GIB, PIECE = 2**30, 2**24
END = gzip.compress(bytes(1024))


def header(name, size=0):
    info = tarfile.TarInfo(name)
    info.size = size
    return info.tobuf(tarfile.GNU_FORMAT)


def bomb():
    """No one member is past the limit. Gzip streams can be joined, so the zeros are compressed only once."""
    zeros = gzip.compress(bytes(PIECE)) * (GIB // PIECE)
    return (
        b"".join(gzip.compress(header(f"job/{i}", GIB)) + zeros for i in range(LIMITS.unpacked_bytes // GIB + 1)) + END
    )


def zip_bomb():
    with zipfile.ZipFile(packed := BytesIO(), "w") as bundle:
        bundle.writestr("job/large", b"")
        bundle.filelist[0].file_size = LIMITS.unpacked_bytes + 1
    return packed.getvalue()


def members():
    """tarfile would take a minute to write them."""
    template, names = header("job/0000000"), (f"{i:07}".encode() for i in range(LIMITS.members + 1))
    base = int(template[148:154], 8) - 7 * ord("0")
    headers = (b"job/%b%b%06o%b" % (name, template[11:148], base + sum(name), template[154:]) for name in names)
    with gzip.GzipFile(fileobj=(packed := BytesIO()), mode="wb", compresslevel=1) as stream:
        stream.writelines(headers)
    return packed.getvalue() + END


def trials():
    job = JobFiles.load()
    trial, job.lock["trials"] = json.dumps(job.lock["trials"][0]), ["TRIALS"]
    job.files["lock.json"] = json.dumps(job.lock).replace('"TRIALS"', ", ".join([trial] * (LIMITS.trials + 1))).encode()
    return job.tar()


def padded(path, size):
    job = JobFiles.load()
    path = path.format(trial=job.trials[0])
    job.files[path] = json.dumps(job.files[path]).encode().ljust(size + 1)
    return job.tar()


OVERSIZED = {
    "unpacked bytes": bomb,
    "unpacked bytes of a zip": zip_bomb,
    "members": members,
    "trials": trials,
    "a job's JSON": lambda: padded("lock.json", LIMITS.job_json_bytes),
    "a trial's JSON": lambda: padded("{trial}/result.json", LIMITS.trial_json_bytes),
}

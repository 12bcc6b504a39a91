"""Compares a job with the manifest.json that hbench wrote for it."""

from boards.jobfiles.archive import is_climbing_artifact, is_ignored
from boards.jobfiles.folder import Folder
from boards.jobfiles.refusals import Limits, Refusal
from boards.jobfiles.values import posix_path, sha256_of, text
from wording import few

JOB_FILES = {"config.json", "lock.json", "result.json", "job.log", "trials.json"}
WRITTEN_LATER = {"analysis.json", "analysis.md"}


def verify_manifest(folder: Folder, limits: Limits) -> None:
    if "manifest.json" not in folder.files:
        return
    listed = (folder.read_object("manifest.json", limits.job_json_bytes) or {}).get("files")
    if not isinstance(listed, dict):
        raise _mismatch("it has no readable list of files")
    expected = {
        path: value
        for name, value in listed.items()
        if not is_ignored(path := posix_path(name)) and not is_climbing_artifact(name)
        if path.partition("/")[2] not in WRITTEN_LATER
    }
    # In the pack's order, so that no block is unpacked twice.
    present = dict.fromkeys([*folder.files, *folder.links]).keys()
    faults = {
        "changed": [path for path in present if path in expected and _differs(folder, path, expected[path])],
        "removed": list(expected.keys() - present),
        "added": [path for path in present - expected.keys() if _is_covered(folder, path)],
    }
    if any(faults.values()):
        raise _mismatch("; ".join(f"{how}: {few(map(text, paths))}" for how, paths in faults.items() if paths))


def _is_covered(folder: Folder, path: str) -> bool:
    child, _, rest = path.partition("/")
    if path not in folder.files and folder.links[path] is None:
        return False
    return path in JOB_FILES or (child in folder.trials and rest not in WRITTEN_LATER)


def _differs(folder: Folder, path: str, expected: object) -> bool:
    if path in folder.links:
        # A device is never opened, so it is not compared.
        return folder.links[path] is not None and expected != f"link:{folder.links[path]}"
    return expected != f"sha256:{sha256_of(folder.chunks(path))}"


def _mismatch(how: str) -> Refusal:
    return Refusal(
        "manifest-mismatch",
        f"The job does not match its manifest.json ({how}); upload the folder as hbench left it.",
    )

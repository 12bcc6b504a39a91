"""What a finding is, and the status that an entry's findings give it."""

from collections.abc import Iterable, Sequence
from typing import NotRequired, TypedDict

UNRANKING = (
    "incomplete",
    "nothing-graded",
    "checksum-mismatch",
    "limits-changed",
    "task-changed",
    "foreign-trials",
    "derived",
    "rerolled",
    "no-main-reward",
    "reward-out-of-range",
)
BASELINE_AGENTS = {"oracle", "nop"}


class Finding(TypedDict):
    code: str
    message: str
    # An earlier revision with the same results had it.
    kept: NotRequired[bool]


def finding(code: str, message: str) -> Finding:
    return {"code": code, "message": message}


def is_kept(found: Finding) -> bool:
    return found.get("kept", False)


def kept_reason(found: Finding) -> Finding:
    opening = "" if is_kept(found) else "An earlier upload had these same results, so its reason still holds. "
    return {"code": found["code"], "message": opening + found["message"], "kept": True}


def without_repeats(findings: Sequence[Finding]) -> list[Finding]:
    """A kept reason goes where the entry has earned the same one again."""
    own = {found["code"] for found in findings if not is_kept(found)}
    return [found for found in findings if not (is_kept(found) and found["code"] in own)]


def unranking_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda found: (found["code"] not in UNRANKING, found["code"]))


def status_of(findings: Iterable[Finding], baseline: bool) -> str:
    if baseline:
        return "baseline"
    return "unranked" if any(found["code"] in UNRANKING for found in findings) else "ranked"

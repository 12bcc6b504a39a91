"""What a finding is, and the status that an entry's findings give it."""

from collections.abc import Iterable
from typing import TypedDict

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
)
BASELINE_AGENTS = {"oracle", "nop"}


class Finding(TypedDict):
    code: str
    message: str


def finding(code: str, message: str) -> Finding:
    return {"code": code, "message": message}


def unranking_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda found: (found["code"] not in UNRANKING, found["code"]))


def status_of(findings: Iterable[Finding], baseline: bool) -> str:
    if baseline:
        return "baseline"
    return "unranked" if any(found["code"] in UNRANKING for found in findings) else "ranked"

"""Why an upload is not published, and the limits past which it is not read."""

from dataclasses import dataclass


class Refusal(Exception):
    def __init__(self, code: str, sentence: str) -> None:
        super().__init__(code, sentence)
        self.code = code
        # hbench prints only the detail, so the code is repeated in it.
        self.detail = f"{sentence} ({code})"


@dataclass(frozen=True)
class Limits:
    packed_bytes: int = 2 * 2**30
    unpacked_bytes: int = 20 * 2**30
    expansion: int = 500
    members: int = 1_000_000
    trials: int = 100_000
    entries: int = 1_000
    job_json_bytes: int = 256 * 2**20
    trial_json_bytes: int = 64 * 2**20


def too_large(what: str, limit: str, advice: str = "leave out large artifacts or split the job") -> Refusal:
    return Refusal("too-large", f"{what} is past this site's limit of {limit}; {advice}.")

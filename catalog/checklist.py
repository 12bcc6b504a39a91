"""The Agentic Benchmark Checklist: its items and its scoring. Pure functions."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

_FILE = json.loads((Path(__file__).parent / "data" / "checklist" / "items.json").read_bytes())
YES, NO, NOT_APPLICABLE, NOT_ASSESSED = ANSWERS = ("yes", "no", "not-applicable", "not-assessed")
# The shipped datasets whose upstream benchmark the checklist's authors assessed.
PUBLISHED_AS = {"swebench-verified": "SWE-bench Verified"}


@dataclass(frozen=True)
class Item:
    id: str
    part: str
    group: str
    question: str

    @property
    def outcome_group(self) -> str:
        """The letter of an outcome item's group, as in `O.d.1`."""
        return self.id[2] if self.id.startswith("O.") else ""

    def applies(self, outcome_groups: Collection[str]) -> bool:
        return not self.outcome_group or self.outcome_group in outcome_groups


@dataclass(frozen=True)
class Scores:
    task: float | None
    outcome: float | None
    reporting: float | None
    overall: float | None
    n_open: int
    # For each part that has open items: how many are assessed, and how many it has.
    unfinished: dict[str, tuple[int, int]] = field(default_factory=dict)


@dataclass(frozen=True)
class Published:
    answers: dict[str, str]
    scores: Scores


PARTS = {"T": "task", "O": "outcome", "R": "reporting"}
ITEMS = tuple(Item(**item) for item in _FILE["items"])
OUTCOME_GROUPS = {item.outcome_group: item.group for item in ITEMS if item.outcome_group}


def score(answers: Mapping[str, str], outcome_groups: Collection[str]) -> Scores:
    given = {item.id: answers.get(item.id, NOT_ASSESSED) for item in ITEMS if item.applies(outcome_groups)}

    def part(letter: str, passing: set[str]) -> float | None:
        counted = [answer for item, answer in given.items() if item[0] == letter and answer in passing | {NO}]
        return sum(answer != NO for answer in counted) / len(counted) if counted else None

    task, outcome, reporting = part("T", {YES, NOT_APPLICABLE}), part("O", {YES}), part("R", {YES, NOT_APPLICABLE})
    n_open = list(given.values()).count(NOT_ASSESSED)
    if n_open or task is None or outcome is None or reporting is None:
        parts = {
            name: [answer for item, answer in given.items() if item[0] == letter] for letter, name in PARTS.items()
        }
        unfinished = {
            name: (len(part) - part.count(NOT_ASSESSED), len(part))
            for name, part in parts.items()
            if NOT_ASSESSED in part
        }
        return Scores(task, outcome, reporting, None, n_open, unfinished)
    return Scores(task, outcome, reporting, (task + outcome + reporting) / 3, 0)


def published_assessments() -> dict[str, Published]:
    """The authors' own answers, scored here. An outcome item that they leave out does not apply."""
    found = {}
    for name, assessment in _FILE["published"].items():
        answers = {item: YES if passed else NO for item, passed in assessment["answers"].items()}
        inapplicable = {item.id: NOT_APPLICABLE for item in ITEMS if item.outcome_group}
        found[name] = Published(answers, score(inapplicable | answers, OUTCOME_GROUPS))
    return found

"""What the baselines on a dataset's full board prove about the checklist's items."""

from dataclasses import dataclass

from boards.models import Entry
from boards.scoring import TaskResult
from catalog.models import Dataset
from catalog.task_sets import Kind
from wording import few

BEARS_ON = {"oracle": ("T.8", "T.9"), "nop": ("T.10", "R.13")}


@dataclass(frozen=True)
class Evidence:
    sentence: str
    entry: Entry | None = None
    holds: bool = False


def evidence_by_item(dataset: Dataset) -> dict[str, Evidence]:
    found = {agent: _latest_run(dataset, agent) for agent in BEARS_ON}
    return {item: found[agent] for agent, items in BEARS_ON.items() for item in items}


def _latest_run(dataset: Dataset, agent: str) -> Evidence:
    runs = Entry.objects.public().filter(
        board__dataset=dataset, board__kind=Kind.FULL, agent=agent, score__isnull=False
    )
    # A run with changed limits or missing trials proves nothing about the tasks as they are published.
    entry = next((run for run in runs.order_by("-job__uploaded_at")[:20] if not run.reasons), None)
    if not entry:
        return Evidence(f"No complete run of {agent} with the tasks' own settings has been uploaded.")
    results = {name: TaskResult(*result) for name, result in entry.detail.results.items()}
    total = f"{len(results):,}"
    if agent == "oracle":
        if failed := [name for name, result in results.items() if result.passes < result.attempts]:
            return Evidence(f"oracle failed {len(failed):,} of {total} tasks: {few(failed, 8)}.", entry)
        return Evidence(f"oracle passed every one of the {total} tasks.", entry, holds=True)
    if passed := [name for name, result in results.items() if result.mean > 0]:
        return Evidence(f"nop earned a reward on {len(passed):,} of {total} tasks: {few(passed, 8)}.", entry)
    if entry.n_ungraded:
        return Evidence(f"nop passed nothing, but {entry.n_ungraded:,} of its trials were not graded.", entry)
    return Evidence(f"nop passed none of the {total} tasks.", entry, holds=True)

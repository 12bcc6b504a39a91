"""A board task by task: how many runs solve each, and which look broken."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from boards.checks.findings import BASELINE_AGENTS
from boards.models import Board, Entry, EntryDetail, Section, Trial

FLAGS = {
    "unsolved": "nobody solves it",
    "all-solve": "everybody solves it",
    "oracle-fails": "oracle fails it",
    "nop-passes": "nop passes it",
}
BASELINE_RUNS = 5
REPORTS_READ, TESTS_LISTED = 1000, 10


@dataclass(frozen=True)
class TaskSummary:
    name: str
    n_ran: int
    n_solved: int
    flags: list[str]

    @property
    def share_solved(self) -> float:
        return self.n_solved / self.n_ran if self.n_ran else 0

    @property
    def flag_labels(self) -> list[str]:
        return [FLAGS[flag] for flag in self.flags]


def task_summaries(board: Board) -> dict[str, TaskSummary]:
    ran, solved, solved_by_all = _tallies(board.pk, board.updated_at)
    passes = {agent: _baseline_passes(board, agent) for agent in BASELINE_AGENTS}
    summaries = {}
    for name in sorted({*board.tasks.names, *ran}):
        applies = (
            ran[name] and not solved[name],
            name in solved_by_all,
            passes["oracle"].get(name) is False,
            passes["nop"].get(name),
        )
        flags = [flag for flag, holds in zip(FLAGS, applies, strict=True) if holds]
        summaries[name] = TaskSummary(name, ran[name], solved[name], flags)
    return summaries


@lru_cache(maxsize=16)
def _tallies(board_id: int, updated_at: datetime) -> tuple[Counter[str], Counter[str], set[str]]:
    """How many ranked runs ran and solved each task, earlier ones too; and the tasks that the whole ranking solves."""
    ran: Counter[str] = Counter()
    solved: Counter[str] = Counter()
    in_ranking: Counter[str] = Counter()
    missed: set[str] = set()
    details = EntryDetail.objects.filter(entry__in=Entry.objects.ranked_runs().filter(board=board_id))
    for section, results in details.values_list("entry__section", "results").iterator(chunk_size=20):
        passed = {task for task, (_, passes, _) in results.items() if passes}
        ran.update(results.keys())
        solved.update(passed)
        if section == Section.RANKING:
            in_ranking.update(passed)
            missed |= results.keys() - passed
    # One entry is not everybody.
    return ran, solved, {task for task, n in in_ranking.items() if n > 1} - missed


def failing_tests(board: Board, task: str) -> tuple[list[tuple[str, int]], int]:
    """The tests that fail in most trials of the latest ranked runs, and how many of those trials report their tests."""
    trials = Trial.objects.filter(entry__in=board.entries.ranked_runs(), task=task, n_tests_failed__isnull=False)
    reports = list(trials.order_by("-pk").values_list("failed_tests", flat=True)[:REPORTS_READ])
    counts = Counter(name for names in reports for name in names or ())
    return sorted(counts.items(), key=lambda test: (-test[1], test[0]))[:TESTS_LISTED], len(reports)


def _baseline_passes(board: Board, agent: str) -> dict[str, bool]:
    """By task, the verdict of the latest run that graded it, on any board of the dataset."""
    runs = Entry.objects.scored().filter(
        board__dataset_key=board.dataset_key, status=Entry.Status.BASELINE, agent=agent, interval_low__isnull=False
    )
    verdicts: dict[str, bool] = {}
    for run in runs.order_by("-job__uploaded_at", "-pk")[:BASELINE_RUNS]:
        if all(reason["code"] == "incomplete" for reason in run.reasons):
            graded = list(run.trials.filter(graded=True).values_list("task", "reward"))
            # One odd attempt is enough for a flag.
            odd = {task for task, reward in graded if ((reward or 0) >= 1) == (agent == "nop")}
            verdicts = {task: (task in odd) == (agent == "nop") for task, _ in graded} | verdicts
    return verdicts

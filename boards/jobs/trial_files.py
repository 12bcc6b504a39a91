"""What a trial's page shows of its files. Only those files are read, each from its offset in the job's pack."""

import re
import threading
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from django.conf import settings

from boards.jobfiles.trajectory import Step, read_step
from boards.jobfiles.trajectory_files import TrajectoryFile, first_files, follow, parse_trajectory
from boards.jobfiles.values import Json, mapping, moment, sequence
from boards.jobs.storage import ListedFile, Pack
from boards.models import Trial
from wording import size

STEPS_IN_A_PART = 30
EXCERPT = 20_000
PHASES = ("environment_setup", "agent_setup", "agent_execution", "verifier")
_VERIFIER_OUTPUT = re.compile(r"(steps/[^/]+/)?verifier/test-std(out|err)\.txt")
# A parsed trajectory takes several times its size in memory.
_one_large_file = threading.Lock()


@dataclass(frozen=True)
class Part:
    """Some steps of a trajectory, or why there are none."""

    path: str
    # Where each of the trial's trajectories starts.
    firsts: list[str]
    # Each with the file that holds it.
    steps: list[tuple[Step, str]] = field(default_factory=list)
    n_steps: int = 0
    fault: str = ""
    # A continuation that is named but cannot be shown.
    unread: str = ""

    @property
    def next_start(self) -> int | None:
        last = self.steps[-1][0].number if self.steps else self.n_steps
        return last + 1 if last < self.n_steps else None

    @property
    def starts(self) -> list[int]:
        """Places to jump to: at most 20, however long it is."""
        stride = STEPS_IN_A_PART * (self.n_steps // (20 * STEPS_IN_A_PART) + 1)
        return list(range(1, self.n_steps + 1, stride))


class TrialFiles:
    def __init__(self, trial: Trial) -> None:
        self.pack = Pack(trial.entry.job)
        self.files = self.pack.files(trial.files_at)

    def part(self, of: str, start: int, alone: bool) -> Part | None:
        """The steps from `start` on, of the trajectory that starts in `of` or else the first.

        A step that is shown `alone` may be far longer.
        """
        is_large = sum(file.size for path, file in self.files.items() if path.endswith(".json")) > 2**22
        with _one_large_file if is_large else nullcontext():
            load = lru_cache(maxsize=1)(self._trajectory)
            if not (firsts := first_files(self.files, load)):
                return None
            path, limit = of if of in firsts else firsts[0], settings.JOB_LIMITS.trial_json_bytes
            if self.files[path].size > limit:
                return Part(path, firsts, fault=f"is larger than {size(limit)}, so it is not shown as a conversation")
            n_wanted, length, n_blocks = (1, 200_000, 200) if alone else (STEPS_IN_A_PART, 4000, 12)
            chosen: list[tuple[int, object, str]] = []
            n_steps, last, file = 0, None, None
            for name, file in follow(path, self.files, load, set(firsts)):
                for step in file.steps:
                    n_steps += 1
                    last = n_steps, step, name
                    if n_steps >= start and len(chosen) < n_wanted:
                        chosen.append(last)
            if not file:
                return Part(path, firsts, fault="is not valid JSON with a list of steps")
            secrets = self.pack.secrets
            steps = [
                (read_step(n, step, secrets, length, n_blocks), name)
                for n, step, name in chosen or filter(None, [last])
            ]
            return Part(path, firsts, steps, n_steps, unread=secrets.hide(file.continued_in, 200))

    def _trajectory(self, path: str) -> TrajectoryFile | None:
        file = self.files[path]
        is_readable = file.size <= settings.JOB_LIMITS.trial_json_bytes
        return parse_trajectory(b"".join(self.pack.unredacted(file))) if is_readable else None

    def excerpts(self, paths: list[str]) -> list[tuple[ListedFile, str, bool]]:
        """Each text file that has anything in it, with its start and whether there is more."""
        files = [file for path in paths if (file := self.files.get(path)) and file.is_text and file.size]
        return [(file, self.pack.head(file, EXCERPT), file.size > EXCERPT) for file in files[:6]]

    def verifier_output(self) -> list[tuple[ListedFile, str, bool]]:
        return self.excerpts(list(filter(_VERIFIER_OUTPUT.fullmatch, self.files)))

    def error_message(self) -> str:
        errors = (mapping(stage.get("exception_info")).get("exception_message") for stage in self._stages)
        return self.pack.secrets.hide("\n".join(error for error in errors if isinstance(error, str)), 2000)

    def timings(self) -> list[tuple[str, float]]:
        """Seconds by phase. A multi-step trial's are added up."""
        seconds: dict[str, float] = {}
        for phase in PHASES:
            for times in (mapping(stage.get(phase)) for stage in self._stages):
                started, finished = moment(times.get("started_at")), moment(times.get("finished_at"))
                if started and finished and finished >= started:
                    seconds[phase] = seconds.get(phase, 0) + (finished - started).total_seconds()
        return [(phase.replace("_", " "), total) for phase, total in seconds.items()]

    @cached_property
    def _stages(self) -> list[Json]:
        if "result.json" not in self.files:
            return []
        result = self.pack.unredacted_object(self.files["result.json"]) or {}
        return [result, *map(mapping, sequence(result.get("step_results")))]

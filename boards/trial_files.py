"""What a trial's page shows of its files. Only those files are read, each from its offset in the job's pack."""

import re
import threading
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property

from django.conf import settings

from boards.jobfiles.results import trajectory_paths
from boards.jobfiles.trajectory import Step, read_step
from boards.jobfiles.values import Json, mapping, moment, sequence
from boards.models import Trial
from boards.packs import ListedFile, Pack
from registries.wording import size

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
    steps: list[Step] = field(default_factory=list)
    n_steps: int = 0
    fault: str = ""

    @property
    def next_start(self) -> int | None:
        return self.steps[-1].number + 1 if self.steps and self.steps[-1].number < self.n_steps else None

    @property
    def starts(self) -> list[int]:
        """Places to jump to: at most 20, however long it is."""
        stride = STEPS_IN_A_PART * (self.n_steps // (20 * STEPS_IN_A_PART) + 1)
        return list(range(1, self.n_steps + 1, stride))


class TrialFiles:
    def __init__(self, trial: Trial) -> None:
        self.pack = Pack(trial.entry.job)
        self.files = self.pack.files(trial.files_at)
        self.trajectories = trajectory_paths(list(self.files))

    def part(self, path: str, start: int, alone: bool) -> Part:
        """The steps from `start` on. A step that is shown `alone` may be far longer."""
        file, limit = self.files[path], settings.JOB_LIMITS.trial_json_bytes
        if file.size > limit:
            return Part(path, fault=f"is larger than {size(limit)}, so it is not shown as a conversation")
        with _one_large_file if file.size > 2**22 else nullcontext():
            steps = (self.pack.unredacted_object(file) or {}).get("steps")
            if not isinstance(steps, list):
                return Part(path, fault="is not valid JSON with a list of steps")
            start = max(1, min(start, len(steps)))
            n_steps, length, n_blocks = (1, 200_000, 200) if alone else (STEPS_IN_A_PART, 4000, 12)
            chosen = enumerate(steps[start - 1 : start - 1 + n_steps], start)
            return Part(path, [read_step(*each, self.pack.secrets, length, n_blocks) for each in chosen], len(steps))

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

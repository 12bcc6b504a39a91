"""Finds a trial's trajectories and their continuation files. Paths are relative to the trial's folder."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any

from boards.jobfiles.values import mapping, parse_object, text

_FIRST_FILE = re.compile(r"(?P<stage>steps/[^/]+/)?(?:(?P<own>agent/)|artifacts/(?:.*/)?)trajectory\.json")
MOST_ARTIFACTS_TRIED = 5
MOST_CONTINUATIONS = 1000


@dataclass(frozen=True, slots=True)
class TrajectoryFile:
    steps: list[Any]
    n_agent_steps: int
    # An artifact of the same name may be something else, such as a task's own output.
    is_atif: bool
    models: frozenset[str]
    continued_in: str


# Gives None for a file that is too large or has no list of steps.
Load = Callable[[str], TrajectoryFile | None]


def is_copied(step: object) -> bool:
    return mapping(step).get("is_copied_context") is True


def parse_trajectory(content: bytes) -> TrajectoryFile | None:
    document = parse_object(content) or {}
    if not isinstance(steps := document.get("steps"), list):
        return None
    own = [step for step in steps if mapping(step).get("source") == "agent" and not is_copied(step)]
    named = text(mapping(document.get("agent")).get("model_name"))
    return TrajectoryFile(
        steps=steps,
        n_agent_steps=len(own),
        is_atif=bool(own) or text(document.get("schema_version")).startswith("ATIF"),
        # Single steps may have gone to a helper model, so they count only where the file names none.
        models=frozenset([named] if named else filter(None, (text(step.get("model_name")) for step in own))),
        continued_in=text(document.get("continued_trajectory_ref"), 1000),
    )


def first_files(paths: Collection[str], load: Load) -> list[str]:
    """Where each trajectory starts: one for the trial, or one for each of its steps. agent/ comes before artifacts/."""
    own: dict[str, str] = {}
    artifacts = defaultdict(list)
    for match in filter(None, map(_FIRST_FILE.fullmatch, paths)):
        if match["own"]:
            own[match["stage"] or ""] = match[0]
        else:
            artifacts[match["stage"] or ""].append(match[0])
    for stage in artifacts.keys() - own.keys():
        nearest = sorted(artifacts[stage], key=lambda path: (path.count("/"), path))[:MOST_ARTIFACTS_TRIED]
        if found := next((path for path in nearest if (file := load(path)) and file.is_atif), ""):
            own[stage] = found
    return sorted(path for stage, path in own.items() if stage) or list(own.values())


def follow(path: str, paths: Collection[str], load: Load, seen: set[str]) -> Iterator[tuple[str, TrajectoryFile]]:
    """Yields the file and its continuations. Follows only `paths` that are not in `seen`, and adds them to it."""
    for _ in range(MOST_CONTINUATIONS):
        if not (file := load(path)):
            return
        seen.add(path)
        yield path, file
        path = posixpath.normpath(posixpath.join(posixpath.dirname(path), file.continued_in.replace("\\", "/")))
        if not file.continued_in or path not in paths or path in seen:
            return

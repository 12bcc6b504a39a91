"""A trajectory's steps, 30 at a time. A large one's parts are stored in the pack, so that no page parses all of it."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from boards.jobfiles.trajectory_files import PlacedStep, Trajectories, TrajectoryFile

# Stored parts have this length, so it is part of the pack's format.
STEPS_IN_A_PART = 30
# A trial with more JSON than this, in bytes, has its parts stored.
LARGE = 2**20


class Parts(NamedTuple):
    n_steps: int
    # False if the first file is no trajectory, or is too large.
    is_readable: bool
    # A continuation that is named but cannot be shown.
    unread: str
    # What `keep` gave for each part.
    kept: list[Any]


def split(trajectories: Trajectories, first: str, keep: Callable[[list[PlacedStep]], Any]) -> Parts:
    last: list[str] = []

    def steps(path: str, file: TrajectoryFile) -> Iterator[PlacedStep]:
        last[:] = [file.continued_in]
        return trajectories.steps(path, file)

    remaining = (step for path, file in trajectories.follow(first) for step in steps(path, file))
    n_steps, kept = 0, []
    while part := list(islice(remaining, STEPS_IN_A_PART)):
        n_steps += len(part)
        kept.append(keep(part))
    return Parts(n_steps, bool(last), "".join(last), kept)

"""The terms that a benchmark's authors set for its boards. No Django."""

from typing import NamedTuple

from wording import count


class Rules(NamedTuple):
    min_attempts: int = 1
    trajectories_required: bool = False
    max_timeout_multiplier: float = 1

    @property
    def words(self) -> str:
        """Empty where there are none."""
        stated = (
            (self.min_attempts > 1, f"A ranked run has at least {count(self.min_attempts, 'attempt')} at each task."),
            (self.trajectories_required, "Every pass needs a trajectory."),
            (self.max_timeout_multiplier > 1, f"Timeouts may be multiplied by up to {self.max_timeout_multiplier:g}."),
        )
        return " ".join(words for holds, words in stated if holds)

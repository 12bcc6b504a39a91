"""Whether two entries really differ, judged on the tasks that both ran. Pure functions.

SciPy is slow to import, so it is imported only where there is something to test.
"""

import math
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

ERROR_RATE = 0.05
# Each task's mean reward, by its name.
Means = Mapping[str, float]


@dataclass(frozen=True)
class Difference:
    mean: float
    interval: tuple[float, float] | None
    p: float

    @property
    def is_clear(self) -> bool:
        return self.p < ERROR_RATE

    @property
    def verdict(self) -> str:
        if not (self.is_clear and self.mean):
            return "unclear"
        return "a-ahead" if self.mean > 0 else "b-ahead"


def threshold(n_ranked: int) -> float:
    """Bonferroni: the leader is tested against every other entry, so they share the error rate."""
    return ERROR_RATE / max(n_ranked - 1, 1)


def sign_p(n_tasks: int) -> float:
    """The chance that one of two equal entries wins every task."""
    return 2 * 0.5**n_tasks


def difference(first: Means, second: Means) -> Difference:
    return differences(first, [second])[0]


def differences(first: Means, others: Sequence[Means]) -> list[Difference]:
    """`first` less each of `others`."""
    return judge_gaps([[first[task] - mean for task, mean in other.items() if task in first] for other in others])


def judge_gaps(gaps: Sequence[list[float]]) -> list[Difference]:
    """Each row has one pair's gap on each task. Rows of equal length are tested in one call."""
    by_length = defaultdict(list)
    for index, row in enumerate(gaps):
        by_length[len(row)].append(index)
    found: dict[int, Difference] = {}
    for indexes in by_length.values():
        found |= zip(indexes, _test([gaps[index] for index in indexes]), strict=True)
    return [found[index] for index in range(len(gaps))]


def _test(rows: list[list[float]]) -> list[Difference]:
    if not rows[0]:
        return [Difference(0, None, 1)] * len(rows)
    import numpy as np

    # Not scipy.stats, which takes four times as long to import and to call.
    from scipy.special import stdtr, stdtrit

    n_tasks = len(rows[0])
    with warnings.catch_warnings(action="ignore"):
        gaps = np.array(rows)
        means, spreads = gaps.mean(axis=1), np.ptp(gaps, axis=1)
        errors = gaps.std(axis=1, ddof=1) / np.sqrt(n_tasks)
        margins = stdtrit(n_tasks - 1, 1 - ERROR_RATE / 2) * errors
        columns = means, spreads, means - margins, means + margins, 2 * stdtr(n_tasks - 1, -abs(means / errors))
    found = []
    for mean, spread, low, high, p in zip(*(column.tolist() for column in columns), strict=True):
        if not math.isfinite(mean) or (spread > 1e-9 and not math.isfinite(high - low)):
            found.append(Difference(0, None, 1))
        elif spread > 1e-9:
            found.append(Difference(mean, (low, high), p))
        else:
            # The t-test needs some spread. With the same gap on every task, the sign test is used.
            found.append(Difference(mean, None, sign_p(n_tasks) if abs(mean) > 1e-9 else 1))
    return found

"""Whether two entries really differ, judged on the tasks that both ran. Pure functions.

SciPy takes a second to import, so it is imported only where there is something to test.
"""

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


def threshold(n_ranked: int) -> float:
    """Bonferroni: the leader is tested against every other entry, so they share the error rate."""
    return ERROR_RATE / max(n_ranked - 1, 1)


def difference(first: Means, second: Means) -> Difference:
    return differences(first, [second])[0]


def differences(first: Means, others: Sequence[Means]) -> list[Difference]:
    """`first` less each of `others`. Those with equally many tasks in common with it are tested in one call."""
    gaps = [[first[task] - mean for task, mean in other.items() if task in first] for other in others]
    by_length = defaultdict(list)
    for index, row in enumerate(gaps):
        by_length[len(row)].append(index)
    found: dict[int, Difference] = {}
    for indexes in by_length.values():
        found |= zip(indexes, _test([gaps[index] for index in indexes]), strict=True)
    return [found[index] for index in range(len(others))]


def _test(rows: list[list[float]]) -> list[Difference]:
    if not rows[0]:
        return [Difference(0, None, 1)] * len(rows)
    import numpy as np
    from scipy import stats

    with warnings.catch_warnings(action="ignore"):
        gaps = np.array(rows)
        result = stats.ttest_1samp(gaps, 0, axis=1)
        bounds, means, spreads = result.confidence_interval(1 - ERROR_RATE), gaps.mean(axis=1), np.ptp(gaps, axis=1)
    found = []
    for mean, spread, low, high, p in zip(means, spreads, bounds.low, bounds.high, result.pvalue, strict=True):
        if not np.isfinite(mean) or (spread > 1e-9 and not np.isfinite(high - low)):
            found.append(Difference(0, None, 1))
        elif spread > 1e-9:
            found.append(Difference(float(mean), (float(low), float(high)), float(p)))
        else:
            # The t-test needs some spread. With the same gap on every task, the sign test is used.
            sign_p = stats.binomtest(0, len(rows[0])).pvalue if abs(mean) > 1e-9 else 1
            found.append(Difference(float(mean), None, float(sign_p)))
    return found

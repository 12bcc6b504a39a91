"""Whether two entries differ on the very tasks that they ran, beyond the luck of their attempts. Pure functions."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import NormalDist

Rewards = Sequence[float]


def same_tasks_p(tasks: Iterable[tuple[Rewards, Rewards]]) -> float:
    """The two-sided p-value of a permutation test that deals each task's attempts out afresh between the entries.

    It is the normal approximation with a continuity correction, so it needs no random numbers.
    """
    # Most tasks have one of a few patterns of rewards.
    patterns = Counter((tuple(a), tuple(b)) for a, b in tasks)
    varied = Counter({(a, b): n for (a, b), n in patterns.items() if min(*a, *b) != max(*a, *b)})
    if not varied:
        return 1
    # Squares of huge rewards would overflow.
    scale = max(abs(reward) for a, b in varied for reward in (*a, *b))
    gap = variance = step = 0.0
    for (a, b), n in varied.items():
        rewards, weight = [reward / scale for reward in (*a, *b)], 1 / len(a) + 1 / len(b)
        centre = math.fsum(rewards) / len(rewards)
        gap += n * (math.fsum(rewards[: len(a)]) / len(a) - math.fsum(rewards[len(a) :]) / len(b))
        variance += n * weight * math.fsum((reward - centre) ** 2 for reward in rewards) / (len(rewards) - 1)
        step += n * weight * (max(rewards) - min(rewards))
    step /= varied.total()
    return 2 * NormalDist().cdf(-max(abs(gap) - step / 2, 0) / math.sqrt(variance)) if variance else 1

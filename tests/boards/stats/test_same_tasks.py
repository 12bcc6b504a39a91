from itertools import product

import numpy as np
import pytest
from scipy import stats

from boards.stats.same_tasks import same_tasks_p

RUNS = 2000
ATTEMPTS = [(1, 1), (2, 2), (5, 5), (1, 5)]


def test_with_one_attempt_it_is_mcnemars_test():
    tasks = [([1], [0])] * 9 + [([0], [1])] * 2 + [([1], [1])] * 30
    assert same_tasks_p(tasks) == pytest.approx(stats.chi2.sf((9 - 2 - 1) ** 2 / 11, 1))


def test_it_is_close_to_the_exact_test():
    exact = stats.fisher_exact([[9, 1], [3, 7]]).pvalue
    assert same_tasks_p([([1] * 9 + [0], [1] * 3 + [0] * 7)]) == pytest.approx(exact, abs=0.01)


@pytest.mark.parametrize("scale", [1e-300, 100, 1e308])
def test_the_rewards_scale_does_not_matter(scale):
    assert same_tasks_p([([scale] * 3, [0, 0, scale])] * 4) == pytest.approx(same_tasks_p([([1] * 3, [0, 0, 1])] * 4))
    assert same_tasks_p([([scale], [scale])]) == 1


def share_found(n_tasks, attempts, kind):
    rng = np.random.default_rng(1)
    first = rng.beta(0.8, 0.8, (RUNS, n_tasks))
    # Shuffled, the second is as good in all, but at other tasks.
    second = {"same": first, "shuffled": rng.permuted(first, axis=1), "worse": first * 0.75}[kind]
    a, b = (
        (rng.random((RUNS, n_tasks, n)) < p[..., None]).astype(int).tolist()
        for p, n in zip((first, second), attempts, strict=True)
    )
    return np.mean([same_tasks_p(zip(*run, strict=True)) < 0.05 for run in zip(a, b, strict=True)])


@pytest.mark.parametrize("n_tasks", [10, 24, 89])
def test_false_alarms_stay_under_five_percent(n_tasks):
    shares = [share_found(n_tasks, *case) for case in product(ATTEMPTS, ("same", "shuffled"))]
    print(f"{min(shares):.1%} to {max(shares):.1%}")
    assert max(shares) <= 0.05


def test_a_real_drop_is_mostly_found():
    assert share_found(89, (5, 5), "worse") > 0.95

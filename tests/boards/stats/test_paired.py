import numpy as np
import pytest
from scipy import stats

from boards.stats.paired import difference, differences, threshold


def means(values):
    return {f"task-{i}": value for i, value in enumerate(values)}


def test_it_is_the_paired_t_test():
    # Gaps of 1, 1, 1, 1, 0, 0, 0, 0, 0, 0: mean 0.4, standard error 0.1633, t = 2.449 at 9 degrees of freedom.
    found = difference(means([1] * 7 + [0] * 3), means([0] * 4 + [1] * 3 + [0] * 3))
    assert (found.mean, found.p) == pytest.approx((0.4, 0.0368), abs=1e-4)
    assert found.interval == pytest.approx((0.0306, 0.7694), abs=1e-4)


@pytest.mark.parametrize(("n_tasks", "p"), [(1, 1), (3, 0.25), (10, 2 / 1024)])
def test_a_gap_that_never_varies_gets_the_sign_test(n_tasks, p):
    found = difference(means([1] * n_tasks), means([0] * n_tasks))
    assert (found.mean, found.interval, found.p) == (1, None, pytest.approx(p))


def test_equal_results_no_common_task_and_overflow_tell_nothing_apart():
    assert difference(means([1, 0]), means([1, 0])).p == 1
    assert difference({"a": 1}, {"b": 0}).p == 1
    assert difference(means([1e308, -1e308, 0]), means([-1e308, 1e308, 0])).p == 1


def test_only_common_tasks_count():
    others = [{"a": 0, "b": 1, "z": 0}, {"a": 0, "b": 0, "c": 1}]
    assert [found.mean for found in differences({"a": 1, "b": 1, "c": 1}, others)] == pytest.approx([1 / 2, 2 / 3])


def share_set_apart(n_tasks, n_entries, attempts, handicap=0.0, n_boards=2000):
    """How often the first entry is told from its board's leader. The others are equal, and `handicap` better."""
    dice = np.random.default_rng(0)
    gaps = []
    for _ in range(n_boards):
        chances = np.tile(dice.beta(0.8, 0.8, n_tasks), (n_entries, 1))
        chances[0] *= 1 - handicap
        results = dice.binomial(attempts, chances) / attempts
        gaps.append(means(results[results.mean(axis=1).argmax()] - results[0]))
    apart = sum(found.p < threshold(n_entries) for found in differences(means([0] * n_tasks), gaps))
    return apart / n_boards


@pytest.mark.parametrize("n_tasks", [10, 24, 89])
@pytest.mark.parametrize(("n_entries", "attempts"), [(2, 1), (2, 5), (10, 1), (10, 5)])
def test_an_entry_as_good_as_the_best_is_set_apart_at_most_one_time_in_twenty(n_tasks, n_entries, attempts):
    assert share_set_apart(n_tasks, n_entries, attempts) <= 0.05


def test_a_clearly_worse_entry_is_set_apart():
    assert share_set_apart(89, 10, 5, handicap=0.3, n_boards=200) > 0.95


@pytest.mark.parametrize("n_tasks", [2, 24, 900])
def test_it_agrees_with_scipy(n_tasks):
    first, second = np.random.default_rng(n_tasks).random((2, n_tasks))
    found, theirs = difference(means(first), means(second)), stats.ttest_rel(first, second)
    assert (found.p, *found.interval) == pytest.approx((theirs.pvalue, *theirs.confidence_interval()))

from fractions import Fraction
from math import comb

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boards.scoring import compute_figures, reward_means


def trials(tasks):
    return [(f"t{i}", reward) for i, rewards in enumerate(tasks) for reward in rewards]


def wilson(p, size):
    """The roots of (p - x)² = z² x (1 - x) / size."""
    k = 1.959963984540054**2 / size
    a, b = 1 + k, 2 * p + k
    root = (b * b - 4 * a * p * p) ** 0.5
    return pytest.approx(((b - root) / (2 * a), (b + root) / (2 * a)), abs=1e-9)


@pytest.mark.parametrize(
    ("tasks", "score", "size"),
    [
        ([[1], [0], [1], [None]], 0.5, 4),
        ([[1] * 5, [0] * 5], 0.5, 2),  # Attempts that always agree add nothing.
        ([[1] * 4] * 3, 1, 3),
        ([[0] * 4] * 3, 0, 3),
        ([[1, 0, 0]] * 7, 1 / 3, 21),
        ([[0.1]] * 3, 0.1, 3),
        ([[1, 1, 1, 1], [1, 1, 0, 0]], 0.75, 6),  # 0.1875 * 2 / 0.0625
        ([[0.4], [0.6]], 0.5, 2),  # Never more than the trials.
        ([[1], [0, 0, 0]], 0.5, 2),  # Tasks weigh the same.
    ],
)
def test_score_and_interval(tasks, score, size):
    figures = compute_figures(trials(tasks))
    assert (figures.score, figures.interval) == (pytest.approx(score), wilson(score, size))


@pytest.mark.parametrize(("tasks", "score"), [([[3], [0]], 1.5), ([[-1, 1]], 0), ([[1e308, 1e308], [1e308]], 1e308)])
def test_rewards_outside_the_unit_range_have_no_interval(tasks, score):
    figures = compute_figures(trials(tasks))
    assert (figures.score, figures.interval, figures.pass_at_k) == (score, None, {})


def test_partial_rewards_have_no_pass_at_k():
    assert compute_figures(trials([[1, 0.5]])).pass_at_k == {}


def test_each_named_reward_is_averaged_by_task():
    assert reward_means([("a", {"x": 1, "y": 1}), ("a", {"x": 0}), ("b", {"x": 1})]) == {"x": 0.75, "y": 0.25}


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from([0, 1, None]), min_size=1, max_size=8), min_size=1, max_size=8))
def test_pass_at_k_follows_its_formula(tasks):
    expected = {
        str(k): float(sum(1 - Fraction(comb(len(t) - t.count(1), k), comb(len(t), k)) for t in tasks) / len(tasks))
        for k in range(1, min(map(len, tasks)) + 1)
    }
    assert compute_figures(trials(tasks)).pass_at_k == pytest.approx(expected, abs=1e-9)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.floats(0, 1), min_size=1, max_size=5), min_size=1, max_size=8), st.data())
def test_order_changes_nothing_and_the_interval_holds_the_score(tasks, data):
    figures = compute_figures(trials(tasks))
    assert compute_figures(data.draw(st.permutations(trials(tasks)))) == figures
    assert 0 <= figures.interval[0] <= figures.score <= figures.interval[1] <= 1

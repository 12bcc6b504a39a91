from hypothesis import given
from hypothesis import strategies as st

from boards.analysis.charts import amount_axis, linear_axis, pareto_frontier, strip_paths
from boards.analysis.labels import Room


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1))
def test_the_frontier_is_what_nothing_dominates(points):
    def dominated(p):
        return any(q != p and q[0] <= p[0] and q[1] >= p[1] for q in points)

    assert pareto_frontier(points) == {point for point in points if not dominated(point)}


@given(st.lists(st.floats(0, 1e12), min_size=1))
def test_every_amount_lies_on_its_axis(values):
    axis = amount_axis(values)
    assert all(0 <= axis.percent(value) <= 100 for value in values)


def test_axes_have_round_ticks():
    assert linear_axis([0.42, 0.875]).ticks == [0, 0.2, 0.4, 0.6, 0.8, 1]
    assert linear_axis([-3, 7]).ticks == [-4, -2, 0, 2, 4, 6, 8]
    assert amount_axis([0.02, 5]).ticks == [0.01, 0.1, 1, 10]


def test_a_strip_joins_equal_cells():
    assert strip_paths([1, 1, 0, None, 1]) == {
        "s4": "M0 0h2v1h-2zM4 0h1v1h-1z",
        "s0": "M2 0h1v1h-1z",
        "none": "M3 0h1v1h-1z",
    }


def test_names_go_beside_each_other_until_there_is_no_room():
    room = Room(200, 100, [(100, 50)])
    names = [room.take((100, 50), ["a name"]) for _ in range(12)]
    places = [(line.anchor, line.dx, line.dy) for name in names for line in name]
    assert 4 <= len(places) == len(set(places)) < 12
    assert not Room(200, 100, []).take((100, 50), ["x" * 40])

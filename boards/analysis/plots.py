"""Entries as charts, for templates/parts/plot.html."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from packaging.version import InvalidVersion, Version

from boards.analysis.charts import Axis, amount_axis, linear_axis, pareto_frontier
from boards.formatting import cost_per_trial, dollars, plain, score, score_text, tenths
from boards.models import Entry

# In percent of the width.
ROOM_FOR_A_LABEL = 18
Ticks = list[tuple[float, str]]


@dataclass(frozen=True)
class Point:
    entry: Entry
    number: int
    value: str
    x: float
    y: float
    is_joined: bool
    is_estimate: bool = False
    is_partial: bool = False
    whisker: tuple[float, float] | None = None
    # Joined points with the same value here are on one line.
    line: object = None
    # Where it is not the entry's own.
    score: str = ""

    @property
    def title(self) -> str:
        return f"{self.entry.full_name}: {self.score or score(self.entry)}, {self.value}"


@dataclass(frozen=True)
class Plot:
    x_title: str
    x_ticks: Ticks
    y_ticks: Ticks
    points: list[Point]

    @property
    def lines(self) -> list[tuple[Point, Point]]:
        by_line = defaultdict(list)
        for point in sorted((point for point in self.points if point.is_joined), key=lambda point: point.x):
            by_line[point.line].append(point)
        return [pair for points in by_line.values() for pair in pairwise(points)]


def cost_plot(entries: Sequence[Entry]) -> Plot | None:
    priced = [(entry, cost) for entry in entries if (cost := entry.cost_per_trial) is not None]
    if not (plot := _trade_off("Cost per trial", priced, dollars, lambda entry: entry.cost_is_partial)):
        return None
    points = [
        replace(each, value=cost_per_trial(each.entry), is_estimate=each.entry.cost_is_estimated)
        for each in plot.points
    ]
    return replace(plot, points=points)


def steps_plot(entries: Sequence[Entry]) -> Plot | None:
    counted = [(entry, entry.mean_steps) for entry in entries if entry.mean_steps is not None]
    return _trade_off("Steps per trial", counted, tenths, lambda entry: False)


def scores_plot(scores: Sequence[tuple[int, Entry, float]]) -> Plot:
    """Runs, oldest first, each with its number and its score on some of its tasks."""
    runs, y = [run for _, run, _ in scores], linear_axis([value for _, _, value in scores])
    points = [
        replace(point, number=number, y=_down(y, value), whisker=None, score=score_text(value, run.interval))
        for point, (number, run, value) in zip(_side_by_side(runs, y), scores, strict=True)
    ]
    ends = list(dict.fromkeys((point.x, point.value) for point in (points[0], points[-1])))
    return Plot("Runs, in the order they ran", ends, _score_ticks(y, runs), points)


def versions_plot(runs: Sequence[Entry]) -> Plot:
    """`runs` are one agent's on one board. A line joins those of one account and model."""
    runs, y = _by_version(runs), _score_axis(runs)
    points = []
    setups: defaultdict[object, dict[str, int]] = defaultdict(dict)
    for run, point in zip(runs, _side_by_side(runs, y), strict=True):
        # Two sets of kwargs of one version are no progress from one to the other.
        seen = setups[run.owner_id, run.model, run.agent_version]
        setup = seen.setdefault(run.series, len(seen))
        points.append(replace(point, line=(run.owner_id, run.model, setup)))
    starts = [next(group) for _, group in groupby(points, key=lambda point: point.entry.agent_version)]
    ticks: Ticks = []
    for point in reversed(starts):
        if not ticks or ticks[-1][0] - point.x >= ROOM_FOR_A_LABEL:
            ticks.append((point.x, point.entry.agent_version[:9]))
    first, last = min(point.value for point in points), max(point.value for point in points)
    days = first if first == last else f"{first} to {last}"
    return Plot(f"Version; run {days}", ticks, _score_ticks(y, runs), points)


def _side_by_side(runs: Sequence[Entry], y: Axis) -> list[Point]:
    return [
        _point(run, number, f"{run.started_at:%Y-%m-%d}", round(100 * (number - 0.5) / len(runs), 2), y, True)
        for number, run in enumerate(runs, start=1)
    ]


def _by_version(runs: Sequence[Entry]) -> list[Entry]:
    """By version number and then by time, or by time alone where a version is no number."""
    by_time = sorted(runs, key=lambda run: (run.started_at, run.pk))
    try:
        return sorted(by_time, key=lambda run: Version(run.agent_version))
    except InvalidVersion:
        return by_time


def _trade_off(
    title: str,
    priced: Sequence[tuple[Entry, float]],
    format_value: Callable[[float], str],
    is_partial: Callable[[Entry], bool],
) -> Plot | None:
    if not priced:
        return None
    entries = [entry for entry, _ in priced]
    x, y = amount_axis([price for _, price in priced]), _score_axis(entries)
    frontier = pareto_frontier([(price, entry.score or 0) for entry, price in priced if not is_partial(entry)])
    points = []
    for entry, price in priced:
        on_frontier = (price, entry.score) in frontier and not is_partial(entry)
        points.append(
            _point(entry, entry.rank or 0, format_value(price), x.percent(price), y, on_frontier, is_partial(entry))
        )
    x_ticks = [(x.percent(tick), format_value(tick)) for tick in x.ticks[:: len(x.ticks) // 7 + 1]]
    return Plot(title + (", logarithmic" if x.is_log else ""), x_ticks, _score_ticks(y, entries), points)


def _point(entry: Entry, number: int, value: str, x: float, y: Axis, joined: bool, partial: bool = False) -> Point:
    low, high = (_down(y, bound) for bound in entry.interval or (0, 0))
    whisker = (low, high) if entry.interval and joined else None
    return Point(entry, number, value, x, _down(y, entry.score or 0), joined, is_partial=partial, whisker=whisker)


def _score_axis(entries: Sequence[Entry]) -> Axis:
    return linear_axis([entry.interval_high or entry.score or 0 for entry in entries])


def _score_ticks(y: Axis, entries: Sequence[Entry]) -> Ticks:
    bounded = all(entry.interval for entry in entries)
    return [(_down(y, tick), f"{tick * 100:g}%" if bounded else plain(tick)) for tick in y.ticks]


def _down(y: Axis, value: float) -> float:
    return round(100 - y.percent(value), 2)

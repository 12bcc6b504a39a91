"""Entries as charts, for templates/parts/plot.html."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from packaging.version import InvalidVersion, Version

from boards.analysis.charts import Axis, linear_axis
from boards.formatting import plain, score, score_text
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


def scores_plot(scores: Sequence[tuple[int, Entry, float]]) -> Plot:
    """Runs, oldest first, each with its number and its score on some of its tasks."""
    runs, y = [run for _, run, _ in scores], linear_axis([value for _, _, value in scores])
    points = [
        replace(point, number=number, y=_down(y, value), whisker=None, score=score_text(value, run.interval))
        for point, (number, run, value) in zip(_side_by_side(runs, y), scores, strict=True)
    ]
    ends = list(dict.fromkeys((point.x, point.value) for point in (points[0], points[-1])))
    return Plot("Runs, in the order they ran", ends, score_ticks(y, runs), points)


def versions_plot(runs: Sequence[Entry]) -> Plot:
    """`runs` are one agent's on one board. A line joins those of one account and model."""
    runs, y = _by_version(runs), score_axis(runs)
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
    return Plot(f"Version; run {days}", ticks, score_ticks(y, runs), points)


def _side_by_side(runs: Sequence[Entry], y: Axis) -> list[Point]:
    return [
        point_of(run, number, f"{run.started_at:%Y-%m-%d}", round(100 * (number - 0.5) / len(runs), 2), y, True)
        for number, run in enumerate(runs, start=1)
    ]


def _by_version(runs: Sequence[Entry]) -> list[Entry]:
    """By version number and then by time, or by time alone where a version is no number."""
    by_time = sorted(runs, key=lambda run: (run.started_at, run.pk))
    try:
        return sorted(by_time, key=lambda run: Version(run.agent_version))
    except InvalidVersion:
        return by_time


def point_of(entry: Entry, number: int, value: str, x: float, y: Axis, joined: bool) -> Point:
    low, high = (_down(y, bound) for bound in entry.interval or (0, 0))
    whisker = (low, high) if entry.interval else None
    return Point(entry, number, value, x, _down(y, entry.score or 0), joined, whisker=whisker)


def score_axis(entries: Sequence[Entry]) -> Axis:
    return linear_axis([entry.interval_high or entry.score or 0 for entry in entries])


def score_ticks(y: Axis, entries: Sequence[Entry]) -> Ticks:
    bounded = all(entry.interval for entry in entries)
    return [(_down(y, tick), f"{tick * 100:g}%" if bounded else plain(tick)) for tick in y.ticks]


def _down(y: Axis, value: float) -> float:
    return round(100 - y.percent(value), 2)

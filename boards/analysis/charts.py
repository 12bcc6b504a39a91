"""Where a chart's points go, in percent of its width and height, so that it fits any screen. Pure functions."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

# Costs that are further apart than this get a logarithmic axis.
WIDE = 30


@dataclass(frozen=True)
class Axis:
    ticks: list[float]
    is_log: bool = False

    def percent(self, value: float) -> float:
        scale: Callable[[float], float] = math.log if self.is_log else lambda value: value / 4
        low, high = scale(self.ticks[0]), scale(self.ticks[-1])
        return round((scale(value) - low) / (high - low) * 100, 2)


def linear_axis(values: Sequence[float]) -> Axis:
    """From 0, in round steps."""
    low, high = max(min(0, *values), -1e300), min(max(0, *values), 1e300)
    span = high - low if high - low > 1e-9 else 1
    unit = 10 ** math.floor(math.log10(span / 4))
    step = next(unit * factor for factor in (1, 2, 2.5, 5, 10) if span / (unit * factor) <= 5)
    first = math.floor(low / step)
    return Axis([round(step * i, 12) for i in range(first, max(math.ceil(high / step), first + 1) + 1)])


def amount_axis(values: Sequence[float]) -> Axis:
    if min(values) < 1e-9 or max(values) / min(values) < WIDE:
        return linear_axis(values)
    powers = range(math.floor(math.log10(min(values))), math.ceil(math.log10(max(values))) + 1)
    return Axis([10.0**power for power in powers], is_log=True)


def day_axis(days: Sequence[float]) -> Axis:
    """Days by their number, up to the last."""
    step = max(math.ceil((max(days) - min(days)) / 4), 1)
    return Axis([max(days) - step * n for n in (4, 3, 2, 1, 0)])


def pareto_frontier(points: Sequence[tuple[float, float]]) -> set[tuple[float, float]]:
    """Of (price, score) pairs, those that no other matches on both and beats on one."""
    frontier, best = set(), -math.inf
    for price, score in sorted(points, key=lambda point: (point[0], -point[1])):
        if score > best:
            frontier.add((price, best := score))
    return frontier


def shade(mean: float | None) -> str:
    if mean is None:
        return "none"
    return "s0" if mean <= 0 else "s4" if mean >= 1 else f"s{1 + int(mean * 3)}"


def strip_paths(means: Sequence[float | None]) -> dict[str, str]:
    """A row of cells as one SVG path for each shade."""
    paths: dict[str, str] = {}
    x = 0
    for name, cells in groupby(map(shade, means)):
        width = len(list(cells))
        paths[name] = paths.get(name, "") + f"M{x} 0h{width}v1h-{width}z"
        x += width
    return paths

"""A board's charts: score against something else, with named points."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import NamedTuple

from boards.analysis.charts import Axis, amount_axis, day_axis, pareto_frontier
from boards.analysis.labels import Line, Room
from boards.analysis.plots import Plot, Point, point_of, score_axis, score_ticks
from boards.formatting import cautions, cost_per_trial, dollars, minutes, short_variant, short_words, tenths
from boards.models import Entry
from wording import cut

# The least size of the area within the axes, in pixels, by the screen. See charts.css.
SIZES = {"wide": (1000, 440), "medium": (600, 440), "narrow": (250, 300)}
# More would not fit.
MOST_NAMED = 60


class Measure(NamedTuple):
    title: str
    of: Callable[[Entry], float | None]
    write: Callable[[float], str]
    axis: Callable[[Sequence[float]], Axis] = amount_axis


MEASURES = {
    "cost": Measure("cost per trial", lambda entry: entry.cost_per_trial, dollars),
    "time": Measure(
        "time per trial",
        lambda entry: None if entry.mean_seconds is None else entry.mean_seconds / 60,
        lambda value: minutes(60 * value),
    ),
    "steps": Measure("steps per trial", lambda entry: entry.mean_steps, tenths),
    "date": Measure(
        "the run's date",
        lambda entry: entry.started_at.toordinal(),
        lambda day: date.fromordinal(int(day)).isoformat(),
        day_axis,
    ),
}


@dataclass(frozen=True)
class Chart:
    name: str
    entries: Sequence[Entry]

    @property
    def title(self) -> str:
        return f"Score against {MEASURES[self.name].title}"

    @property
    def n_unknown(self) -> int:
        return len(self.entries) - len(self.points)

    @cached_property
    def plot(self) -> Plot | None:
        measure, is_cost = MEASURES[self.name], self.name == "cost"
        if not (known := [(entry, value) for entry in self.entries if (value := measure.of(entry)) is not None]):
            return None
        entries = [entry for entry, _ in known]
        x, y = measure.axis([value for _, value in known]), score_axis(entries)
        # The cost of only some trials may be far too low.
        sure = {
            entry.pk: (value, entry.score or 0) for entry, value in known if not (is_cost and entry.cost_is_partial)
        }
        frontier, points = pareto_frontier(list(sure.values())), []
        for entry, value in known:
            written = cost_per_trial(entry) if is_cost else measure.write(value)
            point = point_of(entry, entry.rank or 0, written, x.percent(value), y, sure.get(entry.pk) in frontier)
            points.append(
                replace(point, is_estimate=is_cost and entry.cost_is_estimated, is_partial=entry.pk not in sure)
            )
        ticks = [(x.percent(tick), measure.write(tick)) for tick in x.ticks[:: len(x.ticks) // 7 + 1]]
        return Plot(measure.title.capitalize() + ", logarithmic" * x.is_log, ticks, score_ticks(y, entries), points)

    @property
    def points(self) -> list[Point]:
        return self.plot.points if self.plot else []

    def labels(self, size: str) -> list[tuple[Point, list[Line]]]:
        """A point with no room for its name gets its rank, if that fits."""
        width, height = SIZES[size]
        room = Room(width, height, [(point.x * width / 100, point.y * height / 100) for point in self.points])
        placed = [(point, (point.x * width / 100, point.y * height / 100), name) for point, name in self._names]
        names = [room.take(place, name, point.is_joined) for point, place, name in placed]
        return [
            (point, name or room.take(place, [str(point.number)]))
            for (point, place, _), name in zip(placed, names, strict=True)
        ]

    @cached_property
    def _names(self) -> list[tuple[Point, list[str]]]:
        """The leaders and the frontier come first, and then the others by rank."""
        points = sorted(self.points, key=lambda point: (point.number != 1, not point.is_joined))
        return [(point, _name(point)) for point in points[:MOST_NAMED]]


def _name(point: Point) -> list[str]:
    *agent, model = short_words(entry := point.entry)
    name = entry.display_name and f"“{cut(entry.display_name, 26)}”"
    lines = (f"{point.number}. {cut(model, 26)}", ", ".join([*agent, *cautions(entry)]), short_variant(entry, 34), name)
    return list(filter(None, lines))

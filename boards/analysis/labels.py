"""Where the names of a chart's points go, so that none covers another or a dot. Pure functions, in pixels."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

# Of the widest font that a reader is likely to get.
LETTER, LINE = 6.5, 13
DOT, GAP = 4, 7
# How far a name may reach past the axes.
MARGIN = 14
Box = tuple[float, float, float, float]
Place = tuple[float, float]


class Line(NamedTuple):
    words: str
    anchor: str
    # From its point to its baseline.
    dx: float
    dy: float


class Room:
    """What is left of a chart for names."""

    def __init__(self, width: float, height: float, dots: Sequence[Place]) -> None:
        self._width, self._height = width, height
        self._taken: list[Box] = [(x - DOT, y - DOT, x + DOT, y + DOT) for x, y in dots]

    def take(self, place: Place, lines: Sequence[str], is_on_the_line: bool = False) -> list[Line]:
        """The name by its point, or nothing if there is no room."""
        x, y = place
        width, height = LETTER * max(map(len, lines)), LINE * len(lines)
        near = [box for box in self._taken if box[1] < y + height + GAP and box[3] > y - height - GAP]
        for anchor, dx, dy in _choices(height, is_on_the_line):
            left, top = x + dx - width * {"start": 0, "middle": 0.5, "end": 1}[anchor], y + dy
            right, bottom = left + width, top + height
            if min(left, top) < -MARGIN or right > self._width + MARGIN or bottom > self._height:
                continue
            if not any(left < box[2] and box[0] < right and top < box[3] and box[1] < bottom for box in near):
                self._taken.append((left, top, right, bottom))
                return [Line(words, anchor, dx, dy + LINE * n - 3) for n, words in enumerate(lines, start=1)]
        return []


def _choices(height: float, is_on_the_line: bool) -> Iterator[tuple[str, float, float]]:
    """Nothing lies above the frontier, so its names go there first."""
    beside = [("start", GAP, -height / 2), ("end", -GAP, -height / 2)]
    above, below = ([(anchor, 0, dy) for anchor in ("end", "middle", "start")] for dy in (-height - GAP, GAP))
    yield from (above + beside if is_on_the_line else beside + above) + below

"""The geometry of a plot with two log axes.

Places are in percent of the plot from its top left corner. So the plot fills any width, while its
text and marks keep their size.
"""

from __future__ import annotations

import math
from typing import Iterable, Iterator, NamedTuple, Sequence

ASPECT = 0.75  # Height over width.
_MAX_TICKS = 6
_MAX_PLAIN_POWER = 3  # Beyond it, a number is too long to be written out.
_MIN_DECADES = 2  # So that two ticks give the scale.
_MARGIN = 0.1  # Of the values' range. The label of the highest line stands in it.
# In percent of the width, on a phone. A wider plot only has more room.
_LABEL_WIDTH = 7.2
_DOT_WIDTH = 3.0
_LETTER_WIDTH = 2.1
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class Place(NamedTuple):
    x: float
    y: float

    def distance(self, other: Place) -> float:
        """Give the distance in percent of the plot's width."""
        return math.hypot(self.x - other.x, (self.y - other.y) * ASPECT)


class Tick(NamedTuple):
    at: float
    text: str  # Empty for a grid line with no room for a label.


class Axis(NamedTuple):
    """An axis that runs from 10**first to 10**last."""

    first: float
    last: float

    @classmethod
    def around(cls, values: Iterable[float]) -> Axis:
        powers = [math.log10(value) for value in values]
        middle, decades = (min(powers) + max(powers)) / 2, max(powers) - min(powers)
        half = max(decades * (1 + 2 * _MARGIN), _MIN_DECADES) / 2
        return cls(middle - half, middle + half)

    @property
    def low(self) -> float:
        return math.pow(10, self.first)

    @property
    def high(self) -> float:
        return math.pow(10, self.last)

    def percent(self, value: float) -> float:
        return 100 * (math.log10(value) - self.first) / (self.last - self.first)

    def ticks(self) -> list[Tick]:
        """Give a tick at each power of ten. A short axis also has them at 3, 30 and so on."""
        powers = range(math.ceil(self.first), math.floor(self.last) + 1)
        step = math.ceil(len(powers) / _MAX_TICKS)
        texts = {10.0**power: "" if power % step else _power_of_ten(power) for power in powers}
        if self.last - self.first <= _MAX_TICKS / 2 and max(map(abs, powers)) <= _MAX_PLAIN_POWER:
            between = (3 * 10.0**power for power in (powers[0] - 1, *powers))
            texts.update({each: f"{each:,g}" for each in between if self.low <= each <= self.high})
        return [Tick(self.percent(value), texts[value]) for value in sorted(texts)]


class Plane(NamedTuple):
    x: Axis
    y: Axis

    def place(self, x: float, y: float) -> Place:
        return Place(self.x.percent(x), 100 - self.y.percent(y))


def degrees(start: Place, end: Place) -> float:
    """Give the angle by which to turn a text so that it runs along the line."""
    return math.degrees(math.atan2((end.y - start.y) * ASPECT, end.x - start.x))


def under_text(text: str, start: Place, towards: Place) -> list[Place]:
    """Give the places covered by a text that stands on a line, from one of its ends."""
    step = _LETTER_WIDTH / (start.distance(towards) or 1)
    across, down = step * (towards.x - start.x), step * (towards.y - start.y)
    lift = _DOT_WIDTH / ASPECT
    return [Place(start.x + n * across, start.y + n * down - lift) for n in range(len(text) + 2)]


def label_places(points: Sequence[Place], taken: Sequence[Place] = ()) -> list[Place]:
    """Put each label on its point, or else at the nearest place where it hides nothing."""
    labels: list[Place] = []
    for index, point in enumerate(points):
        dots = [*points[:index], *points[index + 1 :], *taken]
        free = (each for each in _around(point) if _is_free(each, labels, dots))
        labels.append(next(free, point))
    return labels


def _is_free(place: Place, labels: Sequence[Place], dots: Sequence[Place]) -> bool:
    clear_of_labels = all(place.distance(label) >= _LABEL_WIDTH for label in labels)
    clear_of_dots = all(place.distance(dot) >= (_LABEL_WIDTH + _DOT_WIDTH) / 2 for dot in dots)
    return clear_of_labels and clear_of_dots


def _around(point: Place) -> Iterator[Place]:
    """Give the point, then places on ever wider rings within the plot, the lower ones first."""
    yield point
    edge = _LABEL_WIDTH / 2
    for ring in range(2, 12):
        radius, count = ring * edge, 6 * ring
        turns = (2 * math.pi * step / count for step in range(count))
        for turn in sorted(turns, key=math.sin, reverse=True):
            x, y = point.x + radius * math.cos(turn), point.y + radius * math.sin(turn) / ASPECT
            if edge <= x <= 100 - edge and edge <= y <= 100 - edge / ASPECT:
                yield Place(x, y)


def _power_of_ten(power: int) -> str:
    if abs(power) > _MAX_PLAIN_POWER:
        return "10" + str(power).translate(_SUPERSCRIPTS)
    return f"{10.0**power:,g}"

"""The chart of a sweep's attempts, resets and temperature. Positions are percentages.

A board's wall clock jumps around a reset, so attempts lie end to end, each as wide as it took.
"""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import NamedTuple, Sequence

from sweeper.analysis.display import duration
from sweeper.journal.history import History
from sweeper.journal.records import Reset
from sweeper.model.attempt import Attempt, Outcome, Purpose
from sweeper.text.words import clipped, counted

_FINEST = 0.25  # Narrower neighbours are drawn as one, which bounds the chart's size.
_LANES = ("control", "ok", "error", "timeout", "freeze", "interrupted")
_TICK_UNITS = (  # Each with its length in seconds, and the steps that read well in it.
    ("ms", 0.001, (10, 20, 50, 100, 200, 500)),
    ("s", 1, (1, 2, 5, 10, 30)),
    ("min", 60, (1, 2, 5, 10, 20, 30)),
    ("h", 3600, (1, 2, 4, 12)),
    ("d", 86400, (1, 2, 7, 30)),
)
_MAX_TICKS = 6
_LAST_TICK = 0.8  # Of the width. On a phone, a later one has no room for its text.


@dataclass
class Bar:
    left: float
    right: float
    first: Attempt
    count: int = 1

    @property
    def width(self) -> float:
        return max(self.right - self.left, _FINEST)

    @property
    def title(self) -> str:
        first = self.first
        if self.count > 1:
            return f"{counted(self.count, 'attempt')} from attempt {first.number} on"
        what = clipped(", ".join(first.metrics), 120) or first.purpose.value
        if first.purpose is Purpose.PLAIN:
            what = "the workload with no profiler"
        return f"Attempt {first.number}, {duration(first.duration_s)}: {what}"


class Label(NamedTuple):
    at: float
    text: str


class Temperature(NamedTuple):
    points: str  # For an SVG polyline in a box of 100 by 100.
    coolest_c: float
    hottest_c: float


class Night(NamedTuple):
    lanes: dict[str, list[Bar]]
    resets: list[Label]
    ticks: list[Label]
    temperature: Temperature | None


def night(history: History) -> Night | None:
    """Lay out the chart. None when no attempt has a duration, as in imported logs."""
    attempts = history.attempts
    edges_s = [0.0, *itertools.accumulate(attempt.duration_s for attempt in attempts)]
    if not edges_s[-1]:
        return None
    edges = [100 * each / edges_s[-1] for each in edges_s]
    lanes: dict[str, list[Bar]] = {name: [] for name in _LANES}
    for attempt, left, right in zip(attempts, edges, edges[1:]):
        bars = lanes[_lane(attempt)]
        if bars and right - bars[-1].left < 2 * _FINEST:
            bars[-1].right = right
            bars[-1].count += 1
        else:
            bars.append(Bar(left, right, attempt))
    ends = dict(zip(history.by_number, edges[1:]))
    return Night(
        {name: bars for name, bars in lanes.items() if bars},
        [Label(ends[reset.attempt], _about(reset)) for reset in history.resets],
        _ticks(edges_s[-1]),
        _temperature(attempts, edges),
    )


def _lane(attempt: Attempt) -> str:
    is_control = attempt.purpose.is_control or attempt.purpose is Purpose.PASSES
    if attempt.outcome is Outcome.OK and (is_control or not attempt.metrics):
        return "control"
    return (attempt.outcome or Outcome.INTERRUPTED).value


def _about(reset: Reset) -> str:
    down = f", down for {duration(reset.downtime_s)}" if reset.downtime_s else ""
    return f"Reset after attempt {reset.attempt}{down}: {reset.reason}"


def _ticks(total_s: float) -> list[Label]:
    for unit, unit_s, steps in _TICK_UNITS:
        total = total_s / unit_s
        for step in steps:
            if total / step < _MAX_TICKS:
                ticks = range(0, int(_LAST_TICK * total) + 1, step)
                return [Label(100 * tick / total, f"{tick} {unit}") for tick in ticks]
    return []


def _temperature(attempts: Sequence[Attempt], edges: Sequence[float]) -> Temperature | None:
    readings = [
        (left, celsius)
        for attempt, left in zip(attempts, edges)
        if (celsius := attempt.conditions.get("temperature_c")) is not None
    ]
    if not readings:
        return None
    degrees = [celsius for _, celsius in readings]
    coolest, hottest = min(degrees), max(degrees)
    peaks = [
        max(group, key=lambda reading: reading[1])
        for _, group in itertools.groupby(readings, key=lambda reading: reading[0] // _FINEST)
    ]
    middle, spread = (hottest + coolest) / 2, max(hottest - coolest, 1)
    points = [
        f"{left:.2f},{50 - 80 * (celsius - middle) / spread:.1f}"
        for left, celsius in [*peaks, (100, readings[-1][1])]
    ]
    return Temperature(" ".join(points), coolest, hottest)

"""Time summaries: how long each kernel, copy and API function took in all."""

from __future__ import annotations

from collections import defaultdict
from typing import Iterable, Iterator, NamedTuple

from sweeper.model.attempt import Attempt, Purpose
from sweeper.profilers.readings import Side, Span, Timing, Value
from sweeper.results.sweep import Sweep


class TimingRow(NamedTuple):
    board: str
    l4t: str
    profiler: str
    workload: str
    side: str  # "gpu", "api" or "nvtx". They overlap, so their times do not add up.
    name: str
    calls: int
    total_s: float
    mean_s: float
    min_s: float
    max_s: float
    attempt: int
    sweep: str


def timing_rows(sweep: Sweep) -> Iterator[TimingRow]:
    """The rows of the time summary. nsys prints none, so there they are summed from its trace."""
    has_rows = False
    for attempt in _sound_attempts(sweep, Purpose.TIMING):
        reading = sweep.reading(attempt)
        for row in _rows(sweep, attempt, reading.timings or summed(map(timing_of, reading.spans))):
            has_rows = True
            yield row
    if has_rows:
        return
    for attempt in _sound_attempts(sweep, Purpose.TRACE):
        yield from _rows(sweep, attempt, summed(map(timing_of, sweep.reading(attempt).spans)))


def timing_of(span: Span) -> Timing:
    time_s = span.duration_s
    return Timing(span.side, span.name, 1, time_s, time_s, time_s, time_s)


def timing_of_duration(value: Value) -> Timing | None:
    """Make a row of a kernel's duration, as ncu gives it. None if the value is no time."""
    if isinstance(value.value, str) or value.unit != "s":
        return None
    mean_s, calls = value.value, value.invocations or 1
    bounds = (value.min or mean_s, value.max or mean_s)
    return Timing(Side.GPU, value.kernel, calls, mean_s * calls, mean_s, *bounds)


def summed(rows: Iterable[Timing]) -> list[Timing]:
    """Merge the rows of one name, from several launches or processes. The longest comes first."""
    by_side: dict[Side, dict[str, Timing]] = defaultdict(dict)
    for row in rows:
        known = by_side[row.side]
        known[row.name] = _sum_of(known[row.name], row) if row.name in known else row
    merged = (row for known in by_side.values() for row in known.values())
    return sorted(merged, key=lambda row: row.total_s, reverse=True)


def _sum_of(one: Timing, other: Timing) -> Timing:
    calls, total_s = one.calls + other.calls, one.total_s + other.total_s
    bounds = (min(one.min_s, other.min_s), max(one.max_s, other.max_s))
    return Timing(one.side, one.name, calls, total_s, total_s / (calls or 1), *bounds)


def _sound_attempts(sweep: Sweep, purpose: Purpose) -> list[Attempt]:
    """Give an import's sound attempts, or a sweep's first: later ones only looked into trouble."""
    attempts = sweep.history.attempts
    sound = [each for each in attempts if each.purpose is purpose and sweep.is_sound(each)]
    return sound if sweep.history.imported else sound[:1]


def _rows(sweep: Sweep, attempt: Attempt, timings: Iterable[Timing]) -> Iterator[TimingRow]:
    origin, source = sweep.origin(attempt), (attempt.number, sweep.history.sweep_id)
    for timing in timings:
        yield TimingRow._make((*origin, timing.side.value, *timing[1:], *source))

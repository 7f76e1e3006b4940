"""Time summaries: how long each kernel, copy and API function took in all."""

from __future__ import annotations

from typing import Iterator, NamedTuple

from sweeper.model.attempt import Purpose
from sweeper.results.sweep import Sweep


class TimingRow(NamedTuple):
    board: str
    l4t: str
    profiler: str
    workload: str
    side: str  # "gpu" or "api". They overlap, so their times do not add up.
    name: str
    calls: int
    total_s: float
    mean_s: float
    min_s: float
    max_s: float
    attempt: int
    sweep: str


def timing_rows(sweep: Sweep) -> Iterator[TimingRow]:
    for attempt in sweep.history.attempts:
        if attempt.purpose is Purpose.TIMING and sweep.is_sound(attempt):
            origin, source = sweep.origin(attempt), (attempt.number, sweep.history.sweep_id)
            for timing in sweep.reading(attempt).timings:
                yield TimingRow._make((*origin, timing.side.value, *timing[1:], *source))
            if not attempt.imported:  # A later one only looked into some trouble.
                return

"""Where the time went. API calls contain the GPU work that they wait for, so the two never add."""

from __future__ import annotations

import heapq
from dataclasses import dataclass, field
from functools import cached_property
from typing import Iterable, NamedTuple

from sweeper.analysis.measures import Kernel
from sweeper.analysis.trace import Trace, length_s, united
from sweeper.model.attempt import Attempt, Outcome, Purpose
from sweeper.profilers.kernel_names.spellings import Spellings
from sweeper.profilers.readings import Side, Timing, is_kernel
from sweeper.profilers.registry import PROFILERS
from sweeper.results.sweep import Sweep
from sweeper.results.timings import summed, timing_of, timing_of_duration

UNNAMED_WORKLOAD = "unknown"  # That of an imported log that names no command.


@dataclass(frozen=True)
class TimeSummary:
    """Each side's rows, the longest first."""

    gpu: list[Timing]
    api: list[Timing]
    ranges: list[Timing]  # Those that the workload marked with NVTX.
    source: str  # "the timing control (attempt 1)".

    def __bool__(self) -> bool:
        return bool(self.gpu or self.api or self.ranges)

    def completed_by(self, other: TimeSummary) -> TimeSummary:
        """Add what the other has and this lacks, since tables may have been printed apart."""
        is_apart = not set(map(is_kernel, self.gpu)) & set(map(is_kernel, other.gpu))
        gpu = summed([*self.gpu, *other.gpu]) if is_apart else self.gpu
        sides = (gpu, self.api or other.api, self.ranges or other.ranges)
        if sides == (self.gpu, self.api, self.ranges):
            return self
        return TimeSummary(*sides, f"{self.source} and {other.source}") if self else other

    @cached_property
    def kernels(self) -> dict[str, Timing]:
        return {row.name: row for row in self.gpu if is_kernel(row)}

    def of(self, kernel: str) -> Timing | None:
        """Find a kernel's row, also under another tool's spelling of its name."""
        return self.kernels.get(kernel) or self.kernels.get(self._spellings.of(kernel) or "")

    @cached_property
    def _spellings(self) -> Spellings:
        return Spellings(self.kernels)


@dataclass(frozen=True)
class Times:
    by_workload: dict[str, TimeSummary]
    # The profiler's own durations, for the kernels that a trace ended too soon to see.
    profiled: dict[str, TimeSummary] = field(default_factory=dict)

    def of(self, kernel: Kernel) -> Timing | None:
        return _timing_in(self.by_workload, kernel) or _timing_in(self.profiled, kernel)


class Overlap(NamedTuple):
    """Wall time within a trace. With several processes, the sum over them."""

    traced_s: float
    gpu_s: float
    api_s: float
    both_s: float

    @property
    def neither_s(self) -> float:
        return max(self.traced_s - self.gpu_s - self.api_s + self.both_s, 0.0)


def read_times(sweep: Sweep) -> Times:
    """Read times from the time summary, or else the trace, or else the kernels' durations.

    ncu's timing control gives only durations, of the launches that it profiled.
    """
    summaries: dict[str, TimeSummary] = {}
    profiled: dict[str, TimeSummary] = {}

    def add(into: dict[str, TimeSummary], attempt: Attempt, source: str) -> None:
        workload = sweep.origin(attempt).workload
        found = _summary(_rows_of(sweep, attempt), f"{source} (attempt {attempt.number})")
        into[workload] = into[workload].completed_by(found) if workload in into else found

    passed = [each for each in sweep.history.attempts if each.outcome is Outcome.OK]
    for attempt in (each for each in passed if each.purpose is Purpose.TIMING):
        if attempt.imported or not (summaries or profiled):
            add(
                profiled if _duration_metrics(sweep, attempt) else summaries,
                attempt,
                sweep.timing_name,
            )
    for attempt in (each for each in passed if each.purpose is Purpose.TRACE):
        known = summaries.get(sweep.origin(attempt).workload)
        if not (known and known.gpu and known.api):
            tracer = sweep.setup.tracer
            add(summaries, attempt, f"the trace by {tracer}" if tracer else "the trace")
    for attempt in passed:
        has_durations = _duration_metrics(sweep, attempt) & set(attempt.metrics)
        if has_durations and not profiled.get(sweep.origin(attempt).workload):
            add(profiled, attempt, "the kernels' durations")
    for workload, durations in profiled.items():
        known = summaries.get(workload)
        summaries[workload] = known.completed_by(durations) if known else durations
    return Times({name: each for name, each in summaries.items() if each}, profiled)


def overlap(trace: Trace) -> Overlap | None:
    """Measure how API and GPU time overlap. None unless both are on one clock."""
    parts = []
    for recording in trace.recordings:
        if recording.has_both:
            either = united(heapq.merge(recording.api_busy, recording.gpu_busy))
            gpu_s, api_s = length_s(recording.gpu_busy), length_s(recording.api_busy)
            both_s = max(gpu_s + api_s - length_s(either), 0.0)
            parts.append((length_s([recording.extent]), gpu_s, api_s, both_s))
    return Overlap(*map(sum, zip(*parts))) if parts else None


def _duration_metrics(sweep: Sweep, attempt: Attempt) -> set[str]:
    """The metrics under which the attempt's profiler gives a kernel's duration."""
    return set(PROFILERS[sweep.origin(attempt).profiler].duration_metrics)


def _rows_of(sweep: Sweep, attempt: Attempt) -> Iterable[Timing]:
    reading = sweep.reading(attempt)
    names = _duration_metrics(sweep, attempt)
    if reading.timings:
        return reading.timings
    if reading.spans:
        return map(timing_of, reading.spans)
    durations = (value for value in reading.values if value.metric in names)
    return filter(None, map(timing_of_duration, durations))


def _summary(rows: Iterable[Timing], source: str) -> TimeSummary:
    sides: dict[Side, list[Timing]] = {side: [] for side in Side}
    for row in summed(rows):
        sides[row.side].append(row)
    return TimeSummary(sides[Side.GPU], sides[Side.API], sides[Side.NVTX], source)


def _timing_in(summaries: dict[str, TimeSummary], kernel: Kernel) -> Timing | None:
    summary = summaries.get(kernel.workload)
    if not summary and len(summaries) == 1:
        [(workload, only)] = summaries.items()
        summary = only if UNNAMED_WORKLOAD in (workload, kernel.workload) else None
    return summary.of(kernel.name) if summary else None

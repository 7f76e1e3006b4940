"""Where the time went. API calls contain the GPU work that they wait for, so the two never add."""

from __future__ import annotations

import heapq
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Iterable, NamedTuple

from sweeper.analysis.measures import Kernel
from sweeper.analysis.trace import Trace, length_s, united
from sweeper.model.attempt import Attempt, Outcome, Purpose
from sweeper.profilers.readings import Side, Span, Timing, Value
from sweeper.profilers.registry import PROFILERS
from sweeper.results.sweep import Sweep

UNNAMED_WORKLOAD = "unknown"  # That of an imported log that names no command.


@dataclass(frozen=True)
class Summary:
    """Each side's rows, the longest first."""

    gpu: list[Timing]
    api: list[Timing]
    source: str  # "the timing control (attempt 1)".

    def __bool__(self) -> bool:
        return bool(self.gpu or self.api)

    def completed_by(self, other: Summary) -> Summary:
        gpu, api = self.gpu or other.gpu, self.api or other.api
        is_new = (gpu, api) != (self.gpu, self.api)
        return Summary(gpu, api, f"{self.source} and {other.source}") if is_new else self

    @cached_property
    def kernels(self) -> dict[str, Timing]:
        """nvprof names all other GPU work in brackets: "[CUDA memcpy HtoD]"."""
        return {row.name: row for row in self.gpu if not row.name.startswith("[")}


@dataclass(frozen=True)
class Times:
    by_workload: dict[str, Summary]

    def of(self, kernel: Kernel) -> Timing | None:
        summary = self.by_workload.get(kernel.workload)
        if not summary and len(self.by_workload) == 1:
            [(workload, only)] = self.by_workload.items()
            summary = only if UNNAMED_WORKLOAD in (workload, kernel.workload) else None
        return summary.kernels.get(kernel.name) if summary else None

    def gpu_s(self, kernel: Kernel) -> float:
        timing = self.of(kernel)
        return timing.total_s if timing else 0.0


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
    """Read times from the timing control, or else the trace, or else the kernels' durations."""
    passed = [each for each in sweep.history.attempts if each.outcome is Outcome.OK]
    sources = {
        sweep.timing_name: [each for each in passed if each.purpose is Purpose.TIMING],
        "the trace": [each for each in passed if each.purpose is Purpose.TRACE],
        "the kernels' durations": [
            each for each in passed if _durations(sweep, each) & set(each.metrics)
        ],
    }
    summaries: dict[str, Summary] = {}
    for source, attempts in sources.items():
        for attempt in attempts:
            workload = sweep.origin(attempt).workload
            known = summaries.get(workload)
            # Traces that were printed apart give one side each.
            if not known or (attempt.purpose is Purpose.TRACE and not (known.gpu and known.api)):
                found = _summary(_rows_of(sweep, attempt), f"{source} (attempt {attempt.number})")
                summaries[workload] = known.completed_by(found) if known else found
    return Times({name: each for name, each in summaries.items() if each})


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


def _durations(sweep: Sweep, attempt: Attempt) -> set[str]:
    """The metrics under which the attempt's profiler gives a kernel's duration."""
    return set(PROFILERS[sweep.origin(attempt).profiler].duration_metrics)


def _rows_of(sweep: Sweep, attempt: Attempt) -> Iterable[Timing]:
    reading = sweep.reading(attempt)
    names = _durations(sweep, attempt)
    if reading.timings:
        return reading.timings
    if reading.spans:
        return map(_row_of_span, reading.spans)
    durations = (value for value in reading.values if value.metric in names)
    return filter(None, map(_row_of_duration, durations))


def _row_of_duration(value: Value) -> Timing | None:
    if isinstance(value.value, str) or value.unit != "s":
        return None
    mean_s, calls = value.value, value.invocations or 1
    bounds = (value.min or mean_s, value.max or mean_s)
    return Timing(Side.GPU, value.kernel, calls, mean_s * calls, mean_s, *bounds)


def _row_of_span(span: Span) -> Timing:
    return Timing(span.side, span.name, 1, *[span.duration_s] * 4)


def _summary(rows: Iterable[Timing], source: str) -> Summary:
    """Rows of one name come from several launches or processes, and become one."""
    sides: dict[Side, dict[str, Timing]] = {Side.GPU: {}, Side.API: {}}
    for row in rows:
        merged = sides[row.side]
        merged[row.name] = _sum_of(merged[row.name], row) if row.name in merged else row
    gpu, api = (
        sorted(side.values(), key=attrgetter("total_s"), reverse=True) for side in sides.values()
    )
    return Summary(gpu, api, source)


def _sum_of(one: Timing, other: Timing) -> Timing:
    calls, total_s = one.calls + other.calls, one.total_s + other.total_s
    bounds = (min(one.min_s, other.min_s), max(one.max_s, other.max_s))
    return Timing(one.side, one.name, calls, total_s, total_s / (calls or 1), *bounds)

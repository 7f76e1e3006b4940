"""The report's answer to where the time went."""

from __future__ import annotations

from typing import NamedTuple, Sequence

from sweeper.analysis.hints import Hint, hints
from sweeper.analysis.times import Overlap, Times, TimeSummary, overlap
from sweeper.analysis.trace import Interval, Note, Trace
from sweeper.profilers.readings import Timing
from sweeper.results.sweep import Sweep

_ROWS = 10
_MAX_WORKLOADS = 8
_COLUMNS = 300


class Ranking(NamedTuple):
    top: Sequence[Timing]
    rest: Sequence[Timing]
    total_s: float

    @classmethod
    def of(cls, rows: Sequence[Timing]) -> Ranking:
        return cls(rows[:_ROWS], rows[_ROWS:], sum(row.total_s for row in rows))


class WorkloadTimes(NamedTuple):
    workload: str  # Empty when there is only one.
    source: str
    gpu: Ranking
    api: Ranking
    ranges: Ranking
    hints: list[Hint]


class Strip(NamedTuple):
    """How busy the API and the GPU were, from 0 to 1, in each column of a picture of the trace."""

    api: list[float]
    gpu: list[float]
    traced_s: float


class TimeSpent(NamedTuple):
    workloads: list[WorkloadTimes]
    overlap: Overlap | None
    strip: Strip | None
    has_trace: bool
    notes: list[Note]


def time_spent(sweep: Sweep, times: Times, trace: Trace) -> TimeSpent:
    by_number = sweep.history.by_number
    traced = {sweep.origin(by_number[each.attempt]).workload for each in trace.recordings}
    workloads = [
        _workload_times(
            workload if len(times.by_workload) > 1 else "",
            summary,
            trace if workload in traced else Trace([], []),
        )
        for workload, summary in list(times.by_workload.items())[:_MAX_WORKLOADS]
    ]
    notes = trace.notes
    if len(times.by_workload) > 1 and trace.recordings:
        notes = [Note(f"The trace is of {' and '.join(sorted(traced))}."), *notes]
    return TimeSpent(workloads, overlap(trace), _strip(trace), bool(trace.recordings), notes)


def _workload_times(workload: str, summary: TimeSummary, trace: Trace) -> WorkloadTimes:
    rankings = (Ranking.of(summary.gpu), Ranking.of(summary.api), Ranking.of(summary.ranges))
    return WorkloadTimes(workload, summary.source, *rankings, hints(summary, trace))


def _strip(trace: Trace) -> Strip | None:
    complete = [each for each in trace.recordings if each.has_both]
    if len(complete) != 1:
        return None
    api, gpu = complete[0].api_busy, complete[0].gpu_busy
    start_s, end_s = complete[0].extent
    traced_s = end_s - start_s
    if not traced_s:
        return None
    return Strip(_columns(api, start_s, traced_s), _columns(gpu, start_s, traced_s), traced_s)


def _columns(intervals: Sequence[Interval], start_s: float, traced_s: float) -> list[float]:
    columns = [0.0] * _COLUMNS
    for interval in intervals:
        left, right = ((edge_s - start_s) / traced_s * _COLUMNS for edge_s in interval)
        for index in range(int(left), min(int(right) + 1, _COLUMNS)):
            columns[index] += min(right, index + 1) - max(left, index)
    return columns

"""What a sweep says of its workload: the kernels and their limits, the time, copies and counts."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from typing import Dict, Iterator, NamedTuple

from sweeper.analysis.bottlenecks.findings import Bottleneck, bottleneck_of, bottlenecks
from sweeper.analysis.bottlenecks.profiles import Profile, ProfiledBoard, Profiles, profiles_of
from sweeper.analysis.copies import Copies, copies
from sweeper.analysis.counts import ProcessCount, counts
from sweeper.analysis.kernel_times import KernelTimes
from sweeper.analysis.measures import Kernel, Measure, measures
from sweeper.analysis.memory import MAX_KERNELS, Traffic, memory_traffic
from sweeper.analysis.times import Times, TimeSummary, read_times
from sweeper.analysis.trace import Trace, read_trace
from sweeper.model.verdict import Verdict
from sweeper.profilers.readings import Timing, is_kernel
from sweeper.results.sweep import Sweep
from sweeper.results.timings import summed, timing_of

FEW_METRICS = 4  # So few are what the user came for, and stand beside each kernel.
_Shapes = Dict[Kernel, Timing]


class KernelAnswer(NamedTuple):
    bottleneck: Bottleneck
    all_kernels_s: float  # The time of its workload's kernels, of which its own is a share.
    traced_shapes: int  # Over 1 where the profiler gives one mean for several shapes.
    values: list[Measure]  # Only of kernels that were asked for, or in a sweep of few metrics.

    @property
    def shape(self) -> str:
        if self.traced_shapes > 1:
            return f"{self.traced_shapes:,} shapes, taken together"
        return self.bottleneck.kernel.shape


class TimeAnswer(NamedTuple):
    workload: str
    summary: TimeSummary
    copies: list[Copies]


class Answer(NamedTuple):
    kernels: list[KernelAnswer]  # The one with most GPU time first.
    kernel_count: int  # Each shape apart. A large sweep has more than `kernels` holds.
    command: str  # It collects what the limits lack.
    times: list[TimeAnswer]  # One for each workload. Only an import has several.
    counts: list[ProcessCount]
    traffic: Traffic | None


def answer_of(sweep: Sweep, wanted: re.Pattern[str] | None = None) -> Answer:
    """Read a sweep's answer. `wanted` keeps to the kernels that match, with all their values."""
    if not sweep.history.attempts:
        return Answer([], 0, "", [], [], None)
    times, trace = read_times(sweep), read_trace(sweep)
    kernel_times = KernelTimes(sweep, times)
    profiles = profiles_of(sweep, kernel_times, wanted)
    traffic = memory_traffic(sweep, kernel_times)
    return answer_from(sweep, times, trace, kernel_times, profiles, traffic, wanted)


def answer_from(
    sweep: Sweep,
    times: Times,
    trace: Trace,
    kernel_times: KernelTimes,
    profiles: Profiles,
    traffic: Traffic | None,
    wanted: re.Pattern[str] | None = None,
) -> Answer:
    """Give the same as `answer_of`, for a caller that has read its parts already."""
    limits = bottlenecks(sweep, profiles)
    found = {each.kernel: each for each in limits.kernels}
    metrics = sum(
        each.verdict is Verdict.OK or each.is_salvaged for each in sweep.findings.values()
    )
    values: dict[Kernel, dict[str, Measure]] = {}
    if wanted or metrics <= FEW_METRICS:
        values = _values(sweep, wanted)
    elif not found:
        values = _values(sweep, None, only_names=True)
    for kernel in _untimed_kernels(values, found, kernel_times):
        profile = Profile(kernel, (), None, ProfiledBoard(sweep.setup.identity))
        found[kernel] = bottleneck_of(profile)
    shapes = _traced_shapes(trace, {kernel.name for kernel in found if not kernel.grid})
    by_workload = _kernel_time_by_workload(kernel_times) if len(times.by_workload) > 1 else {}
    kernels = []
    for kernel, bottleneck in found.items():
        own = list(values.get(kernel, {}).values())
        traced = {} if kernel.grid else shapes.get(kernel.name, {})
        all_s = by_workload.get(kernel.workload, limits.gpu_s)
        kernels += _by_shape(KernelAnswer(bottleneck, all_s, len(traced), own), traced)
    kernels.sort(key=lambda each: -(each.bottleneck.time_s or 0))
    return Answer(
        kernels,
        limits.kernel_count + len(kernels) - len(limits.kernels),
        limits.command,
        list(_time_answers(sweep, times, trace)),
        counts(sweep),
        traffic,
    )


def _values(
    sweep: Sweep, wanted: re.Pattern[str] | None, only_names: bool = False
) -> dict[Kernel, dict[str, Measure]]:
    """The latest value of each metric, for as many kernels as a table holds."""
    values: dict[Kernel, dict[str, Measure]] = {}
    for each in measures(sweep):
        kernel = each.kernel
        has_room = kernel in values or len(values) < MAX_KERNELS
        if kernel.name and has_room and (not wanted or wanted.search(kernel.name)):
            own = values.setdefault(kernel, {})
            if not only_names:
                own[each.metric] = each
    return values


def _untimed_kernels(
    values: dict[Kernel, dict[str, Measure]], found: dict[Kernel, Bottleneck], times: KernelTimes
) -> list[Kernel]:
    """Give the kernels that have values and no time.

    A timed kernel may be listed without its device. `values` then gains an entry for it as listed.
    """
    by_timing = {each.timing: kernel for kernel, each in found.items() if each.timing}
    untimed = []
    for kernel in [each for each in values if each not in found]:
        timing = times.of(kernel)
        if not timing:
            untimed.append(kernel)
        elif timing in by_timing:
            values.setdefault(by_timing[timing], values[kernel])
    return untimed


def _kernel_time_by_workload(times: KernelTimes) -> dict[str, float]:
    totals: dict[str, float] = defaultdict(float)
    for kernel in times.kernels():
        totals[kernel.workload] += times.gpu_s(kernel)
    return totals


def _traced_shapes(trace: Trace, names: set[str]) -> dict[str, _Shapes]:
    shapes: dict[str, _Shapes] = defaultdict(dict)
    if not names:
        return shapes
    for recording in trace.recordings:
        for span in recording.gpu:
            if span.grid and span.name in names and is_kernel(span):
                known, row = shapes[span.name], timing_of(span)
                shape = Kernel("", span.name, "", span.grid, span.block)
                known[shape] = summed([known[shape], row])[0] if shape in known else row
    return shapes


def _by_shape(whole: KernelAnswer, traced: _Shapes) -> list[KernelAnswer]:
    """Give a kernel the shapes of a trace that saw all of its launches.

    It is split only where its time is that trace's, and no metric is a mean over its shapes.
    """
    bottleneck, timing = whole.bottleneck, whole.bottleneck.timing
    if not timing or timing.calls != sum(each.calls for each in traced.values()):
        return [whole]
    is_its_time = math.isclose(timing.total_s, sum(each.total_s for each in traced.values()))
    has_metrics = bool(whole.values or bottleneck.figures)
    if len(traced) > 1 and (has_metrics or not is_its_time):
        return [whole]
    parts = []
    for shape, of_shape in traced.items():
        kernel = bottleneck.kernel._replace(grid=shape.grid, block=shape.block)
        part = bottleneck._replace(kernel=kernel, timing=of_shape if is_its_time else timing)
        parts.append(whole._replace(bottleneck=part, traced_shapes=1))
    return parts or [whole]


def _time_answers(sweep: Sweep, times: Times, trace: Trace) -> Iterator[TimeAnswer]:
    by_number = sweep.history.by_number
    traced = {sweep.origin(by_number[each.attempt]).workload for each in trace.recordings}
    for workload, summary in times.by_workload.items():
        its_trace = trace if workload in traced else Trace([], [])
        yield TimeAnswer(workload, summary, copies(summary, its_trace))

"""The GPU time of each kernel, and of each of its shapes where the profiler tells them."""

from __future__ import annotations

from typing import Iterator

from sweeper.analysis.measures import Kernel
from sweeper.analysis.times import Times
from sweeper.large_tables.spool import Spool
from sweeper.model.attempt import Attempt, Outcome, Purpose
from sweeper.profilers.averages import means_by_shape
from sweeper.profilers.kernel_names.spellings import Spellings
from sweeper.profilers.readings import Timing, is_kernel
from sweeper.profilers.registry import PROFILERS
from sweeper.results.sweep import Sweep
from sweeper.results.timings import summed, timing_of, timing_of_duration


class KernelTimes:
    def __init__(self, sweep: Sweep, times: Times) -> None:
        self._times = times
        self._by_shape: dict[str, dict[Kernel, Timing]] = {}  # By workload.
        for attempt in sweep.history.attempts:  # The timing control is the first.
            workload = sweep.origin(attempt).workload
            if workload not in self._by_shape and (found := _by_shape(sweep, attempt)):
                self._by_shape[workload] = _of_the_whole_run(sweep, found) or found

    def of(self, kernel: Kernel) -> Timing | None:
        """Give a kernel's time. One shape never gets the time of all shapes."""
        if by_shape := self._by_shape.get(kernel.workload):
            return by_shape.get(kernel._replace(device=""))
        return None if kernel.grid else self._times.of(kernel)

    def gpu_s(self, kernel: Kernel) -> float:
        timing = self.of(kernel)
        return timing.total_s if timing else 0.0

    def kernels(self) -> Iterator[Kernel]:
        """Give all kernels that have a time. That is a sum over devices, so they name none."""
        for by_shape in self._by_shape.values():
            yield from by_shape
        for workload, summary in self._times.by_workload.items():
            if workload not in self._by_shape:
                yield from (Kernel("", name, workload) for name in summary.kernels)


def _by_shape(sweep: Sweep, attempt: Attempt) -> dict[Kernel, Timing]:
    origin = sweep.origin(attempt)
    names = set(PROFILERS[origin.profiler].duration_metrics)
    has_durations = attempt.purpose is Purpose.TIMING or names & set(attempt.metrics)
    if attempt.outcome is not Outcome.OK or attempt.step.scope or not has_durations:
        return {}
    values = sweep.reading(attempt).values
    durations = Spool(
        each._replace(device="") for each in values if each.metric in names and each.unit == "s"
    )
    found = {}
    for mean in means_by_shape(durations):
        if mean.grid and (timing := timing_of_duration(mean)):
            kernel = Kernel("", mean.kernel, origin.workload, mean.grid, mean.block)
            found[kernel] = timing._replace(name=f"{kernel.name}, {kernel.shape}")
    return found


def _of_the_whole_run(sweep: Sweep, profiled: dict[Kernel, Timing]) -> dict[Kernel, Timing]:
    """Time every launch by the trace, where `--top` let ncu time only a few."""
    trace, timing = map(sweep.history.first_passed, (Purpose.TRACE, Purpose.TIMING))
    if not (sweep.setup.top and trace and timing and trace.number < timing.number):
        return {}
    spans = sweep.reading(trace).spans
    traced = Spellings(span.name for span in spans if is_kernel(span))
    as_profiled = {traced.of(kernel.name): kernel.name for kernel in profiled}
    workload = sweep.origin(trace).workload
    found: dict[Kernel, Timing] = {}
    for span in filter(is_kernel, spans):
        kernel = Kernel("", as_profiled.get(span.name, span.name), workload, span.grid, span.block)
        row = timing_of(span)._replace(name=f"{kernel.name}, {kernel.shape}")
        found[kernel] = summed([found[kernel], row])[0] if kernel in found else row
    return found

"""How long each kernel took, under names that are the same for every GPU profiler."""

from __future__ import annotations

from collections import defaultdict
from typing import Iterator, NamedTuple

from sweeper.large_tables.spool import Spool
from sweeper.model.attempt import Attempt, Purpose
from sweeper.profilers.averages import means_by_shape
from sweeper.profilers.readings import Side, Timing, is_kernel
from sweeper.profilers.registry import PROFILERS
from sweeper.results.launches import cut_by_cap
from sweeper.results.sweep import Sweep
from sweeper.results.timings import timing_rows

TIME, LAUNCHES, GPU_TIME = "time", "launches", "gpu_time"


class Duration(NamedTuple):
    """The time of a kernel's launches with one shape, or of all if the profiler tells none."""

    kernel: str
    launches: int
    mean_s: float
    total_s: float
    device: str = ""
    grid: str = ""
    block: str = ""


def durations(sweep: Sweep) -> dict[int, list[Duration]]:
    """Give each attempt's durations. A profiler's own match its values, so go before a trace's."""
    found: dict[int, list[Duration]] = defaultdict(list)
    for attempt in sweep.history.attempts:
        is_control = attempt.purpose is Purpose.TIMING and not attempt.step.scope and not found
        may_tell = sweep.is_sound(attempt) and (attempt.imported or is_control)
        if may_tell and (measured := list(_measured(sweep, attempt))):
            found[attempt.number] = measured
    profilers = [PROFILERS[each.profiler] for each in sweep.experiments]
    if not any(each.uses_gpu and not each.duration_metrics for each in profilers):
        return found
    for row in timing_rows(sweep):
        timing = Timing(Side(row.side), row.name, row.calls, row.total_s, row.mean_s, 0, 0)
        if is_kernel(timing) and not PROFILERS[row.profiler].duration_metrics:
            found[row.attempt].append(Duration(row.name, row.calls, row.mean_s, row.total_s))
    return found


def flags_of_totals(sweep: Sweep) -> tuple[str, ...]:
    """Flag totals that lack launches: ncu times only those that it profiles."""
    is_cut = sweep.setup.top or cut_by_cap(sweep)
    return ("some_launches",) if is_cut and sweep.profiler.duration_metrics else ()


def _measured(sweep: Sweep, attempt: Attempt) -> Iterator[Duration]:
    names = PROFILERS[sweep.origin(attempt).profiler].duration_metrics
    if not names:
        return
    values = sweep.reading(attempt).values
    of_shapes = {}  # A log may give one duration under two names.
    for each in means_by_shape(Spool(it for it in values if it.metric in names and it.unit == "s")):
        if not isinstance(each.value, str):
            calls, place = each.invocations or 1, (each.device, each.grid, each.block)
            duration = Duration(each.kernel, calls, each.value, each.value * calls, *place)
            of_shapes[each.kernel, place] = duration
    yield from of_shapes.values()

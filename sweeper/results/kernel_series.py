"""What `--top` chooses from: each kernel's time, and its launches as the profiler numbers them."""

from __future__ import annotations

from bisect import bisect
from collections import defaultdict
from typing import Iterable, Iterator, NamedTuple

from sweeper.model.setup import TopKernel
from sweeper.planning.top import Series
from sweeper.profilers.averages import means_by_shape
from sweeper.profilers.base import Profiler
from sweeper.profilers.readings import Reading, Span, is_kernel

# nvprof's summary tells no streams, so with no trace a kernel's launches may lie on this many.
_STREAMS_ASSUMED = 4


class Survey(NamedTuple):
    kernels: list[TopKernel]
    series: list[Series]


def from_trace(profiler: Profiler, trace: Reading) -> Survey:
    return _survey(list(_traced(profiler, trace.spans)))


def from_timing(profiler: Profiler, timing: Reading, trace: Reading) -> Survey:
    """Survey the kernels by a time summary, which has every launch.

    The trace may have ended early, so it only tells their streams.
    """
    if not timing.timings:
        return _survey(list(_profiled(profiler, timing)))
    rows = filter(is_kernel, timing.timings)
    kernels = _survey([Series(row.name, row.calls, row.total_s) for row in rows]).kernels
    series = list(_traced(profiler, trace.spans))
    traced = {each.kernel for each in series}
    series += [
        Series(each.name, max(each.launches // _STREAMS_ASSUMED, 1), each.time_s)
        for each in kernels
        if each.name not in traced
    ]
    return Survey(kernels, series)


def _survey(series: list[Series]) -> Survey:
    launches: dict[str, int] = defaultdict(int)
    times_s: dict[str, float] = defaultdict(float)
    for each in series:
        launches[each.kernel] += each.launches
        times_s[each.kernel] += each.time_s
    return Survey([TopKernel(name, launches[name], times_s[name]) for name in launches], series)


def _traced(profiler: Profiler, spans: Iterable[Span]) -> Iterator[Series]:
    totals: dict[tuple[object, ...], Series] = {}
    shapes: dict[tuple[object, ...], set[tuple[str, str]]] = defaultdict(set)
    last_start_s: dict[tuple[object, ...], float] = {}
    starts_s = []
    for span in filter(is_kernel, spans):
        shape = span.grid, span.block
        lane = span.stream if profiler.filters_each_kernel else shape
        key = span.name, span.process, span.device, lane
        shapes[key].add(shape)
        starts_s.append(span.start_s)
        last_start_s[key] = max(span.start_s, last_start_s.get(key, span.start_s))
        _, launches, time_s, *_ = totals.get(key, Series(span.name, 0, 0.0))
        totals[key] = Series(span.name, launches + 1, time_s + span.duration_s, len(shapes[key]))
    starts_s.sort()
    for each, series in totals.items():
        yield series._replace(ends_at=bisect(starts_s, last_start_s[each]) / len(starts_s))


def _profiled(profiler: Profiler, timing: Reading) -> Iterator[Series]:
    for mean in means_by_shape(timing.values):
        if mean.metric in profiler.duration_metrics and not isinstance(mean.value, str):
            launches = mean.invocations or 1
            yield Series(mean.kernel, launches, mean.value * launches)

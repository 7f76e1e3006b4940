"""The few large figures at the head of the findings."""

from __future__ import annotations

from typing import NamedTuple, Sequence

from sweeper.analysis.answer import TimeAnswer
from sweeper.analysis.copies import Copies
from sweeper.analysis.counts import ProcessCount, with_unit
from sweeper.analysis.display import amount, duration, share
from sweeper.analysis.figures import figure_tables
from sweeper.profilers.readings import is_kernel
from sweeper.results.sweep import Sweep
from sweeper.text.words import clipped, counted

_MAX_DIRECTIONS = 3
_MAX_PLAIN_FIGURES = 4
_NAME_CHARS = 60


class Tile(NamedTuple):
    figure: str
    name: str
    detail: str
    flags: tuple[str, ...] = ()


def time_tiles(times: Sequence[TimeAnswer]) -> list[Tile]:
    """Give the GPU, API and copy times, unless there are several workloads to tell apart."""
    if len(times) != 1:
        return []
    gpu, api = times[0].summary.gpu, times[0].summary.api
    if not api and all(map(is_kernel, gpu)):
        return []  # The list of kernels says it all.
    tiles = []
    if gpu:
        gpu_s = sum(row.total_s for row in gpu)
        kernels_s = sum(row.total_s for row in gpu if is_kernel(row))
        tiles.append(Tile(duration(gpu_s), "GPU", f"{share(kernels_s, gpu_s)} in kernels"))
    if api:
        api_s = sum(row.total_s for row in api)
        longest = f"{share(api[0].total_s, api_s)} in {clipped(api[0].name, _NAME_CHARS)}"
        tiles.append(Tile(duration(api_s), "API calls", longest))
    return [*tiles, *map(_copies, times[0].copies[:_MAX_DIRECTIONS])]


def _copies(copies: Copies) -> Tile:
    name, took = f"Copies, {copies.direction}", duration(copies.time_s)
    calls = counted(copies.calls, "call")
    if copies.size_bytes is None:
        return Tile(took, name, f"in {calls}")
    size = amount(copies.size_bytes, "B")
    if copies.sized_calls != copies.calls:
        return Tile(took, name, f"in {calls}; {size} in {copies.sized_calls:,} traced")
    return Tile(size, name, f"{took} in {calls}")


def plain_tiles(sweep: Sweep) -> list[Tile]:
    """Give a few figures of the run with no profiler, those that the user captures first."""
    captured = sweep.history.config.capture
    headlines = sorted(figure_tables(sweep).headlines, key=lambda each: each.name not in captured)
    return [
        Tile(each.text, each.name, "with no profiler", (each.flag,) if each.flag else ())
        for each in headlines[:_MAX_PLAIN_FIGURES]
    ]


def count_tiles(counts: Sequence[ProcessCount]) -> list[Tile]:
    has_workloads = len({count.measure.kernel.workload for count in counts}) > 1
    tiles = []
    for measure, rate in counts:
        mean_of = f"mean of {measure.launches:,}" if measure.launches > 1 else ""
        workload = clipped(measure.kernel.workload, _NAME_CHARS) if has_workloads else ""
        detail = ", ".join(filter(None, (rate, mean_of, workload)))
        name = clipped(measure.metric, _NAME_CHARS)
        tiles.append(Tile(with_unit(measure), name, detail, measure.flags))
    return tiles

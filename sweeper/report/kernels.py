"""The table of kernels and shapes by metrics. A large sweep keeps the rows with most GPU time."""

from __future__ import annotations

from itertools import chain
from typing import Any, Mapping

from sweeper.analysis.display import amount, share, unit_beside
from sweeper.analysis.kernel_times import KernelTimes
from sweeper.analysis.measures import Kernel, Measure
from sweeper.analysis.memory import MAX_KERNELS
from sweeper.analysis.metric_order import SHORT_HEADINGS, most_useful_first
from sweeper.profilers.readings import Timing
from sweeper.report.tables import Names, Table, column, number_cell, table
from sweeper.results.mixed_shapes import MIXED_SHAPES
from sweeper.text.words import clipped

MAX_VALUES = 120_000
_DESCRIPTION_CHARS = 300
_SLACK = 1.1  # The table grows this far past its limits before it is trimmed.


class KernelTable:
    def __init__(self, times: KernelTimes) -> None:
        self._times = times
        self._kept: dict[Kernel, dict[str, Measure]] = {}
        self._dropped: set[Kernel] = set()
        self._mixed: set[Kernel] = set()
        self._units: dict[str, str] = {}
        self._values = 0

    def add(self, measure: Measure) -> None:
        """Add a value. That of a later attempt replaces that of an earlier one."""
        self._units.setdefault(measure.metric, measure.unit)
        if MIXED_SHAPES in measure.flags:
            self._mixed.add(measure.kernel)
        if measure.kernel not in self._dropped:
            row = self._kept.setdefault(measure.kernel, {})
            if measure.metric not in row:
                self._values += 1
            row[measure.metric] = measure
            self._trim_if_full()

    def table(self, descriptions: Mapping[str, str], names: Names) -> Table:
        """Make the table, which uses up the measures."""
        self._add_timed_kernels()
        self._trim()
        kernels = list(self._kept)
        total_s = sum(timing.total_s for timing in self._timings())
        metrics = most_useful_first(list(self._units), self._kept.values())[:MAX_VALUES]
        rows = []
        for kernel, name in zip(kernels, names.cells(kernels, self._mixed)):
            cells = (_cell(self._kept[kernel].get(metric)) for metric in metrics)
            rows.append([name, *self._time_cells(kernel, total_s), *cells])
            self._kept[kernel].clear()  # The cells take the place of the measures in memory.
        columns = [
            column("Kernel" if any(each.name for each in kernels) else "Process", "name"),
            column("GPU time", about="Summed over the launches that were timed"),
            column("Of kernel time", "share", about="Its share of the GPU time of all kernels"),
            column("Launches"),
            *(self._column(metric, descriptions) for metric in metrics),
        ]
        total = len(kernels) + len(self._dropped)
        self._dropped.clear()  # The traffic is worked out next, and needs their room.
        return table(columns, rows, total)

    def _add_timed_kernels(self) -> None:
        """Add a row for each kernel that was timed and, because of a filter, not profiled."""
        listed = self._timings()
        for kernel in self._times.kernels():
            if self._times.of(kernel) not in listed:
                self._kept[kernel] = {}
                self._trim_if_full()

    def _timings(self) -> set[Timing]:
        return set(filter(None, map(self._times.of, chain(self._kept, self._dropped))))

    def _trim_if_full(self) -> None:
        is_full = self._values > _SLACK * MAX_VALUES or len(self._kept) > _SLACK * MAX_KERNELS
        if is_full and len(self._kept) > 1:
            self._trim()

    def _trim(self) -> None:
        room = max(min(MAX_KERNELS, MAX_VALUES // max(len(self._units), 1)), 1)
        ordered = sorted(self._kept, key=self._times.gpu_s, reverse=True)
        self._dropped.update(ordered[room:])
        self._kept = {kernel: self._kept[kernel] for kernel in ordered[:room]}
        self._values = sum(map(len, self._kept.values()))

    def _time_cells(self, kernel: Kernel, total_s: float) -> list[Any]:
        timing = self._times.of(kernel)
        if not timing:
            launches = max((each.launches for each in self._kept[kernel].values()), default=0)
            return [None, None, number_cell(launches) if kernel.name else None]
        fraction = [share(timing.total_s, total_s), timing.total_s / (total_s or 1)]
        return [number_cell(timing.total_s, "s"), fraction, number_cell(timing.calls)]

    def _column(self, metric: str, descriptions: Mapping[str, str]) -> dict[str, str]:
        # ncu's catalog describes a base name, and its values carry suffixes.
        about = descriptions.get(metric) or descriptions.get(metric.partition(".")[0], "")
        unit = unit_beside(self._units[metric])
        about = clipped(about, _DESCRIPTION_CHARS)
        return column(
            metric, "metric", unit=unit, about=about, short=SHORT_HEADINGS.get(metric, "")
        )


def flags_of(cell: list[Any]) -> list[str]:
    """Give the flags in a metric's cell."""
    return cell[4:]


def _cell(measure: Measure | None) -> list[Any] | None:
    """Make a metric's cell: the text, the value, the attempt, and then any range and flags."""
    if measure is None:
        return None
    cell = [*number_cell(measure.mean, measure.unit), measure.attempt]
    spread = _spread(measure)
    return [*cell, spread, *measure.flags] if spread or measure.flags else cell


def _spread(measure: Measure) -> str:
    """Give the range over launches as text, or nothing if both ends read the same."""
    if measure.min is None or measure.max is None or measure.min == measure.max:
        return ""
    low, high = amount(measure.min, measure.unit), amount(measure.max, measure.unit)
    return "" if low == high else f"{low} to {high}"

"""Turn the rows of nvprof's tables into values, timings and spans."""

from __future__ import annotations

import re
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from sys import intern
from typing import Iterable, Iterator

from sweeper.profilers.nvprof.layouts import NvprofTable, TableKind
from sweeper.profilers.nvprof.rows import UNIT_CHARS, OtherRow, RowReader
from sweeper.profilers.output.lines import LineEnd, UnreadableRow
from sweeper.profilers.output.numbers import Numbers, mark_shown_by, read_count
from sweeper.profilers.output.units import COUNT, NVPROF_UNITS
from sweeper.profilers.readings import Gap, Number, Reading, Side, Span, Timing, Value

_GAPS = {
    "<overflow>": "overflow",
    "<invalid>": "invalid",
    "inf": "invalid",
    "-inf": "invalid",
    "nan": "nan",
    "-nan": "nan",
    "n/a": "n/a",
    "": "empty",
}
_SIDES = {"GPU activities": Side.GPU, "API calls": Side.API}
_CORRELATED_KERNEL = re.compile(r"(.*) \[(\d{1,20})\]")
_CORRELATED_LAUNCH = re.compile(r"(\w+) \(.* \[(\d{1,20})\]\)")
_EXPONENT = re.compile(r"e[-+]\d\d$")
_CSV_DECIMALS = 6
_SHAPE_COLUMNS = [f"{part} {end}" for part in ("grid", "block") for end in ("size", "x", "y", "z")]


def read_tables(tables: Iterable[NvprofTable], reading: Reading, decimal_mark: str | None) -> None:
    for table in tables:
        _READERS[table.kind](table, reading, _numbers_of(table, decimal_mark)).read()


def _numbers_of(table: NvprofTable, decimal_mark: str | None) -> Numbers:
    def cells() -> Iterator[str]:
        for _, text, _ in table.lines:
            with suppress(UnreadableRow):
                yield from (cell.rstrip(UNIT_CHARS) for cell in table.split(text))

    def find_mark() -> str | None:
        # nvprof writes points, so only a comma needs proof.
        has_commas = any(re.fullmatch(r"[\d.]+,\d+", cell) for cell in cells())
        shown = mark_shown_by(cells())
        if shown or has_commas:
            return shown
        return "."

    return Numbers("." if table.column_ends else decimal_mark, find_mark)


def _gap_in(cell: str) -> str | None:
    return _GAPS.get(re.sub(r"(?:%|[KMGT]?B/s)$", "", cell).lower())


class _SummaryReader(RowReader):
    """A row for each kernel and metric, or event."""

    def take(self, cells: list[str]) -> None:
        at = self.header.index
        device, kernel = intern(self.header.cell(cells, "device")), intern(cells[at["kernel"]])
        metric = intern(cells[at["metric name" if "metric name" in at else "event name"]])
        invocations = self.count(cells, "invocations")
        low, high, mean = cells[at["min"]], cells[at["max"]], cells[at["avg"]]
        if metric.endswith(" instances)"):
            self._take_instances(
                Value(device, kernel, None, metric, mean, "", None, None, invocations)
            )
            return
        average = self.quantity(mean)
        if average is None and (why := _gap_in(mean)):
            self.reading.gaps.append(Gap(device, kernel, None, metric, why))
            return
        least = average if low == mean else self.quantity(low)
        most = average if high == mean else self.quantity(high)
        if not (metric and average and least and most and least[1] == most[1] == average[1]):
            raise UnreadableRow("has no readable value")
        self.reading.values.append(
            Value(device, kernel, None, metric, *average, least[0], most[0], invocations)
        )
        if description := self.header.cell(cells, "metric description"):
            self.reading.descriptions[metric] = description

    def _take_instances(self, row: Value) -> None:
        """Take a value for each instance of a unit.

        --aggregate-mode off lists a mean for each SM or slice. Name them as the trace does.
        """
        name = row.metric.partition(" (")[0]
        for instance, cell in enumerate(str(row.value).split(",")):
            metric = f"{name} ({instance})"
            if quantity := self.quantity(cell.strip()):
                value, unit = quantity
                self.reading.values.append(row._replace(metric=metric, value=value, unit=unit))
            else:
                why = _gap_in(cell.strip()) or "invalid"
                self.reading.gaps.append(Gap(row.device, row.kernel, None, metric, why))

    def is_cut(self, cells: list[str], ending: LineEnd) -> bool:
        low, high, mean = (self.header.cell(cells, key) for key in ("min", "max", "avg"))
        if mean == high or self.header.index["avg"] < len(cells) - 1:
            return False
        most, average = self.quantity(high), self.quantity(mean)
        if not (most and average):
            return True
        if average[1] or most[1]:
            return average[1] != most[1]
        if "e" in low + high + mean:
            return ending is LineEnd.MISSING and not _EXPONENT.search(mean)
        if "." in high:
            return len(mean.partition(".")[2]) < min(len(high.partition(".")[2]), _CSV_DECIMALS)
        return ending is LineEnd.MISSING and 10 * average[0] <= most[0]


class _LaunchReader(RowReader):
    """A row for each launch, and a column for each metric."""

    def __init__(self, table: NvprofTable, reading: Reading, numbers: Numbers) -> None:
        super().__init__(table, reading, numbers)
        columns = self.header.others({*TableKind.LAUNCHES.value, "correlation id"})
        self._metrics = [(at, self.header.names[at]) for at in columns]
        self._launches: Counter[tuple[str, str]] = Counter()
        self._last_cell = ""
        self.width = len(self.header.names)

    def take(self, cells: list[str]) -> None:
        self._take_metrics(cells, self._metrics)

    def take_cut(self, cells: list[str]) -> None:
        whole = [(at, metric) for at, metric in self._metrics if at < self.width - 1]
        self._take_metrics(cells, whole)
        raise UnreadableRow(f"may be cut short, so {self.header.names[-1]} is left out")

    def _take_metrics(self, cells: list[str], metrics: list[tuple[int, str]]) -> None:
        device = intern(self.header.cell(cells, "device"))
        kernel = intern(_name_and_correlation(self.header.cell(cells, "kernel"))[0])
        if not kernel:
            raise UnreadableRow("names no kernel")
        self._launches[device, kernel] += 1
        launch = self._launches[device, kernel]
        self._last_cell = cells[self.width - 1]
        read_number, add_value = self.numbers.read, self.reading.values.append
        unreadable = []
        for at, metric in metrics:
            cell, unit = cells[at], NVPROF_UNITS.get(self.units[at], COUNT)
            value: Number | str | None = read_number(cell, unit)
            base = unit.base
            if value is None:
                value, base = self.quantity(cell) or (None, base)
            if value is None and cell.startswith("[") and cell.endswith("]"):
                value, base = cell, self.units[at]  # --aggregate-mode off: one for each instance.
            if value is not None:
                add_value(Value(device, kernel, launch, metric, value, base, None, None, None))
            elif why := _gap_in(cell):
                self.reading.gaps.append(Gap(device, kernel, launch, metric, why))
            else:
                unreadable.append(metric)
        if unreadable:
            raise UnreadableRow(f"has no readable value for {', '.join(unreadable)}")

    def is_cut(self, cells: list[str], ending: LineEnd) -> bool:
        cell = cells[-1]
        if len(cells) > self.width:
            return False
        if "." in cell:
            return not re.fullmatch(rf"-?\d+\.\d{{{_CSV_DECIMALS}}}(?:e[-+]\d\d)?", cell)
        # A bare count shows no sign of a cut.
        return not cell or ending is LineEnd.MISSING or (cell != "0" and "." in self._last_cell)


class _TimingReader(RowReader):
    def take(self, cells: list[str]) -> None:
        group = self.header.cell(cells, "type").rstrip(":")
        side = _SIDES.get(group) if group else self.table.side
        if side is None:
            raise OtherRow(f"times for {group}")
        total, mean, low, high = (self.seconds(cells, key) for key in ("time", "avg", "min", "max"))
        name, calls = self.header.cell(cells, "name"), self.count(cells, "calls")
        self.reading.timings.append(Timing(side, name, calls, total, mean, low, high))

    def is_cut(self, cells: list[str], ending: LineEnd) -> bool:
        return not self.header.cell(cells, "name")


class _TraceReader(RowReader):
    closers = "]"  # A kernel's correlation id follows its arguments.

    def __init__(self, table: NvprofTable, reading: Reading, numbers: Numbers) -> None:
        super().__init__(table, reading, numbers)
        columns = (self.header.index.get(key) for key in _SHAPE_COLUMNS)
        self._shape_columns = [at for at in columns if at is not None and at < self.width]

    def take(self, cells: list[str]) -> None:
        cell = self.header.cell
        name, correlation = _name_and_correlation(cell(cells, "name"))
        if name and not cell(cells, "duration"):
            raise OtherRow("the trace without a duration, such as NVTX marks")
        start, duration = self.seconds(cells, "start"), self.seconds(cells, "duration")
        if correlation is None and (printed := cell(cells, "correlation id")):
            correlation = read_count(printed)
        device, stream = intern(cell(cells, "device")), intern(cell(cells, "stream"))
        side = Side.GPU if device else Side.API
        size = self._size_bytes(cells)
        shape = _shape_in(tuple([cells[at] for at in self._shape_columns]))
        self.reading.spans.append(
            Span(side, intern(name), start, duration, correlation, device, stream, size, *shape)
        )

    def _size_bytes(self, cells: list[str]) -> int | None:
        cell = self.header.cell(cells, "size")
        size = self.quantity(cell, self.header.cell(self.units, "size")) if cell else None
        return round(size[0]) if size and size[1] == "B" else None

    def is_cut(self, cells: list[str], ending: LineEnd) -> bool:
        if not self.header.has("correlation id"):
            return not self.header.cell(cells, "name")
        # Ids grow steadily, so one that has lost a digit is far below the one before.
        earlier = (span.correlation for span in reversed(self.reading.spans))
        correlation = read_count(self.header.cell(cells, "correlation id"))
        previous = next(filter(None, earlier), None)
        if correlation is None or previous is None:
            return ending is LineEnd.MISSING
        return 5 * correlation < previous


@lru_cache(maxsize=1024)
def _shape_in(cells: tuple[str, ...]) -> tuple[str, str]:
    """Read a launch's grid and block.

    CSV has a cell for each side, and text has two that read like '(8 1 1)'.
    """
    sides = [read_count(side) for cell in cells for side in cell.strip("()").split()]
    if len(sides) != 6 or not all(sides):
        return "", ""
    return "{}x{}x{}".format(*sides[:3]), "{}x{}x{}".format(*sides[3:])


def _name_and_correlation(name: str) -> tuple[str, int | None]:
    """Split a correlation id off a name.

    Older traces print 'kernel(int) [190]', and 'cudaLaunch (kernel(int) [190])' for its call.
    """
    if name.endswith(("]", "])")):
        match = _CORRELATED_KERNEL.fullmatch(name) or _CORRELATED_LAUNCH.fullmatch(name)
        if match:
            return match[1], int(match[2])
    return name, None


_READERS: dict[TableKind, type[RowReader]] = {
    TableKind.METRICS: _SummaryReader,
    TableKind.EVENTS: _SummaryReader,
    TableKind.LAUNCHES: _LaunchReader,
    TableKind.TIMINGS: _TimingReader,
    TableKind.TRACE: _TraceReader,
}

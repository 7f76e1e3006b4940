"""Recognise nvprof's tables by their headers, and split their rows into cells."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from enum import Enum
from typing import Callable

from sweeper.large_tables.spool import Spool
from sweeper.profilers.output.cells import Header, find_header
from sweeper.profilers.output.lines import Line, UnreadableRow
from sweeper.profilers.output.units import NVPROF_UNITS
from sweeper.profilers.readings import Side


class TableKind(Enum):
    """Each kind of table, with the columns that identify it."""

    METRICS = ("kernel", "invocations", "metric name", "min", "max", "avg")
    EVENTS = ("kernel", "invocations", "event name", "min", "max", "avg")
    TIMINGS = ("time", "calls", "avg", "min", "max", "name")
    TRACE = ("start", "duration", "name")
    LAUNCHES = ("device", "context", "stream", "kernel")


@dataclass
class NvprofTable:
    kind: TableKind
    header: Header
    split: Callable[[str], list[str]]  # Gives no cells for a line that is not a row.
    side: Side  # Of an old time summary, which has no Type column.
    column_ends: list[int] = field(default_factory=list)  # Of the header; none for CSV.
    # Rows wait here as text, because a later one may be the first to show the decimal mark.
    lines: Spool[Line] = field(default_factory=Spool)


def table_headed_by(line: str, side: Side) -> NvprofTable | None:
    """Start the table of which this line is the header. None if it is no header of nvprof's."""
    lower = line.lower()
    if not (
        "invocations" in lower
        or "duration" in lower
        or ("calls" in lower and "avg" in lower)
        or ("context" in lower and "stream" in lower)
    ):
        return None
    if _TITLE_OF_NSYS.search(lower):
        return None
    header = find_header(line, _kind_of)
    if header and (kind := _kind_of(header)):
        return NvprofTable(kind, header, header.split, side)
    columns = list(_TEXT_COLUMN.finditer(line))
    names = [column[0] for column in columns]
    if names[:1] == ["Invocations"]:
        names = ["Device", "Kernel", *names]
    header = Header(names)
    kind = _kind_of(header)
    if kind is None:
        return None
    ends = [column.end() for column in columns]
    if kind in (TableKind.METRICS, TableKind.EVENTS):
        split: Callable[[str], list[str]] = _SummaryText(header).split
    else:
        split = _ColumnText(kind, header, ends).split
    return NvprofTable(kind, header, split, side, ends)


def _kind_of(header: Header) -> TableKind | None:
    return next((kind for kind in TableKind if header.has(*kind.value)), None)


_TITLE_OF_NSYS = re.compile(r"total time|\((?:[num]?s(?:ec)?|mb)\)")
_TEXT_COLUMN = re.compile(
    r"(?:Metric|Event) (?:Name|Description)|(?:Grid|Block) Size|Unified Memory|Virtual Address"
    r"|(?:Src|Dst) (?:Dev|Ctx)|\S+"
)
_WORD_OR_LEVEL = re.compile(r"(?:Idle|Low|Mid|High|Max) \(\d+\)|\S+")
_SUMMARY_ROW = re.compile(r"\s*\d+\s+[a-z_]\w*(?:\s|$)")
_INSTANCES_ROW = re.compile(r"\s*(\d+)\s+(\w+ \(\d+ instances\))([^\[]*)\[([^\]]*)\]")
_DEVICE_LINE = re.compile(r'\s*Device "(.*)"\s*$')
_KERNEL_LINE = re.compile(r"\s*Kernel: (.*)")
_TIMING_ROW = re.compile(r"\s*(?:([A-Za-z][\w ()]{0,30}):\s*)?(\d[\d.e+-]*%?\s+\d.*)")
_TRACE_ROW = re.compile(r"\s*\d[\d.e+-]*(?:[mun]?s)?\s+(?:\d|- )")
# For rows that were pasted where runs of spaces collapse.
_SQUEEZED_TRACE_ROW = re.compile(
    r"(\S+) (\S+) (-|\([\d ]+\)) (-|\([\d ]+\)) (\S+) (\S+) (\S+) (\S+) (\S+) "
    r"(?:(-|Pageable|Pinned|Device|Managed|Array) (\S+) )?(.{1,40}?) (\d+|-) (\d+|-) (\D.*)"
)
_SQUEEZED_LAUNCH = re.compile(r"(.{1,40}?) (\d+) (\d+) (\D.*)")


def is_heading(line: str) -> bool:
    """Whether it names the device or the kernel of the rows below it."""
    return bool(_DEVICE_LINE.match(line) or _KERNEL_LINE.match(line))


class _SummaryText:
    """Metric and event rows, which stand under a line for their device and one for their kernel."""

    def __init__(self, header: Header) -> None:
        self._has_description = header.has("metric description")
        self._value_count = 4 if header.has("total") else 3
        self._device = ""
        self._kernel: str | None = None
        self._names: set[str] = set()  # Of the kernel's rows so far.

    def split(self, line: str) -> list[str]:
        if device := _DEVICE_LINE.match(line):
            self._device, self._kernel = device[1], None
        elif kernel := _KERNEL_LINE.match(line):
            self._kernel = kernel[1].strip()
            self._names.clear()
        elif self._kernel is not None and (row := _INSTANCES_ROW.match(line.rstrip())):
            invocations, name, about, instances = row.groups()
            description = [about.strip(" -")] if self._has_description else []
            values = ["", "", ",".join(_WORD_OR_LEVEL.findall(instances)), ""][: self._value_count]
            return [self._device, self._kernel, invocations, name, *description, *values]
        elif _SUMMARY_ROW.match(line):
            invocations, name, *words = _WORD_OR_LEVEL.findall(line)
            middle, values = words[: -self._value_count], words[-self._value_count :]
            if len(values) < self._value_count or bool(middle) != self._has_description:
                raise UnreadableRow("does not fit the header")
            if name in self._names:
                self._kernel = None  # It is the next kernel's, whose heading is lost.
            self._names.add(name)
            if self._kernel is None:
                raise UnreadableRow("stands under no kernel")
            description = [" ".join(middle)] if middle else []
            return [self._device, self._kernel, invocations, name, *description, *values]
        return []


class _ColumnText:
    """Time summaries, traces and per-launch rows, whose columns are right-aligned."""

    def __init__(self, kind: TableKind, header: Header, column_ends: list[int]) -> None:
        self._kind = kind
        self._header = header
        self._column_ends = column_ends
        self._type = ""

    def split(self, line: str) -> list[str]:
        if all(word in NVPROF_UNITS for word in line.split()):
            return self._units_row(line)
        if self._kind is TableKind.TIMINGS:
            return self._timing_row(line)
        if self._kind is TableKind.TRACE and not _TRACE_ROW.match(line):
            return []
        count = len(self._header.names)
        cells = re.split(r"\s{2,}", line.strip(), maxsplit=count - 1)
        if len(cells) < count and self._kind is TableKind.TRACE:
            cells = self._squeezed_trace_row(" ".join(line.split()))
        elif len(cells) < len(TableKind.LAUNCHES.value) and self._kind is TableKind.LAUNCHES:
            return self._squeezed_launch_row(line) if "  " not in line.strip() else []
        return ["" if cell == "-" else cell for cell in cells]

    def _units_row(self, line: str) -> list[str]:
        ends = self._column_ends
        cells = [""] * len(ends)
        for word in re.finditer(r"\S+", line):
            distances = [abs(end - word.end()) for end in ends]
            cells[distances.index(min(distances))] = word[0]
        return cells

    def _timing_row(self, line: str) -> list[str]:
        row = _TIMING_ROW.match(line)
        if not row:
            return []
        self._type = row[1] or self._type  # Only a group's first row names it.
        cells = row[2].strip().split(maxsplit=6)
        return [self._type, *cells] if self._header.has("type") else cells

    def _squeezed_launch_row(self, line: str) -> list[str]:
        words = _WORD_OR_LEVEL.findall(line)
        first_value = max(0, len(words) - len(self._header.names) + len(TableKind.LAUNCHES.value))
        launch = _SQUEEZED_LAUNCH.match(" ".join(words[:first_value]))
        return [*launch.groups(), *words[first_value:]] if launch else []

    def _squeezed_trace_row(self, line: str) -> list[str]:
        if not self._header.has("device"):
            return line.split(maxsplit=len(self._header.names) - 1)
        row = _SQUEEZED_TRACE_ROW.match(line)
        cells = [cell for cell in row.groups() if cell is not None] if row else []
        if len(cells) != len(self._header.names):
            raise UnreadableRow("does not fit the header")
        return cells

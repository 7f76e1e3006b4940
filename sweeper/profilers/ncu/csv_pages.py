"""ncu's CSV: the raw and details pages, per-kernel summaries and catalogs."""

from __future__ import annotations

import re
from operator import itemgetter

from sweeper.profilers.ncu.results import KernelResult, Label, Run
from sweeper.profilers.output.cells import Header, find_header, has_open_quote
from sweeper.profilers.output.lines import LineEnd, UnreadableRow
from sweeper.profilers.output.numbers import read_count
from sweeper.profilers.output.units import ncu_unit

_LAUNCH_COLUMNS = (
    "id",
    "process id",
    "kernel name",
    "context",
    "stream",
    "block size",
    "grid size",
    "device",
    "device id",
    "invocations",
)
_HEADER_AFTER_OUTPUT = re.compile(r'(?<![,;\t])(?:"ID",)?"Process ID","Process Name"')
# Metric names have no spaces, which tells them from columns such as "Kernel Time" or NVTX ranges.
_METRIC_NAME = re.compile(r"(?=.*[_.])[\w.:]+")


def page_headed_by(line: str) -> CsvPage | None:
    start = line[:2000].lower().replace("_", " ")
    if "kernel name" not in start and "metric name" not in start:
        return None
    glued = _HEADER_AFTER_OUTPUT.search(line)
    header = find_header(line[glued.start() :] if glued else line, _page_type)
    page_type = _page_type(header) if header else None
    return page_type(header) if header and page_type else None


def _page_type(header: Header) -> type[CsvPage] | None:
    if header.has("kernel name", "metric name"):
        is_summary = header.has("invocations", "minimum", "maximum", "average")
        return _LongPage if is_summary or header.has("metric value") else None
    if header.has("kernel name", "id"):
        return _RawPage
    if header.has("metric name") and not header.has("kernel") and not header.has("invocations"):
        is_catalog = header.has("metric type") or header.has("metric description")
        return _Catalog if is_catalog else None
    return None


class CsvPage:
    def __init__(self, header: Header) -> None:
        self.header = header
        self.width = len(header.names)

    def take(self, run: Run, number: int, text: str, ending: LineEnd) -> None:
        cells = self.header.split(text)
        if not cells:
            return
        # ncu quotes every cell, so a row that has lost its end lacks the last quote.
        if ending is not LineEnd.WHOLE and len(cells) <= self.width:
            all_quoted = text.startswith('"') and text.count('"') >= 2 * len(cells) - 2
            if has_open_quote(text) or (all_quoted and text.endswith(self.header.delimiter)):
                raise UnreadableRow("is cut short")
        self.take_row(run, number, cells)

    def take_row(self, run: Run, number: int, cells: list[str]) -> None:
        raise NotImplementedError

    def start_result(self, run: Run, number: int, cells: list[str]) -> KernelResult:
        cell = self.header.cell
        device = cell(cells, "device") or cell(cells, "device id")
        result = KernelResult(number, device, cell(cells, "kernel name"))
        if self.header.has("invocations"):
            result.invocations = read_count(cell(cells, "invocations"))
            if not result.invocations:
                raise UnreadableRow("has no count of invocations")
        run.reading.command = run.reading.command or cell(cells, "process name")
        run.results.append(result)
        return result


class _RawPage(CsvPage):
    """A row of units, then a row for each launch with a column for each metric."""

    def __init__(self, header: Header) -> None:
        super().__init__(header)
        others = header.others({*_LAUNCH_COLUMNS, "process name", "host name", "kernel time"})
        self._columns = [at for at in others if _METRIC_NAME.fullmatch(header.names[at])]
        self._take_units([])

    def _take_units(self, cells: list[str]) -> None:
        units = cells + [""] * self.width
        self._labels = [Label(self.header.names[at], ncu_unit(units[at])) for at in self._columns]

    def take_row(self, run: Run, number: int, cells: list[str]) -> None:
        if not self.header.cell(cells, "kernel name") and not self.header.cell(cells, "id"):
            self._take_units(cells)
        elif len(cells) < self.width:
            raise UnreadableRow("is cut short")
        elif read_count(self.header.cell(cells, "id")) is None:
            raise UnreadableRow("has no launch ID")
        else:
            result = self.start_result(run, number, cells)
            result.labels = self._labels
            result.cells = [cells[at] for at in self._columns]


class _LongPage(CsvPage):
    """A row for each metric of a launch, or of a summary."""

    def __init__(self, header: Header) -> None:
        super().__init__(header)
        at = header.index
        is_summary = header.has("invocations", "minimum", "maximum", "average")
        values = ("average", "minimum", "maximum") if is_summary else ("metric value",)
        self.width = header.width("metric name", "metric unit", *values, *_LAUNCH_COLUMNS)
        self._value_at = at[values[0]]
        self._range_of = itemgetter(at["minimum"], at["maximum"]) if is_summary else None
        self._launch_of = itemgetter(*(at[key] for key in _LAUNCH_COLUMNS if key in at))
        label_columns = ("metric name", "metric unit", "section name", "body item label")
        self._label_of = itemgetter(*(at[key] for key in label_columns if key in at))
        self._labels: dict[object, Label] = {}
        self._results: dict[object, KernelResult] = {}

    def take_row(self, run: Run, number: int, cells: list[str]) -> None:
        if len(cells) < self.width:
            raise UnreadableRow("is cut short, or is a row of another table")
        label = self._labels.get(self._label_of(cells)) or self._new_label(cells)
        launch = self._launch_of(cells)
        result = self._results.get(launch)
        if result is None:
            result = self._results[launch] = self.start_result(run, number, cells)
        if label.name:  # Rows of advice have none.
            result.labels.append(label)
            result.cells.append(cells[self._value_at])
            if self._range_of:
                result.ranges.append(self._range_of(cells))

    def _new_label(self, cells: list[str]) -> Label:
        cell = self.header.cell
        section = cell(cells, "body item label") or cell(cells, "section name")
        label = Label(cell(cells, "metric name"), ncu_unit(cell(cells, "metric unit")), section)
        self._labels[self._label_of(cells)] = label
        return label


class _Catalog(CsvPage):
    def take_row(self, run: Run, number: int, cells: list[str]) -> None:
        cell = self.header.cell
        if len(cells) < self.header.width("metric name", "metric unit", "metric type"):
            raise UnreadableRow("is cut short")
        if not _METRIC_NAME.fullmatch(cell(cells, "metric name")):
            raise UnreadableRow("names no metric")
        description = cell(cells, "metric description")
        run.list_metric(cell(cells, "metric name"), cell(cells, "metric unit"), description)

"""ncu's CSV: the raw and details pages, per-kernel summaries and catalogs."""

from __future__ import annotations

import re
from collections import Counter
from operator import attrgetter, itemgetter
from typing import NamedTuple

from sweeper.large_tables.order import grouped
from sweeper.large_tables.spool import Spool
from sweeper.profilers.ncu.results import KernelResult, Label, PrintedRun
from sweeper.profilers.ncu.rules import PrintedRule, rule_in_row
from sweeper.profilers.ncu.shapes import extent_in
from sweeper.profilers.output.cells import Header, find_header, has_open_quote, is_padding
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


class _Heading(NamedTuple):
    """The first fields of a `KernelResult`."""

    line_number: int
    device: str
    kernel: str
    invocations: int | None
    grid: str
    block: str


class _LongRow(NamedTuple):
    launch: str  # The cells that tell launches apart.
    heading: _Heading
    label: int
    cell: str
    bounds: tuple[str, str] | None
    rule: PrintedRule | None


def page_headed_by(line: str) -> CsvPage | None:
    """Start the page of which this line is the header. None if it is no header of ncu's."""
    start = line[:2000].lower().replace("_", " ")
    if "kernel name" not in start and "metric name" not in start:
        return None
    glued = _HEADER_AFTER_OUTPUT.search(line)
    header = find_header(line[glued.start() :] if glued else line, _page_type)
    if not header:
        return None
    page_type = _page_type(header)
    return page_type(header) if page_type else None


def _page_type(header: Header) -> type[CsvPage] | None:
    if header.has("kernel name", "metric name"):
        is_summary = header.has("invocations", "minimum", "maximum", "average")
        return _LongPage if is_summary or header.has("metric value") else None
    if header.has("kernel name", "id", "rule name"):
        return _RulesPage
    if header.has("kernel name", "id"):
        return _RawPage
    if header.has("metric name") and not header.has("kernel") and not header.has("invocations"):
        is_catalog = header.has("metric type") or header.has("metric description")
        return _CatalogPage if is_catalog else None
    return None


class CsvPage:
    """Reads the lines below one header. Each kind of page has its own `take_row`."""

    starts_a_run = True  # Unless nothing has been printed yet.

    def __init__(self, header: Header) -> None:
        self.header = header
        self.width = len(header.names)

    def take(self, run: PrintedRun, number: int, text: str, ending: LineEnd) -> None:
        cells = self.header.split(text)
        if not cells:
            self.take_other(run, number, text)
            return
        run.skipped_lines.row_follows(number)
        # ncu quotes every cell, so a row that has lost its end lacks the last quote.
        if ending is not LineEnd.WHOLE and len(cells) <= self.width:
            all_quoted = text.startswith('"') and text.count('"') >= 2 * len(cells) - 2
            if has_open_quote(text) or (all_quoted and text.endswith(self.header.delimiter)):
                raise UnreadableRow("is cut short")
        self.take_row(run, number, cells)

    def take_row(self, run: PrintedRun, number: int, cells: list[str]) -> None:
        raise NotImplementedError

    def take_other(self, run: PrintedRun, number: int, text: str) -> None:
        """Take a line that is no row: padding, the workload's output, or what is left of a row."""
        if not is_padding(text):
            run.skipped_lines.add_below_header(number, text)

    def close(self, run: PrintedRun) -> None:
        """Hand over any results that were held back."""

    def heading(self, run: PrintedRun, number: int, cells: list[str]) -> _Heading:
        cell = self.header.cell
        invocations = None
        if self.header.has("invocations"):
            invocations = read_count(cell(cells, "invocations"))
            if not invocations:
                raise UnreadableRow("has no count of invocations")
        run.reading.command = run.reading.command or cell(cells, "process name")
        run.has_results = True
        if capability := cell(cells, "cc"):
            run.reading.capabilities.add(capability.replace(",", "."))
        device = cell(cells, "device") or cell(cells, "device id")
        grid, block = (extent_in(cell(cells, key)) for key in ("grid size", "block size"))
        return _Heading(number, device, cell(cells, "kernel name"), invocations, grid, block)


class _RawPage(CsvPage):
    """A row of units, then a row for each launch with a column for each metric."""

    def __init__(self, header: Header) -> None:
        super().__init__(header)
        others = header.others({*_LAUNCH_COLUMNS, "process name", "host name", "kernel time"})
        self._columns = [at for at in others if _METRIC_NAME.fullmatch(header.names[at])]
        self._take_units([])
        self._awaits_units = True

    def _take_units(self, cells: list[str]) -> None:
        units = cells + [""] * self.width
        self._labels = [Label(self.header.names[at], ncu_unit(units[at])) for at in self._columns]

    def take_other(self, run: PrintedRun, number: int, text: str) -> None:
        if is_padding(text):  # It is the row of units, and none of the metrics has one.
            self._awaits_units = False
        super().take_other(run, number, text)

    def take_row(self, run: PrintedRun, number: int, cells: list[str]) -> None:
        awaited_units, self._awaits_units = self._awaits_units, False
        if not self.header.cell(cells, "kernel name") and not self.header.cell(cells, "id"):
            if any(cell[:1].isdigit() for cell in cells):
                raise UnreadableRow("has no launch ID")
            self._take_units(cells)
        elif len(cells) < self.width:
            raise UnreadableRow("is cut short")
        elif read_count(self.header.cell(cells, "id")) is None:
            raise UnreadableRow("has no launch ID")
        else:
            if awaited_units:
                run.reading.remarks.append(
                    f"Line {number} follows no row of units, so its table's values are as printed."
                )
            values = [cells[at] for at in self._columns]
            run.add(KernelResult(*self.heading(run, number, cells), self._labels, values, [], []))


class _LongPage(CsvPage):
    """A row for each metric of a launch, or of a summary. A spreadsheet may have sorted them."""

    def __init__(self, header: Header) -> None:
        super().__init__(header)
        at = header.index
        is_summary = header.has("invocations", "minimum", "maximum", "average")
        values = ("average", "minimum", "maximum") if is_summary else ("metric value",)
        self.width = header.width("metric name", "metric unit", *values, *_LAUNCH_COLUMNS)
        self._value_at = at[values[0]]
        self._range_of = itemgetter(at["minimum"], at["maximum"]) if is_summary else None
        # In a row of a rule, ncu 2022 prints the context in place of the stream.
        self._launch_columns = [at[key] for key in _LAUNCH_COLUMNS if key in at and key != "stream"]
        label_columns = ("metric name", "metric unit", "section name", "body item label")
        self._label_of = itemgetter(*(at[key] for key in label_columns if key in at))
        self._label_numbers: dict[object, int] = {}
        self._rows: Spool[_LongRow] = Spool()
        self._latest: tuple[str, _Heading] | None = None

    def take_row(self, run: PrintedRun, number: int, cells: list[str]) -> None:
        if len(cells) < self.width:
            raise UnreadableRow("is cut short, or is a row of another table")
        label = self._label_numbers.get(self._label_of(cells))
        if label is None:
            label = run.labels.number_of(self._label_in(cells))
            self._label_numbers[self._label_of(cells)] = label
        launch = "\0".join([cells[at] for at in self._launch_columns])
        if not self._latest or self._latest[0] != launch:
            self._latest = (launch, self.heading(run, number, cells))
        is_metric = bool(run.labels.by_number[label].name)
        if cells[self._value_at] and not is_metric:
            raise UnreadableRow("names no metric")
        bounds = self._range_of(cells) if self._range_of else None
        rule = None if is_metric else rule_in_row(self.header, cells)
        self._rows.append(_LongRow(*self._latest, label, cells[self._value_at], bounds, rule))

    def close(self, run: PrintedRun) -> None:
        for rows in map(list, grouped(self._rows, attrgetter("launch"))):
            result = KernelResult(*rows[0].heading, [], [], [], [])
            for _, _, number, cell, bounds, rule in rows:
                label = run.labels.by_number[number]
                if rule:
                    result.rules.append(rule)
                elif label.name:
                    result.labels.append(label)
                    result.cells.append(cell)
                    if bounds:
                        result.ranges.append(bounds)
            run.add(result)

    def _label_in(self, cells: list[str]) -> Label:
        cell = self.header.cell
        if cell(cells, "metric unit")[:1].isdigit() or "__" in cell(cells, "section name"):
            raise UnreadableRow("lacks a cell")
        section = cell(cells, "body item label") or cell(cells, "section name")
        return Label(cell(cells, "metric name"), ncu_unit(cell(cells, "metric unit")), section)


class _RulesPage(CsvPage):
    """A details page without its metrics, as `NcuReport` puts it below the raw page."""

    starts_a_run = False

    def __init__(self, header: Header) -> None:
        super().__init__(header)
        self._launches: Counter[tuple[str, str]] = Counter()
        self._latest_id = ""

    def take_row(self, run: PrintedRun, number: int, cells: list[str]) -> None:
        if len(cells) < self.width:
            raise UnreadableRow("is cut short")
        _, device, kernel, *_ = self.heading(run, number, cells)
        if self.header.cell(cells, "id") != self._latest_id:
            self._latest_id = self.header.cell(cells, "id")
            self._launches[device, kernel] += 1
        if rule := rule_in_row(self.header, cells):
            run.later_rules[device, kernel, self._launches[device, kernel]].append(rule)


class _CatalogPage(CsvPage):
    def take_row(self, run: PrintedRun, number: int, cells: list[str]) -> None:
        cell = self.header.cell
        if len(cells) < self.header.width("metric name", "metric unit", "metric type"):
            raise UnreadableRow("is cut short")
        if not _METRIC_NAME.fullmatch(cell(cells, "metric name")):
            raise UnreadableRow("names no metric")
        description = cell(cells, "metric description")
        run.list_metric(cell(cells, "metric name"), cell(cells, "metric unit"), description)

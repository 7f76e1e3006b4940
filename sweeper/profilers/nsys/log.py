"""Read what `nsys stats` prints, in columns, in boxes or as CSV, and the log of an export."""

from __future__ import annotations

import re
from functools import partial
from typing import Callable, Iterable, Iterator, List

from sweeper.profilers.nsys import messages, names
from sweeper.profilers.nsys.tables import NsysTable
from sweeper.profilers.output.cells import has_open_quote, split_cells
from sweeper.profilers.output.diagnoses import results_are_in
from sweeper.profilers.output.lines import HOLE, LineEnd, UnreadableRow, note_unread, numbered
from sweeper.profilers.readings import Diagnosis, Problem, Reading, Side

Split = Callable[[str], List[str]]

_MOST_UNKNOWN = 50
_MAY_BE_HEADER = re.compile(r"(?i)total[ _]time|\((?:[num\u00b5\u03bc]?s(?:ec)?|[kmg]i?b)\)")
_RULE = re.compile(r" *-{2,}[- ]*")
_STARTS_WITH_NUMBER = re.compile(r"""[\s|"']*-?\d""")
_NUMBER = re.compile(r"-?\d[\d.,' ]*")
_DEVICE_NUMBER = re.compile(r" \(\d+\)$")
# Under "Generated:", or in older releases on one line.
_REPORT = re.compile(r'\s+(/.*\.(?:nsys-rep|qdrep))\s*$|Report file moved to "(.+)"')
_NO_DATA = re.compile(r"SKIPPED: .* does not contain (CUDA trace|CUDA kernel|GPU trace) data")


def read(lines: Iterable[str], decimal_mark: str | None = None) -> Iterator[Reading]:
    log = _NsysParser(decimal_mark)
    for number, text, ending in numbered(lines):
        try:
            log.add(number, text, ending)
        except UnreadableRow as why:
            note_unread(log.run.reading, number, why, text)
        if log.ended:
            yield log.ended.pop().finished()
    yield log.run.finished()


class _NsysRun:
    """One report's tables. Several of them can tell of the same kernel, which counts once."""

    def __init__(self) -> None:
        self.reading = Reading("nsys")
        self.tables: set[tuple[tuple[str, ...], Side]] = set()
        self.unknown_tables: list[int] = []  # Their lines. Beside known tables, they get a remark.
        self.skipped = ""
        self.report = ""
        self._is_export = False
        self._first_told_by: dict[tuple[Side, str], NsysTable] = {}
        self._devices: set[str] = set()
        self._launches_graphs = False

    def add(self, table: NsysTable, side: Side, cells: list[str]) -> None:
        if table.is_trace:
            span = table.span(side, cells)
            self.reading.spans.append(span)
            self._devices.add(span.device)
            name = span.name
        else:
            timing = table.timing(side, cells)
            name = timing.name
            if self._first_told_by.setdefault((side, name), table) is table:
                self.reading.timings.append(timing)
        if side is Side.API and "GraphLaunch" in name:
            self._launches_graphs = True

    def note(self, kind: str, text: str) -> None:
        if kind == messages.COMMAND:
            self.reading.command, self._is_export = text, True
        elif kind == messages.REMARK:
            self.reading.remarks.append(text)
        else:
            problem = Problem.NO_KERNELS if kind == messages.EMPTY else Problem.PROFILER_FAULT
            self.reading.diagnoses.append(Diagnosis(problem, text))

    def finished(self) -> Reading:
        reading = self.reading
        gpus = {_DEVICE_NUMBER.sub("", device) for device in self._devices}
        reading.gpus = gpus - {"", names.UNNAMED_GPU}
        if self.tables:
            reading.remarks.extend(map(_left_out, self.unknown_tables))
        elif self.report and not self._is_export:
            reading.remarks.append(results_are_in(self.report))
        if self._launches_graphs and not self._is_export:
            reading.remarks.append(messages.GRAPHS_LEFT_OUT)
        if self.skipped and not (reading.timings or reading.spans):
            reading.diagnoses.append(Diagnosis(Problem.NO_KERNELS, self.skipped))
        return reading


class _NsysParser:
    def __init__(self, decimal_mark: str | None) -> None:
        self.run = _NsysRun()
        self.ended: list[_NsysRun] = []
        self._decimal_mark = decimal_mark
        self._table: NsysTable | None = None
        self._split: Split = _split_at_gaps
        self._has_rows = self._has_remark = False

    def add(self, number: int, text: str, ending: LineEnd) -> None:
        if ending is LineEnd.AFTER_HOLE:
            table, self._table = self._table, None
            if table:
                raise UnreadableRow(HOLE)
        elif _STARTS_WITH_NUMBER.match(text):
            self._add_row(number, text, ending)
        elif message := messages.LINE.match(text):
            self.run.note(message[1], message[2].strip())
        elif _NO_DATA.match(text):
            self.run.skipped = text.strip()
        elif report := _REPORT.match(text):
            self.run.report = report[1] or report[2]
        elif _RULE.fullmatch(text):
            self._use_rule(text)
        elif _MAY_BE_HEADER.search(text):
            self._begin_table(number, text)
        elif self._table and _count_numbers(self._split(text)) > 2:
            self._add_row(number, text, ending)  # Someone has moved the names to the front.

    def _begin_table(self, number: int, text: str) -> None:
        delimiter = max(",;\t|", key=text.count)
        split = partial(_split_at, delimiter) if delimiter in text else _split_at_gaps
        titles = split(text)
        if sum(1 for title in titles if title) > 2:
            table = NsysTable(titles, self._decimal_mark)
            self._table = table if table.is_of_nsys else None
            self._split = split
            self._has_rows = self._has_remark = False
            if not self._table and len(self.run.unknown_tables) < _MOST_UNKNOWN:
                self.run.unknown_tables.append(number)

    def _use_rule(self, rule: str) -> None:
        """Find the columns from the dashes under the titles, since empty cells hide them."""
        starts = [dashes.start() for dashes in re.finditer("-+", rule)]
        if self._table and not self._has_rows and len(starts) == len(self._table.titles):
            self._split = partial(_split_by_rule, starts)

    def _add_row(self, number: int, text: str, ending: LineEnd) -> None:
        table = self._table
        if not table:
            return
        cells = self._split(text)
        name, is_unfinished = table.name_in(cells), ending is LineEnd.MISSING
        if any(cells[len(table.titles) :]):
            raise UnreadableRow("has more cells than the header")
        if not name or (is_unfinished and has_open_quote(text)):
            raise UnreadableRow("is cut short")
        side = table.side_of(cells)
        if not side:
            self._pass_over(number, name)
            return
        if not self._has_rows:
            self._enter_table(table, side)
        self.run.add(table, side, cells)
        if is_unfinished and text.endswith(name):
            self.run.reading.remarks.append(
                f"No newline ends line {number}, so the name '{name[-60:]}' may be cut short."
            )

    def _enter_table(self, table: NsysTable, side: Side) -> None:
        """Note a table's first row. A table that comes a second time starts another run."""
        if (table.titles, side) in self.run.tables:
            self.ended.append(self.run)
            self.run = _NsysRun()
        self.run.tables.add((table.titles, side))
        self._has_rows = True

    def _pass_over(self, number: int, name: str) -> None:
        if not self._has_remark:
            self._has_remark = True
            self.run.reading.remarks.append(_left_out(number, f" ({name[:40]}, ...)"))


def _count_numbers(cells: list[str]) -> int:
    return sum(1 for cell in cells if _NUMBER.fullmatch(cell))


def _left_out(number: int, sample: str = "") -> str:
    return (
        f"The table at line {number}{sample} is left out: sweeper reads the times of CUDA calls, "
        "GPU work and NVTX ranges."
    )


def _split_at(delimiter: str, text: str) -> list[str]:
    cells = split_cells(text.strip().strip("|") if delimiter == "|" else text, delimiter)
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _split_at_gaps(text: str) -> list[str]:
    return re.split(r"\s{2,}", text.strip())


def _split_by_rule(starts: list[int], text: str) -> list[str]:
    if any(text[start - 1 : start].strip() for start in starts[1:]):  # It has lost its indent.
        return _split_at_gaps(text)
    edges = [0, *starts[1:], len(text)]
    return [text[left:right].strip() for left, right in zip(edges, edges[1:])]

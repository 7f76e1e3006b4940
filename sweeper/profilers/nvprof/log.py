"""Find the runs, messages and tables in an nvprof log."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Iterable, Iterator

from sweeper.data.catalogs import Listed
from sweeper.profilers.nvprof.layouts import NvprofTable, table_headed_by
from sweeper.profilers.nvprof.messages import PHRASES
from sweeper.profilers.nvprof.tables import read_tables
from sweeper.profilers.output.cells import is_padding, without_padding
from sweeper.profilers.output.diagnoses import add_diagnosis, results_are_in
from sweeper.profilers.output.lines import HOLE, Line, LineEnd, lines_from, note_unread, numbered
from sweeper.profilers.output.skipped_lines import NO_ROW, SkippedLines
from sweeper.profilers.readings import Diagnosis, Problem, Reading, Side

_PREFIX = re.compile(r"==\d{1,10}== |(?<!=)======== ")
_COMPLAINT = re.compile(r"(Warning|Error): *(.*)")
_BANNER = re.compile(r"\w+ is profiling process \d+\W+command: (.*)|Profiling application: (.*)")
_REPORT = re.compile(r"Generated result file: (.+)")
_RESULT = re.compile(r"(Profiling result|Metric result|Event result|API calls):$")
_OTHER_RESULT = re.compile(r"(\w.{0,60} (?:result|SUMMARY)|Dependency Analysis|Open(?:ACC|MP).*):$")
_NOTHING_PROFILED = re.compile(r"\W*(No (?:kernels|events/metrics) were profiled\.)")
_LISTING = re.compile(r"\W*Available (Metric|Event)s:")
_LISTED = re.compile(r"\s*([a-z_]\w*):(?:\s+(.*))?$")
_LISTED_DEVICE = re.compile(r"\s*Device \d+ \((.*)\):")
_LISTING_TITLE = re.compile(r"\s*(?:Domain \w+:|Name\s+Description)")
_CHARS_OF_A_ROW = 1000
_FATAL = (Problem.WORKLOAD_FAILED, Problem.WORKLOAD_MISSING, Problem.BAD_OPTION)


def read(lines: Iterable[str], *, decimal_mark: str | None = None) -> Iterator[Reading]:
    """One reading for each run in the text, and always at least one.

    nvprof ignores the locale, so `decimal_mark` matters only for a log that a spreadsheet saved.
    """
    log = _NvprofParser()
    for line in numbered(lines):
        log.take(line)
        while len(log.runs) > 1:
            yield log.runs.pop(0).read(decimal_mark)
    yield log.runs[0].read(decimal_mark)


def read_messages(lines: Iterable[str]) -> list[Diagnosis]:
    """Diagnose only what follows nvprof's prefixes, and none of the workload's output."""
    # A line that is framed on both sides is a heading of the workload's.
    messages = (line for line in lines_from(_PREFIX, lines) if not line.rstrip().endswith("=="))
    return [diagnosis for reading in read(messages) for diagnosis in reading.diagnoses]


@dataclass
class _NvprofRun:
    reading: Reading = field(default_factory=lambda: Reading("nvprof"))
    tables: dict[object, NvprofTable] = field(default_factory=dict)  # By layout.
    listed: dict[tuple[str, str], Listed] = field(default_factory=dict)
    announced_result: bool = False
    reports: list[str] = field(default_factory=list)  # One for each process that it followed.
    skipped_lines: SkippedLines = field(default_factory=SkippedLines)
    other_parts: SkippedLines = field(
        default_factory=SkippedLines
    )  # Such as NVTX's, which are never read.
    first_output: Line | None = None  # The first line of the result that is in no table.

    def is_over(self) -> bool:
        failed = self.reading.diagnoses and self.reading.diagnoses[-1].problem in _FATAL
        return bool(self.announced_result or self.tables or self.listed or failed)

    def read(self, decimal_mark: str | None) -> Reading:
        read_tables(self.tables.values(), self.reading, decimal_mark)
        if self.is_over() or self.reading.command:
            self.reading.unread.extend(self.skipped_lines.notes())
        self.reading.remarks.extend(self.other_parts.notes())
        if not self.tables:
            self.reading.remarks.extend(map(results_are_in, self.reports))
        if self.first_output and not (self.tables or self.reading.diagnoses or self.reading.unread):
            number, text, _ = self.first_output
            note_unread(self.reading, number, "starts a result in an unknown layout", text)
        self.reading.catalog.extend(self.listed.values())
        return self.reading


class _NvprofParser:
    def __init__(self) -> None:
        self.runs: list[_NvprofRun] = []  # Those not yet read. Only the last can still grow.
        self._is_foreign_output = False  # The workload is running, or another profiler has spoken.
        self._start_run()

    def _start_run(self) -> None:
        self._run = _NvprofRun()
        self.runs.append(self._run)
        self._start_section()

    def _start_section(self, side: Side = Side.GPU, listing: str = "") -> None:
        self._table: NvprofTable | None = None
        self._side = side
        self._listing = listing
        self._skipping: tuple[SkippedLines, str] | None = None  # Who notes the lines, and why.

    def _skip_section(self, skipped_lines: SkippedLines, why: str) -> None:
        self._start_section()
        skipped_lines.close()
        self._skipping = (skipped_lines, why)

    def take(self, line: Line) -> None:
        number, text, ending = line
        prefix = _PREFIX.search(text) if "==" in text else None
        if not prefix and "==PROF== " in text:
            self._start_section()
            self._is_foreign_output = True
            return
        if not prefix:
            self._take_output(line)
            return
        # A message can start in the middle of a line that the workload, or a freeze, left open.
        before = text[: prefix.start()]
        if before.strip(" \t\"',;"):
            self._take_output((number, before, ending.cut()))
        self._take_message(number, without_padding(text[prefix.end() :], text))

    def _take_message(self, number: int, message: str) -> None:
        if complaint := _COMPLAINT.match(message):
            diagnosis = PHRASES.diagnose(complaint[2], is_error=complaint[1] == "Error")
            # Names are checked before a run's banner.
            if diagnosis and diagnosis.problem is Problem.UNKNOWN_METRIC and self._run.is_over():
                self._start_run()
            add_diagnosis(self._run.reading, diagnosis)
        elif banner := _BANNER.match(message):
            # Application replay repeats the banner for each pass of one run.
            if self._run.is_over():
                self._start_run()
            self._is_foreign_output = bool(banner[1])
            self._run.reading.command = (banner[1] or banner[2] or "").strip()
        elif result := _RESULT.match(message):
            if result[1] == "Profiling result" and self._run.is_over():
                command = "" if self._run.announced_result else self._run.reading.command
                self._start_run()
                self._run.reading.command = command
            self._run.announced_result, self._is_foreign_output = True, False
            self._start_section(Side.API if result[1] == "API calls" else Side.GPU)
        elif report := _REPORT.match(message):
            self._run.reports.append(report[1].strip())
        elif other := _OTHER_RESULT.match(message):
            self._skip_section(self._run.other_parts, f"held a part left out, {other[1]}")

    def _take_output(self, line: Line) -> None:
        number, text, ending = line
        if ending is LineEnd.AFTER_HOLE:
            if self._table:
                note_unread(self._run.reading, number, HOLE, text)
                self._skip_section(
                    self._run.skipped_lines, "had to be left out after the lost output"
                )
        elif "Available " in text and (listing := _LISTING.match(text)):
            if self._run.announced_result or self._run.tables:
                self._start_run()
            self._start_section(listing=listing[1].lower())
        elif self._skipping:
            skipped_lines, why = self._skipping
            skipped_lines.extend(number, text, why)
        elif table := table_headed_by(text, self._side):
            self._start_table(table)
        elif " were profiled." in text:
            nothing = _NOTHING_PROFILED.match(text)
            if nothing and self._run.announced_result:
                add_diagnosis(self._run.reading, PHRASES.diagnose(nothing[1]))
        else:
            self._take_row(line)

    def _take_row(self, line: Line) -> None:
        number, text, _ = line
        if self._table:
            self._table.lines.append(line, weight=1 + len(text) // _CHARS_OF_A_ROW)
        elif self._listing:
            self._take_listed(number, text)
        elif not self._is_foreign_output:
            is_row = self._run.skipped_lines.add_if_row(number, text)
            if not is_row and self._run.announced_result and not self._run.first_output:
                self._run.first_output = line

    def _start_table(self, table: NvprofTable) -> None:
        # Logs that were joined without their messages show a new run only by its header.
        layout = (table.side, *table.header.names)
        if layout in self._run.tables:
            self._start_run()
        self._run.tables[layout] = table
        self._table = table

    def _take_listed(self, number: int, text: str) -> None:
        if entry := _LISTED.match(text):
            listed = Listed(entry[1], self._listing, description=(entry[2] or "").strip())
            # Each device repeats the list.
            self._run.listed.setdefault((listed.kind, listed.name), listed)
            self._run.skipped_lines.row_follows(number)
        elif device := _LISTED_DEVICE.match(text):
            self._run.reading.gpus.add(device[1])
        elif not (_LISTING_TITLE.match(text) or is_padding(text)):
            self._run.skipped_lines.extend(number, text, NO_ROW, is_sure=False)

"""Find the runs, messages and tables in an ncu log."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Callable, Iterable, Iterator, Sequence

from sweeper.profilers.ncu.csv_pages import CsvPage, page_headed_by
from sweeper.profilers.ncu.messages import diagnose, without_consequences
from sweeper.profilers.ncu.results import Labels, PrintedRun
from sweeper.profilers.ncu.text_pages import TextPages
from sweeper.profilers.ncu.values import find_decimal_mark, read_values
from sweeper.profilers.output.cells import without_padding
from sweeper.profilers.output.diagnoses import add_diagnosis, results_are_in
from sweeper.profilers.output.lines import (
    HOLE,
    Line,
    LineEnd,
    UnreadableRow,
    note_unread,
    numbered,
)
from sweeper.profilers.output.numbers import Numbers
from sweeper.profilers.readings import Diagnosis, Problem, Reading

_PREFIX = re.compile(r"(?<!=)==(PROF|WARNING|ERROR)== ")
_CONNECTED = re.compile(r"Connected to process \d+(?: \((.*)\))?")
_REPORT = re.compile(r"Report: (.+)")
_NVPROF_PREFIX = re.compile(r"==\d{1,10}== |={8} Profiling result")
_OPTION_ERROR = re.compile(
    r"(?:unrecognised option|option|the (?:required )?argument|too many|invalid|ambiguous)\b"
)


def read(lines: Iterable[str], *, decimal_mark: str | None = None) -> Iterator[Reading]:
    """One reading for each run in the text, and always at least one.

    Numbers follow ncu's locale. Without `decimal_mark` it is inferred, and an InputError is raised
    if the log does not show it.
    """
    log = _NcuParser()
    for line in numbered(lines):
        log.take(line)
    log.close_run()
    mark_of_log = lru_cache(maxsize=None)(lambda: find_decimal_mark(log.runs))
    for run in log.runs:
        read_values(run, _numbers_of(run, mark_of_log, decimal_mark))
        run.reading.diagnoses = without_consequences(run.reading.diagnoses)
        if run.report and not run.has_results:
            run.reading.remarks.append(results_are_in(run.report))
        if log.is_from_ncu:
            run.reading.unread.extend(run.skipped_lines.notes())
        yield run.reading.flushed()


def read_messages(lines: Iterable[str], workload: Sequence[str] = ()) -> list[Diagnosis]:
    """Diagnose only the lines that are surely ncu's, and none of the workload's output."""
    others: list[str] = []

    def messages() -> Iterator[str]:
        for _, text, _ in numbered(lines):
            if prefix := _PREFIX.search(text):
                yield text[prefix.start() :]
            elif len(others) < 3 and not text.startswith("sudo: "):
                others.append(text.strip())

    diagnoses = [diagnosis for reading in read(messages()) for diagnosis in reading.diagnoses]
    return diagnoses or _option_error(others, workload)


def _option_error(said: list[str], workload: Sequence[str]) -> list[Diagnosis]:
    """Recognise a bad option, of which ncu up to 2022 complains without a prefix.

    It says nothing else then, as it starts no workload.
    """
    if said[1:] != ["Use --help for further details."] or not _OPTION_ERROR.match(said[0]):
        return []
    options = {word.partition("=")[0] for word in workload}
    is_workloads = options.intersection(re.findall(r"'(-[^'=]*)", said[0]))
    return [] if is_workloads else [Diagnosis(Problem.BAD_OPTION, said[0])]


def _numbers_of(
    run: PrintedRun, mark_of_log: Callable[[], str | None], given: str | None
) -> Numbers:
    return Numbers(given, lambda: find_decimal_mark([run]) or mark_of_log())


class _NcuParser:
    """Sorts a log's lines into runs, and hands each to the CSV or text page that it belongs to."""

    def __init__(self) -> None:
        self.runs: list[PrintedRun] = []
        self._labels = Labels()
        self._csv: CsvPage | None = None
        self.is_from_ncu = False  # It has a message or a page of ncu's.
        self._is_foreign_output = False  # The workload is running, or another profiler has spoken.
        self._start_run()

    def close_run(self) -> None:
        self._close_csv()
        self._run.close()

    def _start_run(self) -> None:
        if self.runs:
            self.close_run()
        self._run: PrintedRun = PrintedRun(self._labels)
        self.runs.append(self._run)
        self._text = TextPages(self._run)

    def _close_csv(self) -> None:
        if self._csv:
            self._csv.close(self._run)
            self._csv = None

    def _close_pages(self) -> None:
        self._close_csv()
        self._text = TextPages(self._run)

    def _has_output(self) -> bool:
        return bool(self._run.has_results or self._run.reading.catalog)

    def take(self, line: Line) -> None:
        number, text, ending = line
        prefix = _PREFIX.search(text) if "==" in text else None
        if not prefix:
            self._take_output(number, text, ending)
            return
        # A message can start in the middle of a line that the workload, or a freeze, left open.
        before = text[: prefix.start()]
        if before.strip(" \t\"',;"):
            self._take_output(number, before, ending.cut())
        self._take_message(prefix[1], without_padding(text[prefix.end() :], text))

    def _take_message(self, level: str, message: str) -> None:
        self.is_from_ncu = True
        if level == "PROF":
            self._is_foreign_output = message.startswith(("Connected", "Profiling"))
        if report := _REPORT.match(message):
            self._run.report = report[1]
        elif connected := _CONNECTED.match(message):
            # One run can connect to many processes, but it prints its results after them all.
            if self._has_output():
                self._start_run()
            self._run.reading.command = self._run.reading.command or connected[1] or ""
        for diagnosis in diagnose(level, message):
            add_diagnosis(self._run.reading, diagnosis)

    def _take_output(self, number: int, text: str, ending: LineEnd) -> None:
        if ending is LineEnd.AFTER_HOLE:
            if self._csv or self._run.has_results:
                note_unread(self._run.reading, number, HOLE, text)
            self._close_pages()
            return
        if page := page_headed_by(text):
            if page.starts_a_run and self._has_output():
                self._start_run()
            self._close_csv()
            self._csv, self.is_from_ncu = page, True
            return
        if "==" in text and _NVPROF_PREFIX.match(text):
            self._close_pages()
            self._is_foreign_output = True
            return
        try:
            if self._csv and not self._text.starts_at(text):
                self._csv.take(self._run, number, text, ending)
            else:
                self._close_csv()
                self._take_text(number, text, ending)
        except UnreadableRow as why:
            note_unread(self._run.reading, number, why, text)

    def _take_text(self, number: int, text: str, ending: LineEnd) -> None:
        if self._text.take(number, text, ending):
            if self._text.has_begun:
                self.is_from_ncu = True
        elif not self._is_foreign_output:
            self._run.skipped_lines.add_if_row(number, text)

"""Find the runs, messages and counts in the output of `perf stat`."""

from __future__ import annotations

import re
from typing import Iterable, Iterator

from sweeper.large_tables.spool import Spool
from sweeper.profilers.output.cells import is_padding
from sweeper.profilers.output.diagnoses import add_diagnosis
from sweeper.profilers.output.lines import Line, LineEnd, UnreadableRow, note_unread, numbered
from sweeper.profilers.output.numbers import Numbers, mark_shown_by
from sweeper.profilers.output.skipped_lines import NO_ROW, SkippedLines, may_be_a_row
from sweeper.profilers.output.units import perf_unit
from sweeper.profilers.perf import rows
from sweeper.profilers.perf.messages import take_message
from sweeper.profilers.perf.rows import CountRow
from sweeper.profilers.readings import Diagnosis, Gap, Problem, Reading, Value

DEVICE = "cpu"

_ARABIC_DECIMAL_MARK = "\u066b"
_OF_TEGRASTATS = "MB (lfb "  # Scripts send its samples to the same log, and there are many.
_TEXT_BANNER = re.compile(r"\s*Performance counter stats for (?:'(.*)'|.*?)(?: \(\d+ runs\))?:")
_TEXT_INTERVAL_TITLES = re.compile(r"#\s+time\s.*counts\s+(?:unit\s+)?events")


def read(lines: Iterable[str], *, decimal_mark: str | None = None) -> Iterator[Reading]:
    """One reading for each run in the text, and always at least one.

    With `perf stat -I`, a value's launch is the number of its interval.
    """
    log = _PerfParser()
    for line in numbered(text.replace(_ARABIC_DECIMAL_MARK, ".") for text in lines):
        log.take(line)
        while len(log.runs) > 1:
            yield log.runs.pop(0).read(decimal_mark)
    yield log.runs[0].read(decimal_mark)


class _PerfRun:
    def __init__(self) -> None:
        self.reading = Reading("perf")
        self.skipped_lines = SkippedLines()
        self.has_banner = False
        self.has_ended = False  # Its text has come to the time elapsed.
        # The next line may yet say for how long it was counted.
        self.latest: CountRow | None = None
        self._counts: Spool[CountRow] = Spool()
        self._seen: set[tuple[str, str]] = set()

    def add(self, count: CountRow) -> None:
        self._store_latest()
        self.latest = count
        if count.is_footer:
            self.has_ended = True
        self.skipped_lines.row_follows(count.line_number)
        if not count.time:
            self._seen.add((count.place, count.event))

    def is_over_before(self, count: CountRow) -> bool:
        """Whether this count belongs to another run.

        Logs that were joined without their headings show a new run only by its rows.
        """
        if count.time and self.latest:
            return not self.latest.time or float(count.time) < float(self.latest.time)
        return (count.place, count.event) in self._seen

    def read(self, decimal_mark: str | None) -> Reading:
        self._store_latest()
        numbers = Numbers(decimal_mark, self._find_mark)
        least_shares: dict[str, float] = {}
        interval, time = 0, ""
        for count in self._counts:
            if count.time not in ("", time):
                interval, time = interval + 1, count.time
            if self._read_count(count, interval if count.time else None, numbers):
                least_shares[count.event] = min(count.share, least_shares.get(count.event, 100))
        self.reading.remarks.extend(
            f"{event} was scaled up from {share:g}% of the run, as perf had too few counters. "
            "Count fewer events at once."
            for event, share in least_shares.items()
            if share < 100
        )
        if self._counts or self.has_banner:
            self.reading.unread.extend(self.skipped_lines.notes())
        return self.reading

    def _store_latest(self) -> None:
        if self.latest:
            self._counts.append(self.latest)

    def _find_mark(self) -> str | None:
        shown = next((count.decimal_mark for count in self._counts if count.decimal_mark), None)
        return shown or mark_shown_by(count.text for count in self._counts)

    def _read_count(self, count: CountRow, launch: int | None, numbers: Numbers) -> bool:
        """Record a count as a value, a gap or a diagnosis, and say whether it gave a value."""
        reading, device, event = self.reading, count.place or DEVICE, count.event
        unit = perf_unit(count.unit)
        if count.text == rows.NOT_SUPPORTED:
            add_diagnosis(
                reading, Diagnosis(Problem.UNKNOWN_METRIC, f"{count.text} {event}", event)
            )
        elif count.text == rows.NOT_COUNTED:
            reading.gaps.append(Gap(device, "", launch, event, "not counted"))
        elif (amount := numbers.read(count.text, unit)) is None:
            note_unread(reading, count.line_number, f"has no readable count of {event}", count.text)
        else:
            value = Value(device, "", launch, event, amount, unit.base, None, None, None)
            reading.values.append(value._replace(flag="scaled") if count.share < 100 else value)
            return True
        return False


class _PerfParser:
    def __init__(self) -> None:
        self.runs: list[_PerfRun] = []  # Those not yet read. Only the last can still grow.
        self._start_run()

    def _start_run(self) -> None:
        self._run = _PerfRun()
        self.runs.append(self._run)
        self._in_text = False
        # Rows of text under no banner, until one follows that no workload would print.
        self._doubtful: Spool[CountRow] = Spool()

    def take(self, line: Line) -> None:
        number, text, ending = line
        if _OF_TEGRASTATS in text:
            return
        banner = _TEXT_BANNER.match(text.lstrip('"'))
        if self._run.latest and (banner or text.lstrip('"').startswith("# started on")):
            self._start_run()
        if banner or _TEXT_INTERVAL_TITLES.match(text):
            self._in_text = self._run.has_banner = True
            self._run.reading.command = (banner[1] or "") if banner else ""
        elif ending is LineEnd.AFTER_HOLE:
            if self._run.latest or self._in_text:
                note_unread(self._run.reading, number, "has lost its beginning to NUL bytes", text)
        else:
            try:
                self._take_output(line)
            except UnreadableRow as why:
                note_unread(self._run.reading, number, why, text)

    def _take_output(self, line: Line) -> None:
        number, text, _ = line
        if count := rows.csv_count(*line) or rows.json_count(number, text):
            if self._run.is_over_before(count):
                self._start_run()
            self._run.add(count)
        elif (row := rows.text_row(number, text)) and (row.is_aligned or self._is_in_table()):
            self._take_text_row(row, line)
        elif rows.is_derived_figure(text):
            share = rows.share_in(text)
            if self._run.latest and share < 100:
                self._run.latest = self._run.latest._replace(share=share)
        elif not take_message(self._run.reading, text):
            self._take_other_line(line)

    def _is_in_table(self) -> bool:
        return self._in_text and not self._run.has_ended

    def _take_text_row(self, row: rows.TextRow, line: Line) -> None:
        _, text, ending = line
        count = row.counted
        if self._is_in_table() or (self._in_text and count.is_footer and not self._doubtful):
            if ending is not LineEnd.WHOLE and rows.may_have_lost_its_end(row, text):
                raise UnreadableRow("may be cut short")
            self._run.add(count)
            return
        self._doubtful.append(count)
        if row.is_unmistakable:
            counts = self._doubtful
            if self._run.latest:
                self._start_run()
            self._in_text, self._doubtful = True, Spool()
            for each in counts:
                self._run.add(each)

    def _take_other_line(self, line: Line) -> None:
        number, text, ending = line
        self._doubtful = Spool()
        latest, is_like_a_row = self._run.latest, may_be_a_row(text)
        if rows.is_part_of_a_csv_row(text, is_due=bool(latest) or ending is not LineEnd.WHOLE):
            raise UnreadableRow("is not a whole row of counts")
        if not is_padding(text) and (self._in_text or latest or is_like_a_row):
            # Only between intervals is the workload still running, and printing.
            is_from_perf = self._is_in_table() and not (latest and latest.time)
            is_sure = is_from_perf or (latest is not None and is_like_a_row)
            self._run.skipped_lines.add(number, text, NO_ROW, is_sure=is_sure)

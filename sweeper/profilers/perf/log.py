"""The output of `perf stat`, as CSV or text, and of `perf list`."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Iterable, Iterator, NamedTuple

from sweeper.data.catalogs import Listed
from sweeper.profilers.output.diagnoses import Phrases, add_diagnosis
from sweeper.profilers.output.lines import LineEnd, note_unread, numbered
from sweeper.profilers.output.numbers import Numbers, mark_shown_by
from sweeper.profilers.output.units import perf_unit
from sweeper.profilers.readings import Diagnosis, Gap, Problem, Reading, Value
from sweeper.profilers.spool import Spool

DEVICE = "cpu"

# perf's messages have no prefix, so whole beginnings tell them from the workload's.
_PHRASES = Phrases(
    {
        Problem.NO_PERMISSION: [
            "^Access to performance monitoring and observability operations is limited",
            "^You may not have permission to collect",
            r"^No permission to enable \S+ event",
            r"^Error:\s+No permissions to read \S*/tracing",
        ],
        Problem.UNKNOWN_METRIC: [
            r"^(?:event syntax error|invalid or unsupported event): '(.*)'$",
            r"^The (\S+) event is not supported",
        ],
        Problem.WORKLOAD_MISSING: [
            "^Workload failed: (?:No such file or directory|Permission denied|Exec format error"
            "|Not a directory|Text file busy|Argument list too long|Too many levels of .*)$"
        ],
        Problem.BAD_OPTION: [r"^Error: (?:unknown )?(?:option|switch) `[\w-]+'"],
        Problem.PROFILER_FAULT: [
            "^WARNING: perf not found for kernel",
            r"^The sys_perf_event_open\(\) syscall returned with",
        ],
    }
)
# When a signal ends the workload, perf exits 0 and says only "program: " and one of these.
_SIGNALS = (
    r"(?:Hangup|Interrupt|Quit|Illegal instruction|Trace/breakpoint trap|Aborted|Bus error|Killed"
    r"|Floating point exception|Segmentation fault|Broken pipe|Alarm clock|Terminated|Stack fault"
    r"|(?:CPU time|File size) limit exceeded|(?:Virtual|Profiling) timer expired|I/O possible"
    r"|Power failure|Bad system call|(?:User defined|Unknown|Real-time) signal \d+)"
)
_ANY_PROGRAM_DIED = re.compile(rf"\S+: {_SIGNALS}")
_ABSENT = "<not supported>|<not counted>"
_EVENT = r"[\w-]+/[^/\s]*/\w*|[A-Za-z_][\w.:=@-]*"
# [time;][CPU;]count;unit;event;[variance;]time on the counter;its share of the run
_CSV_ROW = re.compile(
    r"\s*(?P<time>\d+\.\d{9}[;,\t])?(?:(?P<cpu>CPU\d+)[;,\t])?"
    rf"(?P<count>\d+(?:[.,]\d+)??|{_ABSENT})(?P<by>[;,\t])(?P<unit>[A-Za-z]*)(?P=by)"
    rf"(?P<event>{_EVENT})(?P=by)(?:[\d.,]+%(?P=by))?\d+(?P=by)\d+(?P<mark>[.,]?)"
)
_CSV_ROW_START = re.compile(rf"(?:[\d.]+|{_ABSENT})([;,])(?:msec|ns|)\1")
_TEXT_ROW = re.compile(
    r"\s*(?P<time>\d+\.\d{9}\s+(?=[\d<C]))?(?:(?P<cpu>CPU\d+)\s+)?"
    rf"(?P<count>\d(?:[\d.,'\u00a0\u202f]| (?=\d{{3}}))*|{_ABSENT})(?: \+- [\d.,]+)?\s+"
    rf"(?:(?P<unit>[A-Za-z]+) +)?(?P<event>time elapsed|{_EVENT})(?P<msec> \(msec\))?"
    r"\s*(?:$|[#(\[])"
)
_TEXT_BANNER = re.compile(r"\s*Performance counter stats for (?:'(.*)'|.*?)(?: \(\d+ runs\))?:")
_TEXT_INTERVAL_TITLES = re.compile(r"#\s+time\s.*counts\s+unit\s+events")
_LISTED = re.compile(r"\s{1,4}(\S+(?: OR \S+)*)(?:\s*\[(.*)\])?\s*$")
_NOT_COUNTABLE = ("Raw hardware event descriptor", "Raw event descriptor", "SDT event")


class _Count(NamedTuple):
    line_number: int
    device: str
    event: str
    text: str
    unit: str
    is_interval: bool


@dataclass
class _Run:
    reading: Reading = field(default_factory=lambda: Reading("perf"))
    counts: Spool[_Count] = field(default_factory=Spool)
    seen: set[tuple[str, str]] = field(default_factory=set)
    in_text_table: bool = False
    decimal_mark: str | None = None


def read(lines: Iterable[str], *, decimal_mark: str | None = None) -> Iterator[Reading]:
    """One reading for each run in the text, and always at least one.

    With `perf stat -I`, a value's launch is the number of its interval.
    """
    runs = [_Run()]
    for number, text, ending in numbered(lines):
        banner = _TEXT_BANNER.match(text)
        if runs[-1].counts and (banner or text.startswith("# started on")):
            runs.append(_Run())
        if banner or _TEXT_INTERVAL_TITLES.match(text):
            runs[-1].in_text_table = True
            runs[-1].reading.command = (banner and banner[1]) or ""
        else:
            _take_line(runs, number, text, ending)
        while len(runs) > 1:
            yield _read_counts(runs.pop(0), decimal_mark)
    yield _read_counts(runs[0], decimal_mark)


def _take_line(runs: list[_Run], number: int, text: str, ending: LineEnd) -> None:
    run = runs[-1]
    if ending is LineEnd.AFTER_HOLE:
        if run.counts or run.in_text_table:
            note_unread(run.reading, number, "has lost its beginning to NUL bytes", text)
    elif row := _CSV_ROW.match(text):
        count = _count_in(row, number, row["unit"])
        if not count.is_interval and (count.device, count.event) in run.seen:
            run = _Run()
            runs.append(run)
        run.counts.append(count)
        run.seen.add((count.device, count.event))
        run.decimal_mark = row["mark"] or None
    elif run.in_text_table and (row := _TEXT_ROW.match(text)):
        if ending is LineEnd.WHOLE or text[row.end("event") :].strip() or _is_footer(row):
            run.counts.append(_count_in(row, number, "msec" if row["msec"] else row["unit"]))
        else:
            note_unread(run.reading, number, "may be cut short", text)
    elif _CSV_ROW_START.match(text) and (run.counts or ending is not LineEnd.WHOLE):
        note_unread(run.reading, number, "is not a whole row of counts", text)
    else:
        _take_message(run.reading, text, _ANY_PROGRAM_DIED.fullmatch(text.strip()))


def read_messages(lines: Iterable[str], program: str) -> list[Diagnosis]:
    """perf's messages among the output of a workload that was started as `program`."""
    reading = Reading("perf")
    died = re.compile(rf"{re.escape(program)}: {_SIGNALS}$")
    for _, text, _ in numbered(lines):
        _take_message(reading, text, died.search(text.rstrip()))
    return reading.diagnoses


def _take_message(reading: Reading, text: str, death: re.Match[str] | None) -> None:
    if death:
        add_diagnosis(reading, Diagnosis(Problem.WORKLOAD_FAILED, death[0]))
    elif text.lstrip().startswith("\\___"):
        _narrow_syntax_error(reading.diagnoses, text.index("\\"))
    else:
        add_diagnosis(reading, _PHRASES.diagnose(text.strip()))


def _is_footer(row: re.Match[str]) -> bool:
    return row["unit"] == "seconds" and row["event"] in ("time elapsed", "user", "sys")


def _count_in(row: re.Match[str], number: int, unit: str | None) -> _Count:
    device = row["cpu"] or DEVICE
    return _Count(number, device, row["event"], row["count"], unit or "", bool(row["time"]))


def _narrow_syntax_error(diagnoses: list[Diagnosis], column: int) -> None:
    """perf quotes the list of events, perhaps shortened with dots, and points at the bad one."""
    if diagnoses and diagnoses[-1].message.startswith("event syntax error"):
        events = re.finditer(r"(?:[^,'/]|/[^/']*/)+", diagnoses[-1].message)
        marked = next((it[0] for it in events if it.start() <= column <= it.end()), "")
        if "," in diagnoses[-1].metric or ".." in diagnoses[-1].metric:
            diagnoses[-1] = diagnoses[-1]._replace(metric="" if ".." in marked else marked)


def _read_counts(run: _Run, decimal_mark: str | None) -> Reading:
    def find_mark() -> str | None:
        return run.decimal_mark or mark_shown_by(count.text for count in run.counts)

    reading, numbers = run.reading, Numbers(decimal_mark, find_mark)
    intervals: Counter[tuple[str, str]] = Counter()
    for number, device, event, text, printed_unit, is_interval in run.counts:
        intervals[device, event] += 1
        launch = intervals[device, event] if is_interval else None
        unit = perf_unit(printed_unit)
        if text == "<not supported>":
            add_diagnosis(reading, Diagnosis(Problem.UNKNOWN_METRIC, f"{text} {event}", event))
        elif text == "<not counted>":
            reading.gaps.append(Gap(device, "", launch, event, "not counted"))
        elif (count := numbers.read(text, unit)) is None:
            note_unread(reading, number, f"has no readable count of {event}", text)
        else:
            value = Value(device, "", launch, event, count, unit.base, None, None, None)
            reading.values.append(value)
    return reading


def read_list(lines: Iterable[str]) -> list[Listed]:
    """The events in `perf list`, with their type ('Software event') as description."""
    events: dict[str, Listed] = {}
    for _, text, _ in numbered(lines):
        if text.startswith(("Metric Groups:", "Metrics:")):
            break  # What follows is for `perf stat -M`, not -e.
        row = _LISTED.match(text)
        if row and row[2] not in _NOT_COUNTABLE:
            for name in row[1].split(" OR "):
                if re.fullmatch(r"[\w.:/-]+", name):
                    events.setdefault(name, Listed(name, "event", description=row[2] or ""))
    return list(events.values())

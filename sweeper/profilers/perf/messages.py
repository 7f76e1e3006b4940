"""What perf's warnings and errors mean."""

from __future__ import annotations

import re
from typing import Iterable

from sweeper.profilers.output.diagnoses import Phrases, add_diagnosis
from sweeper.profilers.output.lines import numbered
from sweeper.profilers.readings import Diagnosis, Problem, Reading

# Ubuntu's /usr/bin/perf is a script that looks for the running kernel's own perf.
WRAPPER_COMPLAINT = "WARNING: perf not found for kernel"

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
        Problem.BROKEN_INSTALL: [f"^{WRAPPER_COMPLAINT}"],
        Problem.PROFILER_FAULT: [r"^The sys_perf_event_open\(\) syscall returned with"],
    }
)
# When a signal ends the workload, perf exits 0 and says only "program: " and one of these.
_SIGNALS = (
    r"(?:Hangup|Interrupt|Quit|Illegal instruction|Trace/breakpoint trap|Aborted|Bus error|Killed"
    r"|Floating point exception|Segmentation fault|Broken pipe|Alarm clock|Terminated|Stack fault"
    r"|(?:CPU time|File size) limit exceeded|(?:Virtual|Profiling) timer expired|I/O possible"
    r"|Power failure|Bad system call|(?:User defined|Unknown|Real-time) signal \d+)"
)
_ANY_PROGRAM_DIED = re.compile(rf"^\S+: {_SIGNALS}$")


def read_messages(lines: Iterable[str], program: str) -> list[Diagnosis]:
    """perf's messages among the output of a workload that was started as `program`."""
    reading = Reading("perf")
    died = re.compile(rf"{re.escape(program)}: {_SIGNALS}$")
    for _, text, _ in numbered(lines):
        take_message(reading, text, died)
    return reading.diagnoses


def take_message(reading: Reading, text: str, died: re.Pattern[str] = _ANY_PROGRAM_DIED) -> bool:
    """Note what the line means, and say whether it was a message."""
    if text.lstrip().startswith("\\___"):
        _narrow_syntax_error(reading.diagnoses, text.index("\\"))
        return True
    if death := died.search(text.strip()):
        diagnosis: Diagnosis | None = Diagnosis(Problem.WORKLOAD_FAILED, death[0])
    else:
        diagnosis = _PHRASES.diagnose(text.strip())
    add_diagnosis(reading, diagnosis)
    return diagnosis is not None


def _narrow_syntax_error(diagnoses: list[Diagnosis], column: int) -> None:
    """Narrow the last diagnosis to the event that the arrow in this column points at.

    perf quotes the list of events, perhaps shortened with dots, and points at the bad one.
    """
    if diagnoses and diagnoses[-1].message.startswith("event syntax error"):
        events = re.finditer(r"(?:[^,'/]|/[^/']*/)+", diagnoses[-1].message)
        marked = next((it[0] for it in events if it.start() <= column <= it.end()), "")
        if "," in diagnoses[-1].metric or ".." in diagnoses[-1].metric:
            diagnoses[-1] = diagnoses[-1]._replace(metric="" if ".." in marked else marked)

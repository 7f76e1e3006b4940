"""Match a profiler's messages on short phrases, because their wording shifts between versions."""

from __future__ import annotations

import re
from typing import Iterable, Iterator

from sweeper.profilers.readings import Diagnosis, Problem, Reading

_MAX_MESSAGE_CHARS = 2000


class Phrases:
    """Patterns by problem. The first that matches wins, and its group is the metric."""

    def __init__(self, patterns: dict[Problem, list[str]]) -> None:
        self._patterns = [
            (problem, re.compile(pattern, re.IGNORECASE))
            for problem, alternatives in patterns.items()
            for pattern in alternatives
        ]

    def diagnose(self, message: str, *, is_error: bool = False) -> Diagnosis | None:
        """Find the problem that a message tells of.

        An unknown error is the profiler's fault; an unknown warning is harmless.
        """
        message = message[:_MAX_MESSAGE_CHARS]
        for problem, pattern in self._patterns:
            match = pattern.search(message)
            if match:
                return Diagnosis(problem, message, match[1] if pattern.groups else "")
        return Diagnosis(Problem.PROFILER_FAULT, message) if is_error else None


def add_diagnosis(reading: Reading, diagnosis: Diagnosis | None) -> None:
    """Add a diagnosis, unless it is a recent one that the profiler repeats for each kernel."""
    if diagnosis and diagnosis not in reading.diagnoses[-100:]:
        reading.diagnoses.append(diagnosis)


def missing_libraries(program: str, lines: Iterable[str]) -> Iterator[Diagnosis]:
    """What the system's loader says when this profiler cannot start at all."""
    complaint = re.compile(rf"(?:\S*/)?{program}(?:[_.-]\S*)?: error while loading shared libr")
    for line in lines:
        if complaint.match(line):
            yield Diagnosis(Problem.BROKEN_INSTALL, line.strip()[:_MAX_MESSAGE_CHARS])


def results_are_in(report: str) -> str:
    """Word the remark for a run that wrote a report, and printed no result."""
    return f"The run finished, and wrote its results to {report}. Import that file."

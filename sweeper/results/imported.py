"""Attempts that `sweeper import` made: each is one run in a log that may hold many."""

from __future__ import annotations

from collections import Counter, defaultdict
from pathlib import Path
from typing import Iterable, NamedTuple

from sweeper.model.attempt import Attempt
from sweeper.model.verdict import Finding, Verdict
from sweeper.profilers.log_files import read_log
from sweeper.profilers.readings import Problem, Reading
from sweeper.text.words import counted

WARNINGS = "warnings.txt"  # Every diagnosis in the logs, and every row that was left out.


class ImportedLogs:
    """Keeps the latest log parsed, because the attempts of one log follow each other."""

    def __init__(self) -> None:
        self._latest: tuple[Path, str | None] | None = None
        self._runs: list[Reading] = []

    def runs(self, log: Path, decimal_mark: str | None) -> list[Reading]:
        if self._latest != (log, decimal_mark):
            self._latest, self._runs = None, []
            self._runs = read_log(log, decimal_mark)
            self._latest = (log, decimal_mark)
        return self._runs


class Mentions(NamedTuple):
    """What one run says about the metrics that it names. No log says what was asked for."""

    delivered: tuple[str, ...]
    gaps: dict[str, Counter[str]]  # By metric, how often the log has what in place of a value.
    unknown: dict[str, str]  # The profiler's message, by metric.

    @classmethod
    def of(cls, reading: Reading) -> Mentions:
        gaps: dict[str, Counter[str]] = defaultdict(Counter)
        for gap in reading.gaps:
            gaps[gap.metric][gap.why] += 1
        unknown = {}
        for problem, message, metric in reading.diagnoses:
            if metric and problem is Problem.UNKNOWN_METRIC:
                unknown[metric] = message
            elif metric and metric not in gaps:
                gaps[metric][message] += 1
        return cls(tuple(dict.fromkeys(value.metric for value in reading.values)), gaps, unknown)

    @property
    def metrics(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.delivered, *self.gaps, *self.unknown)))


def imported_findings(runs: Iterable[tuple[Attempt, Mentions]]) -> dict[str, Finding]:
    """A failed run convicts no metric: nothing shows that its set-up was sound."""
    tries: dict[str, list[tuple[Attempt, Mentions]]] = defaultdict(list)
    delivered: set[str] = set()
    for attempt, mentions in runs:
        delivered.update(mentions.delivered)
        for metric in mentions.metrics:
            tries[metric].append((attempt, mentions))
    return {metric: _finding(metric, metric in delivered, tries[metric]) for metric in tries}


def _finding(metric: str, delivered: bool, tries: list[tuple[Attempt, Mentions]]) -> Finding:
    gaps: Counter[str] = Counter()
    for _, mentions in tries:
        gaps.update(mentions.gaps.get(metric, {}))
    denials = [mentions.unknown[metric] for _, mentions in tries if metric in mentions.unknown]
    missing = f"no value in {counted(sum(gaps.values()), 'place')}: {', '.join(gaps)}"
    if delivered:
        verdict, reason = Verdict.OK, missing if gaps else ""
    elif denials:
        verdict, reason = Verdict.UNAVAILABLE, denials[0]
    else:
        failures = [f"the run failed: {each.reason}" for each, _ in tries if each.failed]
        verdict, reason = Verdict.NO_VALUE, "; ".join([missing, *failures[:1]])
    numbers = tuple(attempt.number for attempt, _ in tries)
    return Finding(metric, verdict, len(numbers), 0, reason, numbers)

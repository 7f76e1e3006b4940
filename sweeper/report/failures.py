"""For each failure: why, what the logs say, how it was singled out, and how to repeat it."""

from __future__ import annotations

import re
import shlex
from collections import defaultdict, deque
from functools import partial
from pathlib import Path
from typing import Callable, Iterator, NamedTuple, Sequence

from sweeper.analysis.commands import on_board, profiler_command, sweeper_command
from sweeper.model.attempt import Attempt, Outcome, Purpose
from sweeper.model.verdict import Finding, Verdict, worst_first
from sweeper.planning.combinations import Combination, combinations
from sweeper.profilers.base import Mode
from sweeper.results.imported import ImportedSweep, run_of
from sweeper.results.sweep import Sweep
from sweeper.text.words import clipped, counted

MAX_FAILURES = 100
_TITLES = {
    Purpose.PLAIN: "The workload with no profiler",
    Purpose.TIMING: "The timing control",
    Purpose.CONTROL: "The control",
    Purpose.PASSES: "The control of several passes",
    Purpose.TRACE: "The trace",
}
_TAIL_BYTES, _TAIL_LINES, _LINE_CHARS = 64 * 1024, 12, 240
_MAX_STEPS = 30
_UNPRINTABLE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class TrailStep(NamedTuple):
    attempt: Attempt
    cleared: int  # How many of its metrics then passed in its other parts.


class FailureEntry(NamedTuple):
    title: str
    verdict: str
    reason: str
    trail: list[TrailStep]
    excerpts: dict[str, str]  # The ends of files, by their paths within the sweep.
    command: str  # The profiler alone.
    bundle_command: str
    can_freeze: bool


class Failures(NamedTuple):
    shown: list[FailureEntry]
    left_out: int


def failures(sweep: Sweep) -> Failures:
    entries = _ImportedEntries(sweep) if isinstance(sweep, ImportedSweep) else _Entries(sweep)
    makers = list(entries.makers())
    shown = [make() for make in makers[:MAX_FAILURES]]
    return Failures(shown, len(makers) - len(shown))


class _Entries:
    """Makes an entry for each failure of a sweep."""

    def __init__(self, sweep: Sweep) -> None:
        self._sweep = sweep
        self._attempts = sweep.history.by_number
        self._passed_parts: dict[int | None, set[str]] = defaultdict(set)
        for attempt in self._attempts.values():
            if attempt.outcome is Outcome.OK:
                self._passed_parts[attempt.step.parent].update(attempt.metrics)

    def makers(self) -> Iterator[Callable[[], FailureEntry]]:
        """Give a function for each entry, the gravest first. It reads logs only if called."""
        history = self._sweep.history
        for attempt in history.attempts:
            if attempt.failed and self._title(attempt):
                yield partial(self._of_attempt, attempt)
        found = worst_first(self._sweep.findings.values())
        for finding in found:
            if finding.verdict.is_failure:
                yield partial(self._of_metric, finding)
        for combination in combinations(history.plan, history.attempts):
            yield partial(self._of_combination, combination)
        for finding in found:
            if finding.verdict is Verdict.NO_VALUE:
                yield partial(self._of_metric, finding)

    def _title(self, attempt: Attempt) -> str:
        """Give a failed attempt's heading, or nothing if it is shown under its metrics."""
        return _TITLES.get(attempt.purpose, "")

    def _of_attempt(self, attempt: Attempt) -> FailureEntry:
        outcome = attempt.outcome or Outcome.ERROR
        return FailureEntry(
            f"{self._title(attempt)} (attempt {attempt.number})",
            outcome.value,
            attempt.reason,
            [],
            self._excerpts(attempt),
            self._command(attempt, attempt.metrics),
            "",
            outcome is Outcome.FREEZE,
        )

    def _of_metric(self, finding: Finding) -> FailureEntry:
        tries = [self._attempts[number] for number in finding.attempts]
        if not tries:  # A metric that gave no value in a batch was never tried alone.
            ended = (each for each in self._attempts.values() if each.outcome)
            tries = [each for each in ended if finding.metric in each.metrics]
        worst = next((each for each in tries if each.outcome is finding.worst), tries[-1])
        return FailureEntry(
            finding.metric,
            finding.verdict.value,
            finding.reason,
            self._trail(tries),
            self._excerpts(worst),
            self._command(worst, [finding.metric]),
            self._bundle_command(finding.metric) if finding.worst else "",
            finding.worst is Outcome.FREEZE,
        )

    def _of_combination(self, combination: Combination) -> FailureEntry:
        tries = [self._attempts[number] for number in combination.attempts]
        last_failure = [each for each in tries if each.failed][-1]
        metrics = combination.metrics or tries[0].metrics
        reason = "These metrics pass apart and fail together"
        if not combination.reproduced:
            reason = "This batch failed once, though its parts pass; that was not reproduced"
        elif not combination.minimal:
            reason += "; fewer may be enough"
        return FailureEntry(
            " + ".join(metrics) if len(metrics) <= 4 else counted(len(metrics), "metric"),
            combination.outcome.value,
            reason,
            self._trail(tries),
            self._excerpts(last_failure),
            self._command(last_failure, metrics),
            "",
            combination.outcome is Outcome.FREEZE,
        )

    def _trail(self, tries: Sequence[Attempt]) -> list[TrailStep]:
        """List the failed batches that led to the tries, and then the tries."""
        on_trail: dict[int, Attempt] = {}
        waiting = list(tries)
        while waiting:
            attempt = waiting.pop()
            on_trail[attempt.number] = attempt
            parent = self._attempts.get(attempt.step.parent or 0)
            if parent and parent.number not in on_trail:
                waiting.append(parent)
        return [
            TrailStep(each, len(self._passed_parts[number].intersection(each.metrics)))
            for number, each in sorted(on_trail.items())[:_MAX_STEPS]
        ]

    def _excerpts(self, attempt: Attempt) -> dict[str, str]:
        sweep, folder = self._sweep, self._sweep.folder(attempt)
        evidence = (folder.stderr, folder.reset_reason, folder.kernel_log, folder.pstore)
        tails = {path: _tail(path) for path in (*sweep.logs(attempt)[:2], *evidence)}
        if not any(tails.values()):
            tails = {folder.stdout: _tail(folder.stdout)}
        return {
            str(path.relative_to(sweep.directory.path)): text
            for path, text in tails.items()
            if text
        }

    def _command(self, attempt: Attempt, metrics: Sequence[str]) -> str:
        if attempt.purpose is Purpose.PLAIN:
            return on_board(self._sweep, shlex.join(self._sweep.setup.workload.argv))
        modes = {Purpose.TIMING: Mode.TIMING, Purpose.TRACE: Mode.TRACE}
        command = profiler_command(self._sweep, modes.get(attempt.purpose, Mode.METRICS), metrics)
        return on_board(self._sweep, command)

    def _bundle_command(self, metric: str) -> str:
        return sweeper_command(self._sweep, "repro", "--metric", metric, "-o", "bundle")


class _ImportedEntries(_Entries):
    """An imported run has no command line, and no batch that led to it."""

    def _title(self, attempt: Attempt) -> str:
        return run_of(attempt).source

    def _trail(self, tries: Sequence[Attempt]) -> list[TrailStep]:
        return []

    def _excerpts(self, attempt: Attempt) -> dict[str, str]:
        """Give the run's messages. The end of its file may belong to another run."""
        messages = [each.message for each in self._sweep.reading(attempt).diagnoses]
        return {run_of(attempt).log: _excerpt(messages)} if messages else {}

    def _command(self, attempt: Attempt, metrics: Sequence[str]) -> str:
        return ""

    def _bundle_command(self, metric: str) -> str:
        return ""


def _tail(path: Path) -> str:
    try:
        with path.open("rb") as file:
            file.seek(max(path.stat().st_size - _TAIL_BYTES, 0))
            return _excerpt(file.read().decode("utf-8", "replace").splitlines())
    except OSError:
        return ""


def _excerpt(lines: Sequence[str]) -> str:
    last = deque(filter(str.strip, lines), _TAIL_LINES)
    return "\n".join(clipped(_UNPRINTABLE.sub("", line), _LINE_CHARS) for line in last)

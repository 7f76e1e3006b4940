"""All that a sweep knows about one failure."""

from __future__ import annotations

from collections import Counter
from difflib import SequenceMatcher
from typing import Sequence

from sweeper.analysis.trace import read_trace
from sweeper.bundle.way_out import ways_out
from sweeper.data.hazards import family, is_instrumented
from sweeper.journal.records import Reset
from sweeper.model.attempt import Attempt, Outcome, Purpose
from sweeper.model.setup import Scope
from sweeper.model.verdict import Verdict
from sweeper.planning.failures import failure_of, is_like
from sweeper.planning.narrowing import Narrowing
from sweeper.planning.workarounds import filters_of, why_no_replay
from sweeper.profilers.base import Mode, Request
from sweeper.results.sweep import Sweep


class Case:
    def __init__(self, sweep: Sweep, metrics: Sequence[str]) -> None:
        history = sweep.history
        sweep.require_board()
        self.sweep = sweep
        self.failure = failure_of(history, sweep.findings, metrics)  # With its own command.
        self.filters = filters_of(history)
        narrowing = self.new_narrowing()
        for attempt in history.attempts:
            narrowing.observe(attempt)
        self.narrowed = narrowing.result()
        self.ways_out = ways_out(self.narrowed, self.filters)

    def new_narrowing(self) -> Narrowing:
        return Narrowing(self.failure, self.filters, not why_no_replay(self.sweep.history))

    def command(self, metrics: Sequence[str], scope: Scope, argv: Sequence[str]) -> list[str]:
        """A command to run by hand, with whichever release of the profiler the reader has."""
        profiler = self.sweep.profiler.for_sharing()
        mode = Mode.METRICS if metrics else Mode.TIMING
        return profiler.command(Request(mode, tuple(metrics), tuple(argv), scope, directory=""))

    def streams_of(self, kernel: str) -> int | None:
        """How many streams launched a kernel. None unless the trace has all of its launches."""
        names = self.filters.printed_names(kernel)
        spans = (span for each in read_trace(self.sweep).recordings for span in each.gpu)
        launches = Counter(span.stream for span in spans if span.name in names)
        is_whole = sum(launches.values()) >= self.filters.launches_of(kernel)[-1]
        return len(launches) if is_whole or len(launches) > 1 else None

    @property
    def control(self) -> Attempt | None:
        """The passing run that says most: a control, with a metric, the first after the failure."""
        failed = self.failure.example.number
        passed = (
            each
            for each in self.sweep.history.attempts
            if each.outcome is Outcome.OK
            and (each.purpose.is_control or (each.purpose is Purpose.COLLECT and each.delivered))
            and set(each.metrics).isdisjoint(self.failure.metrics)
        )
        return min(
            passed,
            key=lambda each: (
                not each.metrics,
                not each.purpose.is_control,
                each.number < failed,
                abs(each.number - failed),
            ),
            default=None,
        )

    @property
    def reset(self) -> Reset | None:
        number = self.narrowed.failure.example.number
        return next((each for each in self.sweep.history.resets if each.attempt == number), None)

    @property
    def passed_metrics(self) -> list[str]:
        """The metrics that passed, those most like the failing ones first."""
        passed = (
            metric
            for metric, finding in self.sweep.findings.items()
            if finding.verdict is Verdict.OK and metric not in self.failure.metrics
        )
        return sorted(passed, key=self._likeness, reverse=True)

    @property
    def failed_metrics(self) -> list[str]:
        """The others with the same verdict."""
        return [
            metric
            for metric, finding in self.sweep.findings.items()
            if is_like(finding.worst, self.failure.outcome)
            and finding.verdict is not Verdict.OK
            and metric not in self.failure.metrics
        ]

    def _likeness(self, metric: str) -> tuple[bool, bool, float]:
        return max(
            (
                family(metric) == family(failing),
                is_instrumented(metric) == is_instrumented(failing),
                SequenceMatcher(None, metric, failing).ratio(),
            )
            for failing in self.failure.metrics
        )

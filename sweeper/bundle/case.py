"""All that a sweep knows about one failure."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from difflib import SequenceMatcher
from typing import Sequence

from sweeper.analysis.trace import read_trace
from sweeper.bundle.way_out import ways_out
from sweeper.data.hazards import family, is_instrumented
from sweeper.journal.records import Reset
from sweeper.model.attempt import Attempt, Outcome, Purpose
from sweeper.model.setup import Scope
from sweeper.model.verdict import Verdict
from sweeper.model.workaround import Workaround
from sweeper.planning.failures import Failure, failures_of, is_like
from sweeper.planning.narrowing import Narrowed, Narrowing
from sweeper.planning.workarounds import filters_of, why_no_replay
from sweeper.profilers.base import Mode, Request
from sweeper.results.sweep import Sweep


def cases_of(sweep: Sweep, patterns: Sequence[str] = ()) -> list[Case]:
    """A case for each failure that these names and globs stand for, or for every failure."""
    sweep.require_board()
    return [Case(sweep, each) for each in failures_of(sweep.history, sweep.findings, patterns)]


class Case:
    def __init__(self, sweep: Sweep, failure: Failure) -> None:
        self.sweep = sweep
        self._as_swept = failure
        self.filters = filters_of(sweep.history)
        narrowing = self.new_narrowing()
        for attempt in sweep.history.attempts:
            narrowing.observe(attempt)
        self.narrowed = self._narrowed(narrowing)
        self.ways_out = ways_out(self.narrowed, self.filters)
        # Those of the narrowest scope go last, so that the example is a run of the command shown.
        narrowest = {each.number for each in self.narrowed.failure.tries}
        tries = sorted((*failure.tries, *narrowing.tries), key=lambda it: it.number in narrowest)
        self.failure = replace(failure, tries=tuple(tries))
        if any(hit.outcome is Outcome.FREEZE for hit in self.failure.hits):
            self.failure = replace(self.failure, outcome=Outcome.FREEZE)

    @property
    def name(self) -> str:
        return " + ".join(self.failure.metrics)

    @property
    def workaround(self) -> Workaround | None:
        """The one that salvage or narrowing has found, if any."""
        if len(self.failure.metrics) > 1:
            return self.narrowed.workaround
        return self.sweep.findings[self.failure.metrics[0]].workaround

    def new_narrowing(self) -> Narrowing:
        return Narrowing(self._as_swept, self.filters, not why_no_replay(self.sweep.history))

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
        """A run that passed. The best is a control with a metric, soon after the failure."""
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
        number = self.failure.example.number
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
        """The other metrics that failed in the same way."""
        return [
            metric
            for metric, finding in self.sweep.findings.items()
            if is_like(finding.worst, self.failure.outcome)
            and finding.verdict is not Verdict.OK
            and metric not in self.failure.metrics
        ]

    def _narrowed(self, narrowing: Narrowing) -> Narrowed:
        """What minimising found. Salvage's runs alone are no search that "stopped early"."""
        found = narrowing.result()
        was_minimised = any(each.purpose is Purpose.NARROW for each in found.attempts)
        return found if was_minimised or not found.next_step else self.new_narrowing().result()

    def _likeness(self, metric: str) -> tuple[bool, bool, float]:
        return max(
            (
                family(metric) == family(failing),
                is_instrumented(metric) == is_instrumented(failing),
                SequenceMatcher(None, metric, failing).ratio(),
            )
            for failing in self.failure.metrics
        )

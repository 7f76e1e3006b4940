"""A sweep's traces, and whether API calls and GPU work share a clock in them."""

from __future__ import annotations

import math
import shlex
from functools import cached_property
from typing import Iterable, Iterator, NamedTuple, Sequence

from sweeper.analysis.commands import profiler_command, with_workload
from sweeper.large_tables.order import in_order
from sweeper.large_tables.spool import Spool
from sweeper.model.attempt import Attempt, Outcome, Purpose
from sweeper.model.setup import NO_PROFILER, Tool
from sweeper.profilers.base import Mode, Profiler, Request
from sweeper.profilers.readings import Side, Span
from sweeper.profilers.registry import PROFILERS, TRACERS
from sweeper.results.logs import reached_trace_limit
from sweeper.results.sweep import Sweep

_MOST_REMARKS = 8


class Recording:
    """A trace on one clock: of one process with nvprof, and of them all with nsys."""

    def __init__(self, attempt: int, spans: Iterable[Span]) -> None:
        self.attempt = attempt
        self.api: Spool[Span] = Spool()
        self.gpu: Spool[Span] = Spool()
        self.ranges: Spool[Span] = Spool()
        sides = {Side.API: self.api, Side.GPU: self.gpu, Side.NVTX: self.ranges}
        for span in spans:
            sides[span.side].append(span)
        for side in sides.values():
            side.flush()

    @property
    def has_both(self) -> bool:
        return bool(self.api and self.gpu)

    @cached_property
    def api_busy(self) -> Spool[Interval]:
        return busy(self.api)

    @cached_property
    def gpu_busy(self) -> Spool[Interval]:
        return busy(self.gpu)

    @property
    def extent(self) -> Interval:
        """From the first start to the last end. It needs both sides."""
        sides = (self.api_busy, self.gpu_busy)
        start_s = min(side[0].start_s for side in sides)
        return Interval(start_s, max(next(reversed(side)).end_s for side in sides))


class Note(NamedTuple):
    text: str
    command: str = ""

    def __str__(self) -> str:
        return f"{self.text} {self.command}".rstrip()


class Trace(NamedTuple):
    recordings: list[Recording]
    notes: list[Note]  # What a reader has to know before trusting it.
    is_apart: bool = False  # The two sides were printed by different commands.

    @property
    def has_both(self) -> bool:
        return any(recording.has_both for recording in self.recordings)


class Interval(NamedTuple):
    start_s: float
    end_s: float


def read_trace(sweep: Sweep) -> Trace:
    """The latest trace that has both sides, or else the latest of each side."""
    sweep = _tracing_part(sweep)
    latest: dict[Side, tuple[Attempt, list[Recording]]] = {}
    for attempt in reversed(sweep.history.attempts):
        recordings = list(_recordings(sweep, attempt)) if _is_trace(sweep, attempt) else []
        if any(recording.has_both for recording in recordings):
            return Trace(recordings, list(_notes_on(sweep, attempt, recordings)))
        if any(recording.gpu or recording.api for recording in recordings):
            side = Side.GPU if any(recording.gpu for recording in recordings) else Side.API
            latest.setdefault(side, (attempt, recordings))
    recordings = [each for side in sorted(latest) for each in latest[side][1]]
    if not latest:
        return Trace([], [_why_none(sweep)])
    if len(latest) == 2:
        fault = (
            "The API trace and the GPU trace were printed apart, so each counts from its own zero "
            "and they cannot be aligned exactly."
        )
    else:
        fault = f"The trace holds only {'GPU work' if Side.GPU in latest else 'API calls'}."
    note = Note(
        f"{fault} Take both sides in one command, and import its log:", _trace_command(sweep)
    )
    remarks = [each for attempt, _ in latest.values() for each in _remarks(sweep, attempt)]
    return Trace(recordings, [note, *remarks], is_apart=len(latest) == 2)


def united(intervals: Iterable[tuple[float, float]]) -> Iterator[Interval]:
    """Join sorted intervals where they overlap."""
    remaining = iter(intervals)
    if first := next(remaining, None):
        start_s, end_s = first
        for next_start_s, next_end_s in remaining:
            if next_start_s > end_s:
                yield Interval(start_s, end_s)
                start_s, end_s = next_start_s, next_end_s
            elif next_end_s > end_s:
                end_s = next_end_s
        yield Interval(start_s, end_s)


def length_s(intervals: Iterable[Interval]) -> float:
    return sum(end_s - start_s for start_s, end_s in intervals)


def busy(spans: Iterable[Span]) -> Spool[Interval]:
    """When at least one of the spans was running: streams and threads overlap, and count once."""
    intervals = ((span.start_s, span.start_s + span.duration_s) for span in spans)
    joined = Spool(united(in_order(intervals)))
    joined.flush()
    return joined


def _tracing_part(sweep: Sweep) -> Sweep:
    parts = sweep.by_profiler()
    return next((part for part in parts if len(parts) > 1 and part.profiler.can_trace), parts[0])


def _tracer(sweep: Sweep) -> Profiler:
    """The tool that took the trace, or that would."""
    if tool := sweep.setup.tracer:
        return PROFILERS[tool.name](tool)
    kind = TRACERS.get(sweep.setup.tool.name)
    return kind(Tool(kind.name)) if kind else sweep.profiler


def _is_trace(sweep: Sweep, attempt: Attempt) -> bool:
    if attempt.purpose is Purpose.TIMING and not attempt.imported:
        return not sweep.profiler.catalog_queries  # Its one run serves as both.
    return attempt.purpose is Purpose.TRACE


def _recordings(sweep: Sweep, attempt: Attempt) -> Iterator[Recording]:
    has_processes = len(sweep.logs(attempt)) > 1  # nvprof writes a log for each that it follows.
    for reading in sweep.readings(attempt) if has_processes else [sweep.reading(attempt)]:
        if reading.spans:
            yield Recording(attempt.number, reading.spans)


def _why_none(sweep: Sweep) -> Note:
    if not sweep.setup.tool.name:
        return Note("The sweep stopped before it reached its board.")
    if sweep.setup.tool.name == NO_PROFILER:
        return Note("The sweep ran with --profiler none.")
    tracer = _tracer(sweep)
    if not tracer.can_trace:
        return Note(f"{tracer.name} takes no trace of API calls.")
    tries = [each for each in sweep.history.attempts if _is_trace(sweep, each)]
    if tries:
        said = "".join(each.message for each in sweep.reading(tries[-1]).diagnoses[:1])
        reason = (tries[-1].reason or said).rstrip(".") or "it printed no rows"
        cause = f"Attempt {tries[-1].number} gave no trace: {reason}."
    elif sweep.source_files:
        cause = "The imported logs hold no trace."
    elif why := sweep.history.plan.why_no_trace:
        cause = f"The trace was left out: {why}."
    elif sweep.history.config.trace is None:
        cause = "The sweep ran with --trace off."
    elif tracer.name != sweep.profiler.name and not sweep.setup.tracer:
        cause = f"{sweep.profiler.name} takes no trace, and the sweep had no {tracer.name}."
    else:
        cause = "The sweep has taken no trace."
    written = " and ".join(tracer.raw_files) or "its log"
    return Note(f"{cause} To take one, run this and import {written}:", _trace_command(sweep))


def _notes_on(sweep: Sweep, attempt: Attempt, recordings: Sequence[Recording]) -> Iterator[Note]:
    tracer = _tracer(sweep)
    limit = reached_trace_limit(tracer, attempt, sweep.setup.workload.argv)
    if limit and float(limit) < (sweep.setup.scope.duration or math.inf):
        yield Note(
            f"Tracing stopped {limit} s after {tracer.trace_begins}, so later work may be "
            "missing. A longer --trace shows more."
        )
    elif attempt.outcome is not Outcome.OK:
        reason = attempt.reason.rstrip(".") or "its attempt did not finish"
        yield Note(f"The trace may be incomplete: {reason}.")
    elif attempt.exit_code and not limit:
        yield Note(f"The trace may be incomplete: {tracer.name} exited with {attempt.exit_code}.")
    if len(recordings) > 1:
        yield Note(f"Each of the {len(recordings)} processes counts time from its own zero.")
    yield from _remarks(sweep, attempt)


def _remarks(sweep: Sweep, attempt: Attempt) -> Iterator[Note]:
    """Give the remarks on an export. Those on a log's lines are for `import` to print."""
    reading = sweep.reading(attempt)
    return map(Note, reading.remarks[:_MOST_REMARKS] if _tracer(sweep).raw_files else ())


def _trace_command(sweep: Sweep) -> str:
    tracer = _tracer(sweep)
    if tracer is sweep.profiler:
        return with_workload(sweep, lambda argv: profiler_command(sweep, Mode.TRACE, (), ".", argv))
    scope = sweep.setup.scope.for_tracer()

    def line(argv: tuple[str, ...]) -> str:
        return shlex.join(tracer.for_sharing().command(Request(Mode.TRACE, (), argv, scope, "")))

    return with_workload(sweep, line)

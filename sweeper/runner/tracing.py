"""Whether a sweep takes its trace now, and for how long. No trace ever stops a sweep."""

from __future__ import annotations

import math
import signal
from typing import Sequence

from sweeper.journal.history import History
from sweeper.model.attempt import Attempt, Purpose, Step
from sweeper.planning import trace
from sweeper.planning.causes import NVTX_ADVICE
from sweeper.planning.limits import trace_length_s
from sweeper.profilers.base import Profiler
from sweeper.profilers.readings import Problem
from sweeper.results.logs import log_stamp, reached_trace_limit, trace_limit
from sweeper.runner.context import Context
from sweeper.runner.preparation import Commands


class Tracing:
    def __init__(self, context: Context, commands: Commands) -> None:
        self._context = context
        self._purpose = commands.trace_purpose
        self._tracer = commands.profiler_for(Step(self._purpose))
        self._workload = commands.workload.command
        history = context.history
        self._is_settled = bool(history.job) or not history.wants_trace
        self._earlier_tries = len(trace.tries(history, self._purpose))
        for attempt in history.attempts:  # A freeze may have left an export, which is private.
            if attempt.purpose is self._purpose:
                self._tracer.make_log(context.folder(attempt.number).path)

    def is_due(self) -> bool:
        """Whether to take the trace now. If nothing has come of it, this says so once."""
        if self._is_settled:
            return False
        if trace.is_due(self._context.history):
            return True
        self._is_settled = True
        tries = trace.tries(self._context.history, self._purpose)
        if len(tries) > self._earlier_tries and (warning := self._warning_about(tries[-1])):
            self._context.warn(warning)
        return False

    def _warning_about(self, attempt: Attempt) -> str:
        if attempt.failed:
            return f"The trace failed: {attempt.reason.rstrip('.')}. The sweep goes on."
        if attempt.problem != Problem.NO_KERNELS.value:
            is_silent = attempt.log_stamp == log_stamp([])
            return f"The trace is empty: {self._tracer.name} wrote nothing." if is_silent else ""
        empty = f"The trace is empty: {self._tracer.name} saw no GPU work"
        if (name := self._context.config.nvtx) and self._purpose is Purpose.TIMING:
            return f"{empty} in an NVTX range '{name}'. {NVTX_ADVICE}"
        if limit := reached_trace_limit(self._tracer, attempt, self._workload):
            is_whole = float(limit) >= (self._context.config.duration or math.inf)
            flag = "--duration" if is_whole else "--trace"
            return f"{empty} in {limit} s. If the workload starts slowly, give a longer {flag}."
        return f"{empty}."


def length_s(history: History) -> int:
    """When the next trace is to be ended; 0 for never."""
    config, setup = history.config, history.setup
    if config.top and not config.nvtx and setup and setup.tracer:
        return 0  # The kernels are chosen from it.
    timing = history.first_passed(Purpose.TIMING)
    workload_s, calls = (timing.duration_s, timing.calls) if timing else (math.inf, 0)
    return trace_length_s(config.trace or 0, workload_s, calls)


def ended_at_its_limit(
    profiler: Profiler, attempt: Attempt, workload: Sequence[str], status: int | None
) -> bool:
    """Whether nsys ended the workload at its limit, and only passed on its exit code."""
    return status == 128 + signal.SIGTERM and bool(trace_limit(profiler, attempt, workload))

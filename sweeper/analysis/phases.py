"""Tell, by the trace, the API time that is paid once from that which the work keeps costing."""

from __future__ import annotations

import heapq
import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from enum import Enum

from sweeper.analysis.trace import Interval, Recording, Trace, busy, length_s, united
from sweeper.profilers.readings import Span, is_kernel

_LAUNCHES = re.compile(r"cu(da)?(Graph)?Launch")


class Phase(Enum):
    START_UP = "start-up"  # Before the first kernel.
    STEADY = "steady"
    SHUT_DOWN = "shut-down"  # After the last GPU work.


@dataclass
class ApiCalls:
    """The API calls of one phase, by name."""

    calls: Counter[str] = field(default_factory=Counter)
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))

    @property
    def total_s(self) -> float:
        return sum(self.seconds.values())

    def longest_first(self) -> list[tuple[str, float]]:
        return sorted(self.seconds.items(), key=lambda each: each[1], reverse=True)


class Phases:
    """A trace's API calls by phase. Each process has its own phases, if it shows GPU work."""

    def __init__(self, trace: Trace) -> None:
        self.costs = {phase: ApiCalls() for phase in Phase}
        self._steady: list[tuple[Recording, Interval]] = []
        for recording in trace.recordings:
            if steady := _steady_part(recording):
                self._steady.append((recording, steady))
                for call in recording.api:
                    costs = self.costs[_phase_of(call, steady)]
                    costs.calls[call.name] += 1
                    costs.seconds[call.name] += call.duration_s

    @property
    def api_s(self) -> float:
        return sum(costs.total_s for costs in self.costs.values())

    def calls(self, name: str) -> int:
        return sum(costs.calls[name] for costs in self.costs.values())

    def gpu_busy_share(self, phase: Phase, name: str = "") -> float | None:
        """For what part of these calls the GPU was working. None without one clock for both."""
        calls_s = both_s = 0.0
        for recording, steady in self._steady:
            if not recording.has_both:
                return None
            named = (call for call in recording.api if name in ("", call.name))
            calls = busy(call for call in named if _phase_of(call, steady) is phase)
            either = united(heapq.merge(calls, recording.gpu_busy))
            calls_s += length_s(calls)
            both_s += length_s(calls) + length_s(recording.gpu_busy) - length_s(either)
        return max(both_s, 0.0) / calls_s if calls_s else None


def _steady_part(recording: Recording) -> Interval | None:
    if recording.has_both:
        work = recording.gpu_busy
        kernel_starts = (span.start_s for span in recording.gpu if is_kernel(span))
        return Interval(min(kernel_starts, default=work[0].start_s), next(reversed(work)).end_s)
    launches = (call.start_s for call in recording.api if _LAUNCHES.match(call.name))
    first_s = min(launches, default=None)
    return None if first_s is None else Interval(first_s, math.inf)


def _phase_of(call: Span, steady: Interval) -> Phase:
    """Place a call by its middle, since one that waits for the first kernel begins before it."""
    if call.start_s + call.duration_s / 2 < steady.start_s:
        return Phase.START_UP
    return Phase.SHUT_DOWN if call.start_s > steady.end_s else Phase.STEADY

"""`--duration`: who ends the workload and when, and whether that is how an attempt ended."""

from __future__ import annotations

from itertools import chain
from typing import NamedTuple

from sweeper.boards.orders import DurationLimit, Ended, Ending
from sweeper.journal.directory import AttemptFolder
from sweeper.journal.history import History
from sweeper.model.attempt import Purpose, Step
from sweeper.profilers.base import Profiler
from sweeper.results.logs import lines_of

_SHORTEST_GRACE_S, _LONGEST_GRACE_S = 1.0, 10.0
_START_UP_S = 30.0  # nvprof's own limit counts from the first CUDA call.
_LONGER = 4


class Stretch(NamedTuple):
    """A run that was ended too soon is repeated for longer, which tells slow from hung."""

    factor: int = 1  # By which this run's duration is multiplied.
    launches_before: int | None = None  # How far the last shorter run got.

    @classmethod
    def of(cls, history: History, step: Step) -> Stretch:
        stretch = cls()
        for each in history.attempts if step.purpose is Purpose.COLLECT else ():
            if each.cut_short_at is not None and each.metrics == step.metrics:
                stretch = cls(stretch.factor * _LONGER, each.cut_short_at)
        return stretch

    def may_grow(self, step: Step) -> bool:
        """A metric gets one longer run, and a batch no more time than its metrics would alone."""
        return self.factor <= len(step.metrics)


def limit_for_agent(duration_s: float | None, profiler: Profiler | None) -> DurationLimit | None:
    """When the agent is to end the workload. A profiler that can do so gets its chance first."""
    if not duration_s:
        return None
    delay_s = max(duration_s, _START_UP_S) if profiler and profiler.trace_limit_flag else 0.0
    helpers = profiler.helpers if profiler else ()
    return DurationLimit(duration_s + delay_s, _grace_s(duration_s), helpers)


def added_to_limit_s(duration_s: float | None) -> float:
    """What an attempt's limit needs on top, if only the third signal ends the workload."""
    return duration_s + 2 * _grace_s(duration_s) if duration_s else 0.0


def has_ended_workload(profiler: Profiler, folder: AttemptFolder, ended: Ended) -> bool:
    """Whether the agent or the profiler ended the workload on time, and the profiler then left."""
    if ended.ending is not Ending.EXITED:
        return False
    message, outputs = profiler.limit_message, (*folder.logs(), folder.stderr)
    lines = chain.from_iterable(map(lines_of, outputs)) if message else ()
    return ended.at_duration or any(message in line for line in lines)


def _grace_s(duration_s: float) -> float:
    return min(max(duration_s, _SHORTEST_GRACE_S), _LONGEST_GRACE_S)

"""Whether the trace, which gives the timeline, is still due."""

from __future__ import annotations

from sweeper.journal.history import History
from sweeper.model.attempt import Attempt, Outcome, Purpose
from sweeper.planning.evidence import counts
from sweeper.profilers.readings import Problem
from sweeper.profilers.registry import PROFILERS

_TRIES = 2
_LASTING = {each.value for each in Problem if each.is_of_the_setup or each is Problem.NO_KERNELS}


def is_wanted(history: History) -> bool:
    """Whether the sweep has a trace as an attempt of its own.

    A profiler with no metrics has none, because its timing control is a trace already.
    """
    setup, plan = history.setup, history.plan
    if not setup or not history.wants_trace or not (plan.metrics or plan.only_traces):
        return False
    profiler = PROFILERS[setup.tool.name]
    return bool(profiler.catalog_queries and (setup.tracer or profiler.can_trace))


def tries(history: History, purpose: Purpose = Purpose.TRACE) -> list[Attempt]:
    return [each for each in history.attempts if each.purpose is purpose and counts(each)]


def is_due(history: History) -> bool:
    """An error that may pass gets one more try. After that the sweep goes on without one."""
    if history.job or not is_wanted(history):
        return False
    so_far = tries(history)
    if not so_far:
        return True
    last = so_far[-1]
    return len(so_far) < _TRIES and last.outcome is Outcome.ERROR and last.problem not in _LASTING

"""The values of a whole process or board: perf's counts, and those of a tegrastats log."""

from __future__ import annotations

from typing import NamedTuple

from sweeper.analysis.display import amount, unit_beside
from sweeper.analysis.measures import Measure, measures
from sweeper.profilers.registry import PROFILERS
from sweeper.results.sweep import Sweep
from sweeper.text.words import clipped

_VALUE_CHARS = 24
# By metric: what it is divided by, the factor, and the words that follow the result.
_RATES = {
    "instructions": ("cycles", 1, " a cycle"),
    "branch-misses": ("branches", 100, "% of branches"),
}


class ProcessCount(NamedTuple):
    measure: Measure
    rate: str  # "1.2 a cycle", or empty.


def counts(sweep: Sweep) -> list[ProcessCount]:
    """The latest value of each metric, for each workload."""
    attempts = [
        attempt
        for attempt in sweep.history.attempts
        if not attempt.is_for_figures and not PROFILERS[sweep.origin(attempt).profiler].uses_gpu
    ]
    latest = {(each.kernel, each.metric): each for each in measures(sweep, attempts)}
    found = []
    for (process, metric), measure in latest.items():
        divisor = latest.get((process, _RATES[metric][0])) if metric in _RATES else None
        found.append(ProcessCount(measure, _rate(measure, divisor) if divisor else ""))
    return found


def with_unit(measure: Measure) -> str:
    """Write a measure's mean with its unit: '17.2 ms', '4,064 thread'."""
    text = clipped(amount(measure.mean, measure.unit), _VALUE_CHARS)
    unit = unit_beside(measure.unit)
    return f"{text} {unit}" if unit else text


def _rate(measure: Measure, divisor: Measure) -> str:
    if isinstance(measure.mean, str) or isinstance(divisor.mean, str) or not divisor.mean:
        return ""
    _, factor, words = _RATES[measure.metric]
    rate = amount(round(factor * measure.mean / divisor.mean, 2)) + words
    return rate if measure.attempt == divisor.attempt else f"about {rate}"

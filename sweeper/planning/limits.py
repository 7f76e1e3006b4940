"""How long an attempt may take. Slow is not hung: replay can stretch a run many times over."""

from __future__ import annotations

import math
from collections import Counter

from sweeper.data.hazards import is_instrumented
from sweeper.model.attempt import Attempt, Outcome, Purpose, Step

FIRST_CONTROL_S = 15 * 60.0
_HARDWARE = (20.0, 10)  # At least this many seconds, and this many times the control.
_INSTRUMENTED = (60.0, 50)
_AFTER_A_TIMEOUT = 4
_MOST_EXTENSIONS = 3
_TRACE_ROWS = 200_000  # Reading many more would take much of a 2 GB board's memory.


def trace_length_s(wanted_s: float, workload_s: float, rows: int) -> int:
    """When to end a trace of a workload that takes so long and makes so many calls; 0 for never."""
    length_s = min(wanted_s, workload_s * _TRACE_ROWS / max(rows, 1))
    return math.ceil(length_s) if length_s < workload_s else 0


class Limits:
    def __init__(self, given_s: float | None, retries: int = _MOST_EXTENSIONS) -> None:
        self._given_s = given_s
        # Further tries for a workload that hangs by itself get no longer limit.
        self._most_extensions = min(max(retries, 1), _MOST_EXTENSIONS)
        self.control_s: float | None = None
        self._timeouts: Counter[tuple[str, ...]] = Counter()

    def observe(self, attempt: Attempt) -> None:
        if attempt.purpose is Purpose.CONTROL and attempt.outcome is Outcome.OK:
            self.control_s = attempt.duration_s
        elif attempt.purpose is Purpose.COLLECT and attempt.outcome is Outcome.TIMEOUT:
            self._timeouts[attempt.metrics] += 1

    def of(self, step: Step, is_cold: bool = False) -> float:
        """`is_cold`: nothing has run since a boot, so the workload is read from the disk anew."""
        # Each further metric may add passes, but not another start-up.
        batch = 1 + max(len(step.metrics) - 1, 0) / 2
        if self._given_s is not None:
            return self._given_s * batch
        if self.control_s is None:
            return FIRST_CONTROL_S
        is_slow = is_cold or any(map(is_instrumented, step.metrics))
        least_s, factor = _INSTRUMENTED if is_slow else _HARDWARE
        timeouts = self._timeouts[step.metrics]
        if step.purpose is Purpose.NARROW:  # It looks for the same hang, under the same limit.
            timeouts = max(timeouts - 1, 0)
        extensions = min(timeouts, self._most_extensions)
        longer: int = _AFTER_A_TIMEOUT**extensions
        return float(round(max(least_s, factor * self.control_s) * batch * longer))

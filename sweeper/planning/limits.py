"""How long an attempt may take. Slow is not hung: replay can stretch a run many times over."""

from __future__ import annotations

import math
from collections import Counter

from sweeper.data.hazards import is_instrumented
from sweeper.model.attempt import Attempt, Outcome, Purpose, Step
from sweeper.planning.passes import Passes

FIRST_CONTROL_S = 15 * 60.0
_HARDWARE = (20.0, 10)  # At least this many seconds, and this many times the control.
_INSTRUMENTED = (60.0, 50)
_PRICED_BATCH = 4.0  # Where the passes are known, more metrics stretch a limit no further.
_REPLAY_MARGIN = _COLD_MARGIN = 3
# A workload that is over sooner has filled too little memory for its copies to matter.
_WORTH_TIMING_S = 1.0
_FAR_MORE_PASSES = 4  # Times those of the control that timed replay.
_WITH_PROGRESS, _LONGEST_WITH_PROGRESS_S = 20, 3600.0
_AFTER_A_TIMEOUT = 4
_MOST_EXTENSIONS = 3
_TRACE_ROWS = 200_000  # Reading many more would take much of a 2 GB board's memory.


def trace_length_s(wanted_s: float, workload_s: float, rows: int) -> int:
    """When to end a trace of a workload that takes so long and makes so many calls; 0 for never."""
    length_s = min(wanted_s, workload_s * _TRACE_ROWS / max(rows, 1))
    return math.ceil(length_s) if length_s < workload_s else 0


def longest_s(limit_s: float) -> float:
    """Progress restarts an automatic limit. This ends a workload that makes progress for ever."""
    return max(2 * limit_s, min(_WITH_PROGRESS * limit_s, _LONGEST_WITH_PROGRESS_S))


class Limits:
    def __init__(
        self, given_s: float | None, passes: Passes, retries: int = _MOST_EXTENSIONS
    ) -> None:
        self._given_s = given_s
        self._passes = passes
        # Further tries for a workload that hangs by itself get no longer limit.
        self._most_extensions = min(max(retries, 1), _MOST_EXTENSIONS)
        self.control_s: float | None = None
        self._first_run_s = 0.0  # It filled the caches, such as that of torch.compile.
        self._replayed: Attempt | None = None  # The first control of several passes that ended.
        self._timeouts: Counter[tuple[str, ...]] = Counter()

    def observe(self, attempt: Attempt) -> None:
        if attempt.purpose.is_control and attempt.outcome is Outcome.OK and not self._first_run_s:
            self._first_run_s = attempt.duration_s
        if attempt.purpose is Purpose.CONTROL and attempt.outcome is Outcome.OK:
            self.control_s = attempt.duration_s
        elif attempt.purpose is Purpose.PASSES and attempt.outcome is not Outcome.INTERRUPTED:
            self._replayed = self._replayed or attempt
        elif attempt.purpose is Purpose.COLLECT and attempt.outcome is Outcome.TIMEOUT:
            self._timeouts[attempt.metrics] += 1

    def wants_replay_timed(self, step: Step) -> bool:
        """Whether this step's limit should wait for a control of several passes."""
        if self._given_s is not None or self._replayed or not step.metrics:
            return False
        is_large = (self.control_s or 0) >= _WORTH_TIMING_S
        return is_large and self._passes.may_save_memory(step.metrics)

    def wants_copy_timed(self, step: Step, control: Step) -> bool:
        """Whether this step's estimate needs a second control, to tell the copy from the passes."""
        timed = self._replayed
        if not timed or not timed.delivered or not self._passes.are_known(step.metrics):
            return False
        passes = self._passes.of(timed.metrics)
        is_large = self._passes.of(step.metrics) >= _FAR_MORE_PASSES * passes
        return is_large and self._passes.of(control.metrics) != passes

    def of(self, step: Step, is_cold: bool = False) -> float:
        """`is_cold`: nothing has run since a boot or a new connection, so caches are empty."""
        # Each further metric may add passes, but not another start-up.
        batch = 1 + max(len(step.metrics) - 1, 0) / 2
        passes = self._passes.of(step.metrics)
        startups = min(batch, _PRICED_BATCH) if self._passes.are_known(step.metrics) else batch
        if self._given_s is not None:
            return self._given_s * max(startups, min(batch, passes))
        if self.control_s is None:
            return FIRST_CONTROL_S
        if step.purpose is Purpose.PASSES:
            return max(FIRST_CONTROL_S, _INSTRUMENTED[1] * self.control_s)
        is_trace = step.purpose is Purpose.TRACE  # nsys converts it within the attempt.
        is_slow = is_cold or is_trace or any(map(is_instrumented, step.metrics))
        least_s, factor = _INSTRUMENTED if is_slow else _HARDWARE
        one_pass_s = max(least_s, factor * self.control_s)
        if is_cold:
            one_pass_s = max(one_pass_s, _COLD_MARGIN * self._first_run_s)
        replay_s = self._replay_s(step, self.control_s)
        if replay_s is None:
            limit_s = one_pass_s * max(startups, passes)
        else:
            limit_s = one_pass_s * startups + _REPLAY_MARGIN * replay_s
        return float(round(limit_s * self._extension(step)))

    def _replay_s(self, step: Step, control_s: float) -> float | None:
        """At most what the passes after the first add, where that was measured."""
        timed = self._replayed
        if not timed or not timed.delivered or not self._passes.may_save_memory(step.metrics):
            return None
        if step.scope.get("replay_mode") == "application":  # Each pass starts the workload anew.
            return None
        replays, timed_replays = (max(self._passes.of(it.metrics) - 1, 1) for it in (step, timed))
        return max(timed.duration_s - control_s, 0) * max(replays / timed_replays, 1)

    def _extension(self, step: Step) -> int:
        timeouts = self._timeouts[step.metrics]
        if step.purpose in (Purpose.NARROW, Purpose.SALVAGE):  # The same hang, the same limit.
            timeouts = max(timeouts - 1, 0)
        longer: int = _AFTER_A_TIMEOUT ** min(timeouts, self._most_extensions)
        return longer

"""When a control is due, and whose fault it is when one fails. Pure functions of the history."""

from __future__ import annotations

from sweeper.errors import SetupError
from sweeper.journal.history import History
from sweeper.model.attempt import Attempt, Outcome, Purpose
from sweeper.profilers.advice import advice
from sweeper.profilers.readings import Diagnosis, Problem

_RUN_OF_ERRORS = 3


class ControlFailed(SetupError):
    def __init__(self, cause: str, fix: str, said: Diagnosis | None) -> None:
        super().__init__(cause, fix)
        self.is_of_the_setup = is_of_the_setup(said)


def is_of_the_setup(said: Diagnosis | None) -> bool:
    """Whether the profiler names a fault that no reset and no other metric would cure."""
    return said is not None and said.problem.is_of_the_setup


def is_due(history: History, is_last: bool) -> bool:
    """Due after a hang, a failure that would convict a metric, or a run of lesser mishaps."""
    doubted = history.doubts
    if not doubted:
        return False
    convicts = doubted[-1].failed and len(doubted[-1].metrics) == 1
    return is_last or convicts or has_hung(doubted) or len(doubted) >= _RUN_OF_ERRORS


def has_hung(attempts: list[Attempt]) -> bool:
    return any(attempt.outcome is Outcome.TIMEOUT for attempt in attempts)


def suspect(history: History, last: Attempt) -> Attempt:
    """Whom to charge if the board dies in `last`. A control only shows what another has done."""
    doubted = [each for each in history.doubts if each.boot_id == last.boot_id]
    if not last.purpose.is_control or not doubted:
        return last
    return next((each for each in doubted if each.outcome is Outcome.TIMEOUT), doubted[0])


def left_the_gpu_wedged(history: History, control: Attempt, said: Diagnosis | None) -> int | None:
    """The attempt after which this control failed in a way that a reset may cure."""
    if history.recovery.unchecked_reset or is_of_the_setup(said):
        return None
    if history.recovery.wedge:
        return history.recovery.wedge.attempt
    before = suspect(history, control)
    has_faulted = said is not None and said.problem is Problem.PROFILER_FAULT
    is_wedged = before is not control and (has_hung([before, control]) or has_faulted)
    return before.number if is_wedged else None


def explain(history: History, control: Attempt, said: Diagnosis | None, folder: str) -> SetupError:
    which = "without metrics" if control.purpose is Purpose.TIMING else f"with {control.metrics[0]}"
    is_first_metric = control.metrics and not history.first_passed(Purpose.CONTROL)
    if control.outcome is not Outcome.ERROR and is_first_metric:
        cause = "The workload runs under the profiler, but hangs once a metric is collected"
        fix = "If it is only slow, raise --timeout or set --launch-count."
    elif control.outcome is Outcome.FREEZE:
        cause, fix = "The workload freezes the board by itself", "Try it without a profiler."
    elif control.outcome is Outcome.TIMEOUT:
        cause = "The workload hangs by itself, or is too slow for its limit"
        fix = "It must end without input. If it is slow, raise --timeout or set --launch-count."
    elif control.exit_code is None:
        cause = "The workload needs more than the board has"
        fix = "Use a smaller one, or lower --min-free-memory or --min-free-disk."
    elif said:
        cause, fix = advice(said.problem)
    else:
        cause, fix = advice(Problem.WORKLOAD_FAILED if control.exit_code else Problem.NO_KERNELS)
    if is_first_metric and not is_of_the_setup(said):
        fix += " If that metric is the trouble, name another with --control-metric."
    return ControlFailed(
        f"{cause}. The control {which} failed: {control.reason}",
        f"{fix}\nNo metric is blamed. The control's output is in {folder}",
        said,
    )

"""Attempts, one after another, for as long as one connection to the board lasts."""

from __future__ import annotations

from dataclasses import replace
from typing import Callable, Optional, Tuple

from sweeper.model.attempt import Attempt, Outcome, Purpose, Step
from sweeper.pace import OutOfTime
from sweeper.planning import controls
from sweeper.planning.evidence import how_it_failed
from sweeper.planning.schedule import MakeSource, Schedule
from sweeper.profilers.readings import Diagnosis
from sweeper.runner import recovery
from sweeper.runner.attempt import run_attempt
from sweeper.runner.context import Context, NeedsReset
from sweeper.runner.preparation import Commands, record_plan

RunAttempt = Callable[
    [Context, Commands, Step, float, Optional[Tuple[int, int]]], Optional[Diagnosis]
]
_BACK_OFF_S, _LONGEST_BACK_OFF_S = 0.5, 30.0
_CONTROLS_AFTER_A_HANG = 4


class Loop:
    def __init__(
        self,
        context: Context,
        commands: Commands,
        make_source: MakeSource,
        run_attempt: RunAttempt = run_attempt,
    ) -> None:
        self._run_attempt = run_attempt
        self._context = context
        self._commands = commands
        self._history = context.history
        self._schedule = Schedule(context.history, make_source)

    def pass_controls(self) -> Attempt:
        if self._history.first_passed(Purpose.CONTROL):
            return self._control(is_cold=True)
        self._require_pass(*self._attempt(Step(Purpose.TIMING)))
        record_plan(self._context, self._commands)
        return self._first_control()

    def run(self) -> None:
        self.pass_controls()
        if self._wants_trace():
            self._attempt(Step(Purpose.TRACE))
        while True:
            step = self._schedule.next_step()
            if controls.is_due(self._history, is_last=step is None):
                self._control()
            elif step:
                self._back_off(step)
                self._attempt(step)
            else:
                return

    def _wants_trace(self) -> bool:
        history = self._history
        traces = (each for each in history.attempts if each.purpose is Purpose.TRACE)
        has_one = any(each.outcome is not Outcome.INTERRUPTED for each in traces)
        is_asked = history.config.trace and not history.job and history.plan.metrics
        return bool(is_asked and self._commands.profiler.can_trace and not has_one)

    def _attempt(self, step: Step, is_cold: bool = False) -> tuple[Attempt, Diagnosis | None]:
        limits = self._schedule.limits
        if (limits.control_s or 0) > self._context.board.pace.left_s:
            raise OutOfTime
        limit_s = limits.of(step, is_cold)
        said = self._run_attempt(
            self._context, self._commands, step, limit_s, self._schedule.remaining()
        )
        ended = self._history.last_attempt
        assert ended
        self._schedule.observe(ended)
        return ended, said

    def _back_off(self, step: Step) -> None:
        """Before trying again what has just failed, give a passing disturbance time to pass."""
        by_number = self._history.by_number
        failures, failed = 0, by_number.get(step.parent or 0)
        while failed and failed.outcome is Outcome.ERROR and failed.metrics == step.metrics:
            failures, failed = failures + 1, by_number.get(failed.step.parent or 0)
        if failures:
            pause_s = min(_BACK_OFF_S * 2 ** (failures - 1), _LONGEST_BACK_OFF_S)
            self._context.board.pace.sleep(pause_s)

    def _first_control(self) -> Attempt:
        """Run the first control, and repeat it with the spare metric if it fails."""
        control, said = self._attempt(self._commands.control())
        if control.failed and not controls.is_of_the_setup(said) and self._commands.spare_metric:
            self._commands = replace(self._commands, control_metric=self._commands.spare_metric)
            control, said = self._attempt(self._commands.control())
        return self._require_pass(control, said)

    def _control(self, is_cold: bool = False) -> Attempt:
        history = self._history
        doubted = history.doubts
        # One stray error should not end the night, and a GPU may stay busy a while after a kill.
        tries = _CONTROLS_AFTER_A_HANG if controls.has_hung(doubted) else 2
        errors = [each for each in doubted if each.outcome is not Outcome.TIMEOUT]
        control, said = self._attempt(self._commands.control(), is_cold)
        retries = 0
        while control.outcome is Outcome.ERROR and retries < tries - 1:
            self._context.board.pace.sleep(2**retries)
            retries += 1
            control, said = self._attempt(self._commands.control(), is_cold)
        self._require_pass(control, said)
        if retries:  # The set-up was out of order for a moment.
            recovery.void_once(self._context, errors)
        return control

    def _require_pass(self, control: Attempt, said: Diagnosis | None) -> Attempt:
        context, history = self._context, self._history
        if control.outcome is Outcome.OK:
            return control
        number = controls.left_the_gpu_wedged(history, control, said)
        if number and not history.recovery.wedge:
            sequel = f"the control after it {how_it_failed(control.outcome)}"
            recovery.declare_wedge(
                context, number, f"{history.by_number[number].reason}, and {sequel}"
            )
        recovery.void_after_failed_control(context, history.recovery.unchecked_reset)
        if number:
            raise NeedsReset
        raise controls.explain(history, control, said, str(context.folder(control.number).path))

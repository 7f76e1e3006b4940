"""Run controls until one passes. When none does, wait, then reset the board, then give up."""

from __future__ import annotations

from functools import partial
from typing import Callable, NoReturn

from sweeper.model.attempt import Attempt, Purpose, Step
from sweeper.planning import causes, controls
from sweeper.planning.controls import Trouble
from sweeper.planning.evidence import how_it_failed
from sweeper.runner import recovery
from sweeper.runner.context import Context, NeedsReset
from sweeper.runner.patience import Patience
from sweeper.runner.preparation import Commands, record_plan
from sweeper.runner.top import choose_kernels
from sweeper.text.words import format_duration

# Takes a step, and whether nothing has run since the board was made ready.
RunStep = Callable[[Step, bool], Attempt]


class Controls:
    def __init__(
        self,
        context: Context,
        commands: Commands,
        patience: Patience,
        run_step: RunStep,
        riders: Callable[[str], tuple[str, ...]],
    ) -> None:
        self._riders = riders
        self._context, self._history = context, context.history
        self._commands = commands
        self._patience = patience
        self._run_step = run_step

    def pass_first(self) -> Attempt:
        """Show that the set-up works, at the start of a connection."""
        if not self._has_collected:
            self._time_the_workload()
            self._patience.renew()
            record_plan(self._context, self._commands)
        if self._history.plan.only_traces and self._history.last_attempt:
            return self._history.last_attempt
        return self.pass_one(is_cold=True)

    def pass_one(self, is_cold: bool = False) -> Attempt:
        history = self._history
        while True:
            trouble, reset = Trouble.of(history), history.recovery.unchecked_reset
            control = self._run_step(self._next_control(trouble), is_cold)
            if not control.failed:
                self._patience.renew()
                recovery.excuse(self._context, trouble, reset)
                return control
            self._after_failure(control)

    @property
    def _has_collected(self) -> bool:
        return self._history.first_passed(Purpose.CONTROL) is not None

    def _next_control(self, trouble: Trouble) -> Step:
        """Repeat the control that has passed. Until there is one, two harmless metrics take turns.

        The very first control also collects its riders: planned metrics that add no cost or risk.
        """
        commands, passed = self._commands, self._history.first_passed(Purpose.CONTROL)
        if passed:
            chosen = self._context.config.control_metric
            return commands.control() if chosen else Step(Purpose.CONTROL, passed.metrics[:1])
        failures = sum(each.purpose is Purpose.CONTROL for each in trouble.failures)
        metric = commands.control_metric
        if failures % 2 and commands.spare_metric:
            metric = commands.spare_metric
        riders = () if failures else self._riders(metric)
        return Step(Purpose.CONTROL, tuple(dict.fromkeys((metric, *riders))), riders=riders)

    def _time_the_workload(self) -> None:
        purpose = Purpose.PLAIN if self._history.last_control is Purpose.PLAIN else Purpose.TIMING
        pass_timing = partial(self._pass_timing, self._patience, purpose)
        if self._context.config.top:
            choose_kernels(self._context, self._commands, self._run_step, pass_timing)
        else:
            pass_timing()

    def _pass_timing(self, patience: Patience, purpose: Purpose = Purpose.TIMING) -> int:
        """Repeat the timing control until it passes, and return the number of tries."""
        while (timing := self._run_step(Step(purpose), True)).failed:
            if not self._wait_for_another_try(timing, patience):
                self._give_up(timing)
        return patience.failures + 1

    def _after_failure(self, control: Attempt) -> None:
        """Wait, reset the board or give up. If this returns, the next control may run."""
        history = self._history
        if history.recovery.wedge:
            raise NeedsReset
        trouble = Trouble.of(history)
        # One reset is all that a trouble gets.
        may_reset = self._has_collected and not history.recovery.unchecked_reset
        if may_reset and (evidence := trouble.evidence_against_the_board()):
            self._reset(control, f"again and again, while {evidence}")
        if trouble.wants_timing(self._has_collected):
            self._try_without_metrics(control)
        elif not self._wait_for_another_try(control, self._patience):
            follows_a_failure = controls.cause_of_wedge(history, control) is not control
            may_help = follows_a_failure and not controls.is_of_the_setup(control)
            can_reset = history.protection.can_reset or history.config.power_command
            if may_reset and can_reset and may_help:
                self._reset(control, f"for {format_duration(history.config.patience)}")
            self._give_up(control)

    def _try_without_metrics(self, control: Attempt) -> None:
        if not self._has_collected:
            if self._pass_timing(Patience(self._context)) > 1:
                self._patience.renew()  # The workload was down, so its metric had no fair try.
        elif self._commands.profiler.duration_metrics:  # It needs counters even to time a kernel.
            why = "to see whether only the counters hang"
            self._run_step(Step(Purpose.PLAIN, (), control.number, why), False)
        else:
            self._run_step(Step(Purpose.TIMING), False)

    def _wait_for_another_try(self, control: Attempt, patience: Patience) -> bool:
        has_passed = self._history.first_passed(control.purpose) is not None
        has_worked = has_passed or self._context.is_proven_repeat
        if controls.is_of_the_setup(control) and not has_worked:
            return False
        return patience.pause("the workload to work again", has_worked)

    def _reset(self, control: Attempt, how_long: str) -> NoReturn:
        cause = controls.cause_of_wedge(self._history, control)
        failed = f"{how_it_failed(control.outcome)} {how_long}"
        reason = f"{cause.reason}, and the control after it {failed}"
        if cause is control:
            reason = f"the controls {failed}"
        recovery.void_once(self._context, [each for each in self._history.doubts if each != cause])
        recovery.declare_wedge(self._context, cause.number, reason)
        raise NeedsReset

    def _give_up(self, control: Attempt) -> NoReturn:
        recovery.void_after_failed_control(self._context, self._history.recovery.unchecked_reset)
        if step := causes.inquiry(self._history, control):
            self._run_step(step, True)
        folder = self._context.folder(control.number)
        raise causes.explain(self._history, control, str(folder.path))

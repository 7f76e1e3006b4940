"""Attempts, one after another, for as long as one connection to the board lasts."""

from __future__ import annotations

from typing import Callable, Optional, Sequence

from sweeper.model.attempt import Attempt, Outcome, Purpose, Step
from sweeper.pace import OutOfTime
from sweeper.planning import controls, plain_run
from sweeper.planning.noise import Noise
from sweeper.planning.schedule import MakeSource, Schedule
from sweeper.planning.selection import replayed_metrics
from sweeper.results.launches import warning_after
from sweeper.runner.attempt import run_attempt
from sweeper.runner.context import Context
from sweeper.runner.controls import Controls
from sweeper.runner.patience import Patience
from sweeper.runner.preparation import Commands
from sweeper.runner.tracing import Tracing

RunAttempt = Callable[[Context, Commands, Step, float, Optional[int]], None]
_BACK_OFF_S, _LONGEST_BACK_OFF_S = 0.5, 4.0
_TABLES_PER_READING = 3  # The tables and the report take up to this many times as long as parsing.


class Loop:
    def __init__(
        self,
        context: Context,
        commands: Commands,
        make_source: MakeSource,
        run_attempt: RunAttempt = run_attempt,
        patience: Patience | None = None,
    ) -> None:
        """A `patience` that outlives the loop is not renewed by a lost link."""
        self._run_attempt = run_attempt
        self._context = context
        self._commands = commands
        self._history = context.history
        self._schedule = Schedule(context.history, make_source)
        self._controls = Controls(
            context, commands, patience or Patience(context), self._attempt, self._schedule.riders
        )
        replayed = replayed_metrics(context.config, commands.profiler, self._history.plan)
        self._replay_controls = [Step(Purpose.PASSES, (metric,)) for metric in replayed]
        self._noise = Noise(context.history.attempts)
        self._tracing = Tracing(context, commands)

    def pass_controls(self) -> Attempt:
        return self._controls.pass_first()

    def time_replay(self, steps: Sequence[Step]) -> None:
        """Run the controls of several passes now, if one of these steps would call for them."""
        if not any(map(self._replay_control, steps)):
            return
        first, *others = self._replay_controls
        self._attempt(first)
        limits = self._schedule.limits
        if others and any(limits.wants_copy_timed(step, others[0]) for step in steps):
            self._attempt(others[0])

    def run(self) -> None:
        self.pass_controls()
        self.take_steps()

    def take_steps(self) -> None:
        while True:
            step = self._extra_step() or self._schedule.next_step()
            if controls.is_due(self._history, is_last=step is None):
                self._controls.pass_one()
            elif step:
                if step.purpose is not Purpose.TRACE:
                    self._schedule.check_resets_for(step)
                self._back_off(step)
                self._attempt(self._replay_control(step) or step)
            else:
                return

    def _extra_step(self) -> Step | None:
        """The run with no profiler and the trace come before any metric can freeze the board."""
        if plain_run.is_due(self._history):
            return Step(Purpose.PLAIN)
        return Step(Purpose.TRACE) if self._tracing.is_due() else None

    def _replay_control(self, step: Step) -> Step | None:
        """The control of several passes, if it is due before this step."""
        if self._replay_controls and self._schedule.limits.wants_replay_timed(step):
            return self._replay_controls[0]
        return None

    def _attempt(self, step: Step, is_cold: bool = False) -> Attempt:
        limits, pace = self._schedule.limits, self._context.board.pace
        # Half of the budget at most, or the resume of a large sweep could never get on.
        tables_s = _TABLES_PER_READING * self._history.reading_s
        pace.reserved_s = min(tables_s, (self._history.config.budget or tables_s) / 2)
        needed_s = limits.control_s or 0
        if step.purpose is Purpose.SALVAGE:  # The budget must not end on a board that it froze.
            needed_s += max((reset.downtime_s for reset in self._history.resets), default=0)
        if needed_s > pace.left_s:
            raise OutOfTime
        limit_s = limits.of(step, is_cold)
        self._run_attempt(self._context, self._commands, step, limit_s, self._schedule.remaining())
        ended = self._history.last_attempt
        assert ended
        self._schedule.observe(ended)
        self._tell_of_noise(ended)
        if warning := warning_after(self._history, ended):
            self._context.warn(warning)
        return ended

    def _tell_of_noise(self, ended: Attempt) -> None:
        was_quiet = not self._noise.kinds
        self._noise.add(ended)
        plan = self._history.plan
        if was_quiet and self._noise.kinds and plan.weighs_noise:
            gets = "gets further tries" if plan.retries else "stays pending (--retries 0)"
            noise = self._noise.in_words()
            self._context.warn(f"So far, {noise}. A metric that does the same {gets}.")

    def _back_off(self, step: Step) -> None:
        """Before trying again what has just failed, give a passing disturbance time to pass."""
        by_number = self._history.by_number
        failures, failed = 0, by_number.get(step.parent or 0)
        while failed and failed.outcome is Outcome.ERROR and failed.metrics == step.metrics:
            failures, failed = failures + 1, by_number.get(failed.step.parent or 0)
        if failures:
            pause_s = min(_BACK_OFF_S * 2 ** (failures - 1), _LONGEST_BACK_OFF_S)
            self._context.board.pace.sleep(pause_s)

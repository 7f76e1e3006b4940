"""Attempts, one after another, for as long as one connection to the board lasts."""

from __future__ import annotations

from dataclasses import replace
from typing import Callable

from tenacity import Retrying, retry_if_result, stop_after_attempt, wait_exponential

from sweeper.errors import StoppedEarly
from sweeper.journal.history import History
from sweeper.model.attempt import Attempt, Outcome, Purpose, Step, StepSource
from sweeper.pace import OutOfTime
from sweeper.planning import controls
from sweeper.planning.evidence import how_it_failed
from sweeper.planning.limits import Limits
from sweeper.planning.planner import Planner
from sweeper.profilers.readings import Diagnosis
from sweeper.runner import recovery
from sweeper.runner.attempt import attempt, declare_wedge
from sweeper.runner.context import Context, NeedsReset
from sweeper.runner.preparation import Bench, record_plan
from sweeper.text.words import counted

MakeSource = Callable[[History], StepSource]
_BACK_OFF_S, _LONGEST_BACK_OFF_S = 0.5, 30.0
_CONTROLS_AFTER_A_HANG = 4


def planner(history: History) -> StepSource:
    return Planner(history.plan)


class Agenda:
    """A source of steps and their limits, kept in step with a history that can be amended."""

    def __init__(self, history: History, make_source: MakeSource) -> None:
        self._history = history
        self._make_source = make_source
        self._rebuild()

    def observe(self, ended: Attempt) -> None:
        self._source.observe(ended)
        self.limits.observe(ended)

    def next_step(self) -> Step | None:
        if self._revision != self._history.revision:
            self._rebuild()
        return self._source.next_step()

    def remaining(self) -> tuple[int, int] | None:
        return self._source.remaining() if isinstance(self._source, Planner) else None

    def _rebuild(self) -> None:
        self._revision = self._history.revision
        self._source = self._make_source(self._history)
        self.limits = Limits(self._history.config.timeout)
        for each in self._history.attempts:
            if each.outcome:
                self.observe(each)


def is_done(history: History, make_source: MakeSource) -> bool:
    """Whether nothing is left that needs the board."""
    if not history.is_under_way or history.open_attempt or history.recovery.wedge:
        return False
    return not Agenda(history, make_source).next_step() and not history.doubts


def check_resets(history: History) -> None:
    resets = len(history.resets) - history.resets_before
    if resets >= max(history.config.max_resets, 1):
        raise StoppedEarly(f"Reached --max-resets, with {counted(resets, 'reset')}.")


class Loop:
    def __init__(self, context: Context, bench: Bench, make_source: MakeSource) -> None:
        self._context = context
        self._bench = bench
        self._history = context.history
        self._agenda = Agenda(context.history, make_source)

    def pass_controls(self) -> Attempt:
        if self._history.first_passed(Purpose.CONTROL):
            return self._control(is_cold=True)
        self._passed(*self._attempt(Step(Purpose.TIMING)))
        record_plan(self._context, self._bench)
        return self._first_control()

    def run(self) -> None:
        self.pass_controls()
        if self._wants_trace():
            self._attempt(Step(Purpose.TRACE))
        while True:
            step = self._agenda.next_step()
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
        return bool(is_asked and self._bench.profiler.can_trace and not has_one)

    def _attempt(self, step: Step, is_cold: bool = False) -> tuple[Attempt, Diagnosis | None]:
        limits = self._agenda.limits
        if (limits.control_s or 0) > self._context.board.pace.left_s:
            raise OutOfTime
        limit_s = limits.of(step, is_cold)
        ended, said = attempt(self._context, self._bench, step, limit_s, self._agenda.remaining())
        self._agenda.observe(ended)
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
        """Even a harmless metric may fail on some board, so a second one gets its chance."""
        control, said = self._attempt(self._bench.control())
        if control.failed and not controls.is_of_the_setup(said) and self._bench.spare_metric:
            self._bench = replace(self._bench, control_metric=self._bench.spare_metric)
            control, said = self._attempt(self._bench.control())
        return self._passed(control, said)

    def _control(self, is_cold: bool = False) -> Attempt:
        history = self._history
        doubted = history.doubts
        # One stray error should not end the night, and a GPU may stay busy a while after a kill.
        tries = _CONTROLS_AFTER_A_HANG if controls.has_hung(doubted) else 2
        errors = [each for each in doubted if each.outcome is not Outcome.TIMEOUT]
        retrying = Retrying(
            retry=retry_if_result(lambda result: result[0].outcome is Outcome.ERROR),
            stop=stop_after_attempt(tries),
            wait=wait_exponential(),
            sleep=self._context.board.pace.sleep,
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )
        before = len(history.by_number)
        control = self._passed(*retrying(self._attempt, self._bench.control(), is_cold))
        if len(history.by_number) > before + 1:  # The set-up was out of order for a moment.
            recovery.pardon(self._context, errors)
        return control

    def _passed(self, control: Attempt, said: Diagnosis | None) -> Attempt:
        context, history = self._context, self._history
        if control.outcome is Outcome.OK:
            return control
        number = controls.left_the_gpu_wedged(history, control, said)
        if number and not history.recovery.wedge:
            sequel = f"the control after it {how_it_failed(control.outcome)}"
            declare_wedge(context, number, f"{history.by_number[number].reason}, and {sequel}")
        recovery.acquit(context, history.recovery.unchecked_reset)
        if number:
            raise NeedsReset
        raise controls.explain(history, control, said, str(context.folder(control.number).path))

"""The next step and its limit, and whether a sweep is over."""

from __future__ import annotations

from typing import Callable

from sweeper.journal.history import History
from sweeper.model.attempt import Attempt, Step, StepSource
from sweeper.planning import plain_run, trace
from sweeper.planning.limits import Limits
from sweeper.planning.passes import Passes
from sweeper.planning.planner import Planner, Risk
from sweeper.planning.resets import check_resets, has_resets_to_spare

MakeSource = Callable[[History], StepSource]


def planner(history: History) -> StepSource:
    return Planner(history.plan)


class Schedule:
    """A source of steps and their limits, kept in step with a history that can be amended."""

    def __init__(self, history: History, make_source: MakeSource) -> None:
        self._history = history
        self._make_source = make_source
        self._rebuild()

    def observe(self, ended: Attempt) -> None:
        self._source.observe(ended)
        self.limits.observe(ended)

    def next_step(self) -> Step | None:
        self._catch_up()
        step = self._source.next_step()
        is_spare = step and self._risk_of(step) is Risk.SPARE
        return None if is_spare and not has_resets_to_spare(self._history) else step

    def check_resets_for(self, step: Step) -> None:
        check_resets(self._history, is_risky=self._risk_of(step) is not Risk.LOW)

    def riders(self, control_metric: str) -> tuple[str, ...]:
        self._catch_up()
        return self._source.riders(control_metric) if isinstance(self._source, Planner) else ()

    def remaining(self) -> int | None:
        return self._source.remaining() if isinstance(self._source, Planner) else None

    def _risk_of(self, step: Step) -> Risk:
        """A job's steps all look into a failure."""
        return self._source.risk_of(step) if isinstance(self._source, Planner) else Risk.HIGH

    def _catch_up(self) -> None:
        if self._revision != self._history.revision:
            self._rebuild()

    def _rebuild(self) -> None:
        self._revision = self._history.revision
        self._source = self._make_source(self._history)
        config, setup = self._history.config, self._history.setup
        assert setup
        self.limits = Limits(config.timeout, Passes(setup), config.retries)
        for each in self._history.attempts:
            if each.outcome:
                self.observe(each)


def is_done(history: History, make_source: MakeSource) -> bool:
    """Whether nothing is left that needs the board."""
    if not history.is_under_way or history.open_attempt or history.recovery.wedge:
        return False
    return not has_steps_left(history, make_source) and not history.doubts


def has_steps_left(history: History, make_source: MakeSource) -> bool:
    """Whether the plain run, the trace or a step of this source is still to come."""
    if plain_run.is_due(history) or trace.is_due(history):
        return True
    return Schedule(history, make_source).next_step() is not None

"""The next step and its limit, and whether a sweep is over."""

from __future__ import annotations

from typing import Callable

from sweeper.errors import StoppedEarly
from sweeper.journal.history import History
from sweeper.model.attempt import Attempt, Step, StepSource
from sweeper.planning.limits import Limits
from sweeper.planning.planner import Planner
from sweeper.text.words import counted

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
    return not Schedule(history, make_source).next_step() and not history.doubts


def check_resets(history: History) -> None:
    resets = len(history.resets) - history.resets_before
    if resets >= max(history.config.max_resets, 1):
        raise StoppedEarly(f"Reached --max-resets, with {counted(resets, 'reset')}.")

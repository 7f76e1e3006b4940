"""Run several searches, one after another."""

from __future__ import annotations

from typing import Sequence

from sweeper.model.attempt import Attempt, Step, StepSource


class InTurn:
    """Each source is shown every attempt, so a later one can learn from an earlier one's."""

    def __init__(self, sources: Sequence[StepSource]) -> None:
        self._sources = sources

    def observe(self, attempt: Attempt) -> None:
        for source in self._sources:
            source.observe(attempt)

    def next_step(self) -> Step | None:
        for source in self._sources:
            if step := source.next_step():
                return step
        return None

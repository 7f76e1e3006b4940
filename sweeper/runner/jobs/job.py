"""What every job has. The journal keeps a job until it is done, so `resume` goes on with it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

from sweeper.journal.history import History
from sweeper.model.attempt import StepSource
from sweeper.results.sweep import Sweep
from sweeper.stored import restore


@dataclass(frozen=True)
class Job(ABC):
    kind: ClassVar[str]  # Its name in the journal.
    interrupts_a_sweep: ClassVar[bool] = True  # Otherwise it has a sweep directory of its own.

    @abstractmethod
    def steps(self, history: History) -> StepSource:
        """What decides the job's steps. It has not been shown any attempt yet."""

    @abstractmethod
    def finish(self, sweep: Sweep) -> object:
        """Write and give the result, which is a partial one if the loop stopped early."""

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.kind, **asdict(self)}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Job:
        return restore(cls, stored)

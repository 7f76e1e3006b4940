"""The two things that end any wait: the operator, and the budget."""

from __future__ import annotations

import math
import time
from typing import Protocol

from sweeper.errors import StoppedEarly

_LOOK_EVERY_S = 0.1


class Interrupted(Exception):
    def __init__(self, signal_number: int) -> None:
        super().__init__("stopped by the operator")
        self.signal_number = signal_number


class OutOfTime(StoppedEarly):
    def __init__(self) -> None:
        super().__init__(
            "The time budget is spent.", "A resume gets as long again, or its --budget."
        )


class TimeSource(Protocol):
    """The `time` module, or a test's own."""

    def monotonic(self) -> float: ...

    def sleep(self, seconds: float, /) -> None: ...


class Pace:
    """Tells every wait when to give up: after a signal, or once the time budget is spent.

    A signal only sets `signal_number`, so that no write is ever cut in half by an exception.
    """

    def __init__(self, clock: TimeSource = time) -> None:
        self.clock = clock
        self.signal_number = 0
        self.is_over = False  # All is on disk, and nothing checks the number any more.
        self.deadline = math.inf
        self.reserved_s = 0.0  # Of the time before the deadline, what the tables will need.

    @property
    def left_s(self) -> float:
        return self.deadline - self.reserved_s - self.now()

    def now(self) -> float:
        return self.clock.monotonic()

    def check(self) -> None:
        """Raise Interrupted after a signal, or OutOfTime once the budget is spent."""
        if self.signal_number:
            raise Interrupted(self.signal_number)
        if self.left_s <= 0:
            raise OutOfTime

    def sleep(self, seconds: float) -> None:
        wake_at = self.now() + seconds
        self.check()
        while (left_s := wake_at - self.now()) > 0:
            self.clock.sleep(min(left_s, _LOOK_EVERY_S))
            self.check()

"""The one rule for trying again: a few quick tries while the user is there, and then all night."""

from __future__ import annotations

from typing import Callable, TypeVar

from sweeper.boards.board import NoRoot, Unreachable
from sweeper.boards.link import AgentFault
from sweeper.errors import SetupError
from sweeper.runner.context import Context
from sweeper.text.words import format_duration

T = TypeVar("T")

_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.25, 60.0
# What has worked before gets this many tries too, however long each one takes.
_FEW_TRIES = 5
_FEW_SLOW_TRIES, _SLOW_S = 3, 120.0


class Lasting(SetupError):
    """A fault of the set-up that no wait would cure."""


class Patience:
    """The tries and the time that one trouble has had."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._pace = context.board.pace
        self.renew()

    def renew(self) -> None:
        """The trouble is over."""
        self.failures = 0
        self._began_at = 0.0
        self._was_in_time = False  # The latest try began before the patience was spent.

    def pause(self, what: str, has_worked: bool) -> bool:
        """Back off after a failure. False, at once, if another try is not worth while."""
        if not self.failures:
            self._began_at = self._pace.now()
        self.failures += 1
        waited_s = self._pace.now() - self._began_at
        left_s = self._context.config.patience - waited_s if has_worked else 0.0
        fewest = _FEW_SLOW_TRIES if waited_s > _SLOW_S and not has_worked else _FEW_TRIES
        # One try that hangs can outlast both the trouble and the patience, so it is not the last.
        if left_s <= 0 and self.failures >= fewest and not self._was_in_time:
            return False
        pause_s = min(_FIRST_PAUSE_S * 2 ** min(self.failures - 1, 20), _LONGEST_PAUSE_S)
        if left_s > 0:
            pause_s = min(pause_s, left_s)
            if self.failures > 1:
                how_long = format_duration(max(round(min(left_s, self._pace.left_s)), 1))
                self._context.waiting(f"Waiting up to {how_long} for {what}", pause_s)
        self._was_in_time = pause_s < left_s
        self._pace.sleep(pause_s)
        return True

    def retry(self, action: Callable[[], T], what: str, has_worked: bool) -> T:
        """Repeat a step of making the board ready, for as long as its failure may pass."""
        while True:
            try:
                result = action()
            except (Lasting, NoRoot, Unreachable, AgentFault):
                raise
            except SetupError as error:
                if not self.failures:
                    self._context.note(f"{error.cause.rstrip('.')}. Trying again.")
                if not self.pause(what, has_worked):
                    raise
            else:
                self.renew()
                return result

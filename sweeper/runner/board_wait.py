"""Wait for a board that has gone silent, and cycle its power as the last resort."""

from __future__ import annotations

import re
import time

from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_exponential

from sweeper.boards import shell
from sweeper.boards.board import Unreachable
from sweeper.errors import SetupError, StoppedEarly
from sweeper.journal.records import PowerCycle
from sweeper.runner.context import Context
from sweeper.text.words import format_duration

_BOOT_S = 180.0
# Well past the time that a living agent takes to notice a lost link and write that down.
_UNGUARDED_S = 120.0
_MOST_CYCLES = 3
_POWER_COMMAND_S = 120.0
# The host's own network is down, or the board is alive enough to turn us away.
_NOT_THE_BOARDS_SILENCE = re.compile(
    r"network is unreachable|permission denied|host key|booting up", re.IGNORECASE
)


class Vigil:
    """One wait for the board. `own_chance_s` is how long it may take to reset itself, if it can."""

    def __init__(self, context: Context, own_chance_s: float, doomed_boot: str = "") -> None:
        self._context = context
        self._doomed_boot = doomed_boot
        usual_s = own_chance_s + _BOOT_S if own_chance_s else _UNGUARDED_S
        given_s = context.config.power_after
        # A power cut erases pstore and can corrupt the board, so the watchdog always goes first.
        self._patience_s = usual_s if given_s is None else max(given_s, own_chance_s)
        needs_help_now = doomed_boot and not own_chance_s
        self._act_at = time.monotonic() + (0 if needs_help_now else self._patience_s)
        self._plead_at = 0.0  # Set while connections are being refused.
        self._cycles = 0

    def keep(self) -> None:
        """Return connected to a board that is not in its doomed boot."""
        Retrying(
            retry=retry_if_exception_type(Unreachable),
            wait=wait_exponential(multiplier=0.25, max=3),
            sleep=self._context.board.pace.sleep,
            before_sleep=self._after_silence,
        )(self._connect)

    def _connect(self) -> None:
        board = self._context.board
        # This process ends with its machine's boot, and sudo might ask a password of nobody.
        if not (self._doomed_boot and board.transport.is_this_machine):
            board.connect()
        if board.boot_id == self._doomed_boot:
            board.close()
            raise Unreachable("It has not been reset yet.")

    def _after_silence(self, state: RetryCallState) -> None:
        context, error = self._context, state.outcome and state.outcome.exception()
        if state.attempt_number == 1:
            context.observer.waiting(f"Waiting for {context.board.transport.name} to come back")
        if _NOT_THE_BOARDS_SILENCE.search(cause := getattr(error, "cause", "")):
            self._after_refusal(cause)
            return
        self._plead_at = 0.0
        if time.monotonic() < self._act_at:
            return
        if context.config.power_command:
            self._cycle_power()
        elif context.board.transport.is_this_machine:
            raise SetupError(str(error), "Reboot the board.")
        else:
            name = context.board.transport.name
            context.observer.needs_a_person(f"Please power-cycle {name}, or check its link.")
            self._act_at = float("inf")

    def _after_refusal(self, cause: str) -> None:
        """No power cycle cures this, so only a person can, if it lasts."""
        now = time.monotonic()
        self._act_at = max(self._act_at, now + self._patience_s)
        self._plead_at = self._plead_at or now + max(self._patience_s, _UNGUARDED_S)
        if now > self._plead_at:
            self._context.observer.needs_a_person(cause)
            self._plead_at = float("inf")

    def _cycle_power(self) -> None:
        context = self._context
        name = context.board.transport.name
        if self._cycles == _MOST_CYCLES:
            raise StoppedEarly(
                f"{name} did not come back after {_MOST_CYCLES} power cycles.",
                "Look at its console. Some kits wait for their power button.",
            )
        self._cycles += 1
        boot_s = max(self._patience_s, 2 * _BOOT_S)  # Never cut the power of a board that boots.
        context.observer.note(f"Cycling the power of {name}; it gets {format_duration(boot_s)}.")
        context.journal.append(PowerCycle())
        variables = {"SWEEPER_HOST": context.config.host}
        if failure := shell.run(context.config.power_command, variables, _POWER_COMMAND_S):
            context.observer.warn(f"The power command {failure}. Please power-cycle {name}.")
        self._act_at = time.monotonic() + boot_s

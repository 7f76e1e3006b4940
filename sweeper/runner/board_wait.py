"""Wait for a board that has gone silent, and cycle its power as the last resort."""

from __future__ import annotations

import re

from sweeper.boards import shell
from sweeper.boards.board import Unreachable
from sweeper.errors import SetupError, StoppedEarly
from sweeper.journal.history import History
from sweeper.journal.records import PowerCycle
from sweeper.runner.context import Context
from sweeper.text.words import format_duration

_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.25, 3.0
_BOOT_S = 180.0
# Well past the time that a living agent takes to notice a lost link and write that down.
_UNGUARDED_S = 120.0
_MOST_CYCLES = 3
_POWER_COMMAND_S = 120.0
# Any other failure is no silence: a board that refuses is alive, and a host that cannot resolve
# its name or has no network knows nothing of it.
_SILENCE = re.compile(
    r"timed out|no route to host|host is down|not responding|no answer|not answer|not been reset",
    re.IGNORECASE,
)


class BoardLost(StoppedEarly):
    """Nothing more can be done for a board that has gone silent."""


def own_chance_s(history: History) -> float:
    """How long the watchdog that last guarded the board takes to reset it; 0 without one."""
    guard = history.protection
    return (guard.timeout_s or history.config.watchdog_timeout) if guard.can_reset else 0.0


class BoardWait:
    """One wait for the board. `chance_s` is how long it may take to reset itself, if it can."""

    def __init__(self, context: Context, chance_s: float, doomed_boot: str = "") -> None:
        self._context = context
        self._doomed_boot = doomed_boot
        self._now = context.board.pace.now
        usual_s = chance_s + _BOOT_S if chance_s else _UNGUARDED_S
        given_s = context.config.power_after
        # A power cut erases pstore and can corrupt the board, so the watchdog always goes first.
        self._silence_s = usual_s if given_s is None else max(given_s, chance_s)
        needs_help_now = doomed_boot and not chance_s
        self._act_at = self._now() + (0 if needs_help_now else self._silence_s)
        self._ask_for_help_at = 0.0  # Set while connections are being refused.
        self._cycles = 0
        self._give_up_at = self._now() + context.config.patience

    def wait(self) -> None:
        """Reconnect, until the board answers from another boot than the one that had to end."""
        board, pause_s = self._context.board, _FIRST_PAUSE_S
        while True:
            try:
                return self._connect()
            except Unreachable as error:
                if pause_s == _FIRST_PAUSE_S:
                    self._context.waiting(f"Waiting for {board.name} to come back")
                self._after_silence(error)
            board.pace.sleep(pause_s)
            pause_s = min(2 * pause_s, _LONGEST_PAUSE_S)

    def _connect(self) -> None:
        board = self._context.board
        # This process ends with its machine's boot, and sudo might ask a password of nobody.
        if not (self._doomed_boot and board.is_this_machine):
            board.connect()
        if board.boot_id == self._doomed_boot:
            board.close()
            raise Unreachable("It has not been reset yet.")

    def _after_silence(self, error: Unreachable) -> None:
        context = self._context
        if not _SILENCE.search(error.cause):
            self._after_refusal(error.cause)
            return
        self._ask_for_help_at = 0.0
        if self._now() < self._act_at:
            return
        if context.config.power_command:
            self._cycle_power()
        elif context.board.is_this_machine:
            raise SetupError(str(error), "Reboot the board.")
        else:
            name = context.board.name
            context.observer.needs_a_person(f"Please power-cycle {name}, or check its link.")
            self._act_at = float("inf")

    def _after_refusal(self, cause: str) -> None:
        """Put off the power cycle, which cures no refusal, and ask for a person if this lasts."""
        now = self._now()
        self._act_at = max(self._act_at, now + self._silence_s)
        self._ask_for_help_at = self._ask_for_help_at or now + max(self._silence_s, _UNGUARDED_S)
        if now > self._ask_for_help_at:
            self._context.observer.needs_a_person(cause)
            self._ask_for_help_at = float("inf")

    def _cycle_power(self) -> None:
        context = self._context
        name = context.board.name
        if self._cycles == _MOST_CYCLES:
            if self._now() < self._give_up_at:
                return
            raise BoardLost(
                f"{name} did not come back after {_MOST_CYCLES} power cycles.",
                "Look at its console. Some kits wait for their power button.",
            )
        self._cycles += 1
        boot_s = max(self._silence_s, 2 * _BOOT_S)  # Never cut the power of a board that boots.
        context.note(f"Cycling the power of {name}; it gets {format_duration(boot_s)}.")
        context.journal.append(PowerCycle())
        variables = {"SWEEPER_HOST": context.config.host}
        if failure := shell.run(context.config.power_command, variables, _POWER_COMMAND_S):
            context.warn(f"The power command {failure}. Please power-cycle {name}.")
        self._act_at = self._now() + boot_s

"""Reset the board as gently as it still allows: an orderly reboot, sysrq, then the watchdog."""

import json
from typing import Optional

from .clock import Clock
from .keeper_log import LOG
from .places import RESET_NOTE, RESETTING
from .system import BOOT_ID, System
from .wire import Message

_SYSRQ = "/proc/sysrq-trigger"
_SYSRQ_REQUESTS = "sub"  # s syncs, u remounts read-only and b boots. s and u return at once.
_NOTE_S = 5.0
_SYSRQ_STEP_S = 3.0


def is_going_down(system: System) -> bool:
    """Whether the keeper has begun a reset, or systemd a shutdown."""
    return system.exists(RESETTING) or system.is_stopping()


class ResetSequence:
    """Resets the board in steps.

    The orderly reboot may block, so it has a thread. The later steps need only the clock and the
    keeper's loop, so they come even if no thread or process can be started.
    """

    def __init__(self, system: System, clock: Clock, note: Message) -> None:
        """Plan a reset.

        The note has its `reason`, and in `orderly_s` how long a reboot may take.
        """
        self._system = system
        self._clock = clock
        self._note = note
        self._has_begun = False
        self._sysrq_at = clock.now() + _NOTE_S + note["orderly_s"]
        self._requests_sent = 0

    @classmethod
    def left_unfinished(cls, system: System, clock: Clock) -> Optional["ResetSequence"]:
        """Begin again the reset of a keeper that died in the middle of it, if there is one."""
        try:
            note = json.loads(system.read(RESETTING))
        except ValueError:
            return None
        LOG.warning("Taking over the reset that the last keeper began.")
        return cls(system, clock, note)

    @property
    def wants_feeding(self) -> bool:
        """Whether to feed the watchdog. From the last sysrq on, it is left to run out."""
        return self._clock.now() < self._time_of(_SYSRQ_REQUESTS.index("b"))

    def advance(self) -> None:
        """Take the next step if it is due. Call this at every tick."""
        if not self._has_begun:
            self._has_begun = True
            self._begin()
        sent = self._requests_sent
        if sent < len(_SYSRQ_REQUESTS) and self._clock.now() >= self._time_of(sent):
            self._system.try_write(_SYSRQ, _SYSRQ_REQUESTS[sent])
            self._requests_sent += 1
            LOG.warning("Sent sysrq %s.", _SYSRQ_REQUESTS[sent])

    def hurry(self) -> None:
        """Stop waiting for the orderly reboot, and go on to sysrq."""
        self._sysrq_at = min(self._sysrq_at, self._clock.now())

    def _time_of(self, request: int) -> float:
        return float(self._sysrq_at + request * _SYSRQ_STEP_S)

    def _begin(self) -> None:
        self._system.try_write(RESETTING, json.dumps(self._note))
        notice = "<2>sweeper-keeper: resetting the board: {}\n".format(self._note["reason"])
        self._system.try_write("/dev/kmsg", notice)
        LOG.warning("Resetting the board: %s", json.dumps(self._note, sort_keys=True))
        try:
            self._clock.in_thread(self._reboot)
        except (RuntimeError, MemoryError) as error:
            self._give_up_the_reboot(error)

    def _reboot(self) -> None:
        command = "systemctl reboot" if self._system.has_systemd() else "reboot"
        orderly_s = self._note["orderly_s"]
        try:
            if not self._clock.wait(self._clock.in_thread(self._save_note), _NOTE_S):
                LOG.warning("The note of this reset did not reach the disk in %g s.", _NOTE_S)
            self._sysrq_at = min(self._sysrq_at, self._clock.now() + orderly_s)
            LOG.warning("Running `%s`, which has %g s.", command, orderly_s)
            status = self._system.shell(command)
        except (OSError, RuntimeError, MemoryError) as error:
            self._give_up_the_reboot(error)
            return
        if status != 0 and not self._system.is_stopping():
            self.hurry()
            LOG.warning("`%s` failed with status %s.", command, status)

    def _give_up_the_reboot(self, error: BaseException) -> None:
        self.hurry()
        LOG.warning("Cannot start an orderly reboot: %r", error)

    def _save_note(self) -> None:
        note = dict(self._note, boot_id=self._system.read(BOOT_ID))
        try:
            self._system.write(RESET_NOTE, json.dumps(note))
        except OSError as error:
            LOG.warning("Cannot save the note of this reset: %s", error)

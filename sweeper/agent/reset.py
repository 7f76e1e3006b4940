"""Reset the board as gently as it still allows: an orderly reboot, sysrq, then the watchdog."""

import json
import threading
from typing import Optional

from .clock import Clock
from .keeper_log import LOG
from .places import RESET_NOTE, RESETTING
from .system import BOOT_ID, System
from .wire import Message

_SYSRQ = "/proc/sysrq-trigger"
_NOTE_S = 5.0
_SYSRQ_STEP_S = 3.0


class ResetSequence:
    """Resets the board in steps. Each that may block gets a thread, so the next still comes."""

    def __init__(self, system: System, clock: Clock, note: Message) -> None:
        """The note holds the `reason`, and in `orderly_s` how long an orderly reboot may take."""
        self.wants_feeding = True
        self._system = system
        self._clock = clock
        self._hurry = threading.Event()
        self._note = dict(note, boot_id=system.read(BOOT_ID))  # type: Message
        system.try_write(RESETTING, json.dumps(note))
        notice = "<2>sweeper-keeper: resetting the board: {}\n".format(note["reason"])
        system.try_write("/dev/kmsg", notice)
        LOG.warning("Resetting the board: %s", json.dumps(note, sort_keys=True))
        clock.in_thread(self._escalate)

    @classmethod
    def left_unfinished(cls, system: System, clock: Clock) -> Optional["ResetSequence"]:
        """Begin again the reset of a keeper that died in the middle of it, if there is one."""
        try:
            note = json.loads(system.read(RESETTING))
        except ValueError:
            return None
        LOG.warning("Taking over the reset that the last keeper began.")
        return cls(system, clock, note)

    def hurry(self) -> None:
        """Stop waiting for the orderly reboot, and go on to sysrq."""
        self._hurry.set()

    def _escalate(self) -> None:
        if not self._clock.wait(self._clock.in_thread(self._save_note), _NOTE_S):
            LOG.warning("The note of this reset did not reach the disk in %g s.", _NOTE_S)
        self._clock.in_thread(self._reboot)
        self._clock.wait(self._hurry, self._note["orderly_s"])
        for request in "su":  # Sync, and remount read-only. Both return at once.
            LOG.warning("Sending sysrq %s.", request)
            self._system.try_write(_SYSRQ, request)
            self._clock.sleep(_SYSRQ_STEP_S)
        self.wants_feeding = False
        LOG.warning("Sending sysrq b, and leaving the watchdog unfed.")
        self._system.try_write(_SYSRQ, "b")

    def _save_note(self) -> None:
        try:
            self._system.write(RESET_NOTE, json.dumps(self._note))
        except OSError as error:
            LOG.warning("Cannot save the note of this reset: %s", error)

    def _reboot(self) -> None:
        command = "systemctl reboot" if self._system.has_systemd() else "reboot"
        LOG.warning("Running `%s`, which has %g s.", command, self._note["orderly_s"])
        status = self._system.shell(command)
        if status != 0 and not self._system.is_stopping():
            LOG.warning("`%s` failed with status %s.", command, status)
            self.hurry()

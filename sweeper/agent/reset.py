"""Reset the board as gently as it still allows: an orderly reboot, sysrq, then the watchdog."""

import contextlib
import json
import subprocess
import threading
import time
from typing import Callable, Optional

from . import files
from .places import RESET_NOTE, RESETTING
from .system import BOOT_ID, System
from .wire import Message

_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
_NOTE_S = 5.0
_SYSRQ_STEP_S = 3.0


class ResetSequence:
    """Each step that may block for ever gets a thread, so that the next step still comes."""

    def __init__(self, note: Message) -> None:
        """The note holds the `reason`, and in `orderly_s` how long an orderly reboot may take."""
        self.wants_feeding = True
        self._hurry = threading.Event()
        self._note = dict(note, boot_id=System().read(BOOT_ID))  # type: Message
        _write(RESETTING, json.dumps(note))
        _write("/dev/kmsg", "<2>sweeper-keeper: resetting the board: {}\n".format(note["reason"]))
        _in_thread(self._escalate)

    @classmethod
    def left_unfinished(cls) -> Optional["ResetSequence"]:
        """Take over from a keeper that died in the middle of one."""
        try:
            return cls(json.loads(System().read(RESETTING)))
        except ValueError:
            return None

    def hurry(self) -> None:
        """The orderly part is over, and init is waiting for the last processes to end."""
        self._hurry.set()

    def _escalate(self) -> None:
        _in_thread(lambda: files.write(RESET_NOTE, json.dumps(self._note).encode())).join(_NOTE_S)
        _in_thread(self._reboot)
        self._hurry.wait(self._note["orderly_s"])
        for request in "su":  # Sync, and remount read-only. Both return at once.
            _write("/proc/sysrq-trigger", request)
            time.sleep(_SYSRQ_STEP_S)
        self.wants_feeding = False
        _write("/proc/sysrq-trigger", "b")

    def _reboot(self) -> None:
        command = "systemctl reboot" if System().has_systemd() else "reboot"
        has_failed = subprocess.call(command, shell=True, env={"PATH": _PATH}) != 0
        if has_failed and not System().is_stopping():
            self.hurry()


def _in_thread(step: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=step, daemon=True)
    thread.start()
    return thread


def _write(path: str, text: str) -> None:
    with contextlib.suppress(OSError), open(path, "wb", buffering=0) as file:
        file.write(text.encode(errors="replace"))

"""End a workload after its duration, and leave its profiler to write the values."""

import glob
import os
import signal
from typing import Dict, List, Optional

from . import files, processes
from .wire import Message

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGKILL)
_LOOK_EVERY_S = 0.1


class DurationEnforcer:
    """Signals the workload once its duration is over.

    `limit` holds the fields of `sweeper.boards.orders.DurationLimit`. With None, it never acts.
    """

    def __init__(self, limit: Optional[Message], folder: str, started: float) -> None:
        self._limit = limit or {}
        self._folder = folder
        self._signals = list(_SIGNALS)
        self._open_lines = None  # type: Optional[Dict[str, int]]
        self.due_at = started + limit["seconds"] if limit else float("inf")
        self.has_signalled = False

    def enforce(self, now: float) -> None:
        """Send the next signal, if it is due."""
        if now < self.due_at:
            return
        workload = self._workload()
        if not workload or self._is_in_mid_launch():
            self.due_at = now + _LOOK_EVERY_S
            return
        number = self._signals.pop(0) if self._signals else signal.SIGKILL
        processes.send(workload, number)
        self.has_signalled = True
        self.due_at = now + self._limit["grace_s"]

    def _workload(self) -> List[processes.Process]:
        """List the workload's processes, without the profiler's, which would die silently."""
        return [
            each
            for each in processes.living_descendants()
            if not each.name.startswith(tuple(self._limit["helpers"]))
            and self._folder + "/" not in files.read("/proc/{}/cmdline".format(each.pid))
        ]

    def _is_in_mid_launch(self) -> bool:
        """Whether a log's line that was open when the time came is still open.

        ncu ends a launch's line when it has replayed it. Were the workload ended before that, a
        launch that hangs would look like a run that went well.
        """
        if self._open_lines is None:
            logs = glob.glob(os.path.join(glob.escape(self._folder), "*.log"))
            self._open_lines = {path: os.path.getsize(path) for path in logs}
        return any(size and not _has_newline(path, size) for path, size in self._open_lines.items())


def _has_newline(path: str, size: int) -> bool:
    """Whether the line that ended the file at this size is whole."""
    try:
        with open(path, "rb") as file:
            file.seek(size - 1)
            return b"\n" in file.read(65536)
    except OSError:
        return True

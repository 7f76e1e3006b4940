"""Signs that a board is dead although its kernel still runs the keeper."""

import contextlib
import os
import re
import tempfile
import threading
import time

from .system import System

_PROBE_EVERY_S = 5.0


class Stall:
    """How long something has been waiting without any sign of progress."""

    def __init__(self) -> None:
        self._progress = None  # type: object
        self._since = time.monotonic()

    def seconds(self, is_waiting: bool, progress: object) -> float:
        if not is_waiting or progress != self._progress:
            self._progress, self._since = progress, time.monotonic()
        return time.monotonic() - self._since


class DiskProbe:
    """Writes to a directory now and then, from a thread that may block for ever."""

    def __init__(self, directory: str) -> None:
        self.trouble = "writes to the disk were blocked"
        self._directory = directory
        self._statistics = ""
        self._writing = False
        self._writes = 0
        self._stall = Stall()
        self._closed = threading.Event()
        threading.Thread(target=self._probe, daemon=True).start()

    def stalled_s(self) -> float:
        # An SD card with a long queue is slow, not blocked: it goes on completing writes.
        completed = System().read(self._statistics).split()[4:5]
        return self._stall.seconds(self._writing, (self._writes, completed))

    def close(self) -> None:
        self._closed.set()

    def _probe(self) -> None:
        try:
            device = os.stat(self._directory).st_dev
        except OSError:
            return
        self._statistics = "/sys/dev/block/{}:{}/stat".format(os.major(device), os.minor(device))
        # A network share stalls when the network does, which is no reason for a reset.
        while System().exists(self._statistics) and not self._closed.is_set():
            self._writing = True
            # A full disk answers at once, and is the sweep's to report.
            with contextlib.suppress(OSError), tempfile.TemporaryFile(dir=self._directory) as file:
                os.write(file.fileno(), b".")
                os.fsync(file.fileno())
            self._writing = False
            self._writes += 1
            self._closed.wait(_PROBE_EVERY_S)


class AgentProbe:
    """Notices an agent that is stuck inside the kernel, where it can end no attempt."""

    def __init__(self, pid: int) -> None:
        self.trouble = "the agent was stuck inside the kernel"
        self._status = "/proc/{}/status".format(pid)
        self._stall = Stall()

    def stalled_s(self) -> float:
        status = System().read(self._status)
        switches = re.findall(r"ctxt_switches:\s*(\d+)", status)
        # Behind a busy disk one read can take long, but then the machine's writes go on.
        paging = re.findall(r"^pgpg(?:in|out) (\d+)", System().read("/proc/vmstat"), re.MULTILINE)
        megabytes = sum(map(int, paging)) // (16 * 1024)
        return self._stall.seconds("\nState:\tD" in status, (switches, megabytes))

    def close(self) -> None:
        pass

"""Signs that a board is dead although its kernel still runs the keeper."""

import contextlib
import os
import re
import threading

from .clock import Clock
from .system import System

_PROBE_EVERY_S = 5.0
_PAGING_STEP_KB = 16 * 1024  # This much disk traffic counts as progress.


class Stall:
    """How long something has been waiting without any sign of progress."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._progress = None  # type: object
        self._since = clock.now()

    def seconds(self, is_waiting: bool, progress: object) -> float:
        """Return for how long it has been waiting with an unchanged `progress`."""
        if not is_waiting or progress != self._progress:
            self._progress, self._since = progress, self._clock.now()
        return self._clock.now() - self._since


class DiskProbe:
    """Notices a blocked disk, by writing to a directory from a thread that may block for ever."""

    def __init__(self, system: System, clock: Clock, directory: str) -> None:
        self.trouble = "writes to the disk were blocked"
        self._system = system
        self._clock = clock
        self._directory = directory
        self._statistics = ""
        self._writing = False
        self._writes = 0
        self._stall = Stall(clock)
        self._closed = threading.Event()
        clock.in_thread(self._probe)

    def stalled_s(self) -> float:
        # An SD card with a long queue is slow, not blocked: it goes on completing writes.
        completed = self._system.read(self._statistics).split()[4:5]  # The count of writes.
        return self._stall.seconds(self._writing, (self._writes, completed))

    def close(self) -> None:
        self._closed.set()

    def _probe(self) -> None:
        try:
            device = os.stat(self._system.path(self._directory)).st_dev
        except OSError:
            return
        self._statistics = "/sys/dev/block/{}:{}/stat".format(os.major(device), os.minor(device))
        # A network share stalls when the network does, which is no reason for a reset.
        while self._system.exists(self._statistics) and not self._closed.is_set():
            self._writing = True
            # A full disk answers at once, and is the sweep's to report.
            with contextlib.suppress(OSError):
                self._system.probe_disk(self._directory)
            self._writing = False
            self._writes += 1
            self._clock.wait(self._closed, _PROBE_EVERY_S)


class AgentProbe:
    """Notices an agent that is stuck inside the kernel, where it can end no attempt."""

    def __init__(self, system: System, clock: Clock, pid: int) -> None:
        self.trouble = "the agent was stuck inside the kernel"
        self._system = system
        self._status = "/proc/{}/status".format(pid)
        self._stall = Stall(clock)

    def stalled_s(self) -> float:
        status = self._system.read(self._status)
        switches = re.findall(r"ctxt_switches:\s*(\d+)", status)
        # Behind a busy disk one read can take long, but then the machine's writes go on.
        counters = self._system.read("/proc/vmstat")
        paging = re.findall(r"^pgpg(?:in|out) (\d+)", counters, re.MULTILINE)
        paging_steps = sum(map(int, paging)) // _PAGING_STEP_KB
        is_uninterruptible = "\nState:\tD" in status
        return self._stall.seconds(is_uninterruptible, (switches, paging_steps))

    def close(self) -> None:
        pass

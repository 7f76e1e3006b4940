"""What the kernel says about a failure, during an attempt and after a reset."""

import contextlib
import os
import re
from typing import Any, Dict, Iterator, Optional, Tuple

from .sensors import OverCurrentWatch, uptime_s
from .system import System

# A USB port's "over-current" says nothing about the board's own supply.
SUPPLY_ALARM = re.compile(r"OC ALARM|soctherm_oc|under-?voltage|brown-?out", re.IGNORECASE)
_RELEVANT = re.compile(
    r"nvgpu|gk20a|gm20b|gp10b|gv11b|ga10b|NVRM|Xid|out of memory|oom[-_]kill|killed process"
    r"|blocked for more than|lockup|kernel panic|" + SUPPLY_ALARM.pattern,
    re.IGNORECASE,
)
_RESET_REASONS = (
    "/sys/kernel/pmc/tegra_reset_reason",
    "/sys/devices/platform/*.pmc/reset_reason",
    "/sys/devices/platform/bus@0/*.pmc/reset_reason",
    "/proc/device-tree/chosen/reset/pmc-reset-reason/reset-source",
)
_PSTORE = ("/sys/fs/pstore/*", "/var/lib/systemd/pstore/*-*", "/var/lib/systemd/pstore/*/dmesg.txt")
_KEPT_CHARACTERS = 64 * 1024
_RECORD = re.compile(r"^\d+,\d+,(\d+),[^;]*;(.*)", re.MULTILINE)
_MOST_ALARMS = 20  # A weak supply raises one every second, which would crowd out all else.


class KernelLog:
    """Follows the kernel's log from now on, for lines about failures. That may need root.

    Over-current events that the kernel only counts get a line too, since a reset loses the count.
    """

    def __init__(self, system: System) -> None:
        self._descriptor = None  # type: Optional[int]
        self._over_current = OverCurrentWatch(system)
        self._alarms = 0
        with contextlib.suppress(OSError):
            self._descriptor = os.open(system.path("/dev/kmsg"), os.O_RDONLY | os.O_NONBLOCK)
            os.lseek(self._descriptor, 0, os.SEEK_END)

    def read_new(self) -> bytes:
        """Return the relevant lines since the last call, stamped as dmesg stamps them."""
        lines = []
        for stamp_s, text in self._new_lines():
            if SUPPLY_ALARM.search(text):
                self._alarms += 1
                if self._alarms > _MOST_ALARMS:
                    continue
            if _RELEVANT.search(text):
                lines.append("[{:12.6f}] {}\n".format(stamp_s, text))
        return "".join(lines).encode()

    def close(self) -> None:
        self._over_current.close()
        if self._descriptor is not None:
            os.close(self._descriptor)

    def _new_lines(self) -> Iterator[Tuple[float, str]]:
        for _ in range(1000):  # A driver can log faster than this reads.
            record = self._next_record()
            if not record:
                break
            for microseconds, text in _RECORD.findall(record):
                yield int(microseconds) / 1e6, text
        for name, before, now in self._over_current.rises():
            yield (
                uptime_s(),
                "sweeper: soctherm_oc's {} rose from {} to {}".format(name, before, now),
            )

    def _next_record(self) -> str:
        if self._descriptor is None:
            return ""
        try:
            return os.read(self._descriptor, 8192).decode(errors="replace")
        except OSError:  # Nothing new, or records that were overwritten before this read.
            return ""


def relevant_lines(log: str) -> str:
    """Keep the lines about the GPU, memory, hangs and the power supply.

    "timed out" is not enough, since any driver may say that.
    """
    return "\n".join(filter(_RELEVANT.search, log.splitlines()))


def pstore(system: System) -> Dict[str, str]:
    """Read the end of each log that the kernel saved across a reset, by path."""
    paths = [path for pattern in _PSTORE for path in system.find(pattern)]
    return {path: system.read(path)[-_KEPT_CHARACTERS:] for path in paths[-20:]}


def of_last_reset(system: System, boot_id: str) -> Dict[str, Any]:
    """Collect the reset reason, pstore and the kernel's log of the boot that had this id."""
    boot = boot_id.replace("-", "")
    log = system.ask("journalctl", "-q", "-k", "-o", "short-monotonic", "-n", "2000", "-b", boot)
    return {
        "reset_reason": system.first(*_RESET_REASONS).strip("\0"),
        "pstore": pstore(system),
        "kernel_log": relevant_lines(log)[-_KEPT_CHARACTERS:],
    }

"""What the kernel says about a failure, during an attempt and after a reset."""

import contextlib
import os
import re
from typing import Any, Dict, Optional

from .system import System

_TELLING = re.compile(
    r"nvgpu|gk20a|gm20b|gp10b|gv11b|ga10b|NVRM|Xid|out of memory|oom[-_]kill|killed process"
    r"|blocked for more than|lockup|kernel panic",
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


class KernelLog:
    """The telling lines that the kernel logs from now on. Reading them may need root."""

    def __init__(self, system: System) -> None:
        self._descriptor = None  # type: Optional[int]
        with contextlib.suppress(OSError):
            self._descriptor = os.open(system.path("/dev/kmsg"), os.O_RDONLY | os.O_NONBLOCK)
            os.lseek(self._descriptor, 0, os.SEEK_END)

    def news(self) -> bytes:
        lines = []
        for _ in range(1000):  # A driver can log faster than this reads.
            record = self._next_record()
            if not record:
                break
            match = re.match(r"\d+,\d+,(\d+),[^;]*;(.*)", record)
            if match and _TELLING.search(match.group(2)):
                lines.append("[{:12.6f}] {}\n".format(int(match.group(1)) / 1e6, match.group(2)))
        return "".join(lines).encode()

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)

    def _next_record(self) -> str:
        if self._descriptor is None:
            return ""
        try:
            return os.read(self._descriptor, 8192).decode(errors="replace")
        except OSError:  # Nothing new, or records that were overwritten before this read.
            return ""


def telling(log: str) -> str:
    """The lines about the GPU, memory and hangs. Any driver, or the keeper, may say "timed out"."""
    return "\n".join(filter(_TELLING.search, log.splitlines()))


def pstore(system: System) -> Dict[str, str]:
    paths = [path for pattern in _PSTORE for path in system.find(pattern)]
    return {path: system.read(path)[-_KEPT_CHARACTERS:] for path in paths[-20:]}


def of_last_reset(system: System, boot_id: str) -> Dict[str, Any]:
    """What is left of the boot that had this id."""
    log = system.ask("journalctl", "-q", "-k", "-n", "2000", "-b", boot_id.replace("-", ""))
    return {
        "reset_reason": system.first(*_RESET_REASONS).strip("\0"),
        "pstore": pstore(system),
        "kernel_log": telling(log)[-_KEPT_CHARACTERS:],
    }

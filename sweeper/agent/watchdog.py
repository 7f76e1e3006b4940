"""The watchdog device. On JetPack 4 and 5 opening it cannot be undone, so `inspect` never does."""

import contextlib
import gzip
import os
import zlib
from typing import Any, Dict, Optional

from .system import Device, System

DEVICE = "/dev/watchdog"
USUAL_TIMEOUT_S = 120
# A keeper that dies must be restarted within this, on a busy board that reads from an SD card.
SHORTEST_SAFE_TIMEOUT_S = 10
_SYSFS = "/sys/class/watchdog/watchdog0/"
_KEEPALIVE, _SETTIMEOUT, _GETTIMEOUT = 0x80045705, 0xC0045706, 0x80045707
_GETSUPPORT, _SUPPORT_BYTES = 0x80285700, 40  # Two numbers of 4 bytes, and the identity.


def inspect(system: System) -> Dict[str, Any]:
    """Report what can be known of the watchdog without opening it."""
    systemd = system.unit("", "RuntimeWatchdogUSec") if system.has_systemd() else {}
    systemd_timeout = systemd.get("RuntimeWatchdogUSec", "0")
    timeout = system.read(_SYSFS + "timeout")
    return {
        "present": system.exists(DEVICE),
        "identity": identity(system),
        "timeout_s": int(timeout) if timeout.isdigit() else 0,
        "nowayout": nowayout(system),
        "systemd_timeout": "" if systemd_timeout in ("0", "infinity") else systemd_timeout,
    }


def identity(system: System) -> str:
    """Name the watchdog. A Jetson's kernel shows no identity, so the driver's name stands in."""
    stated, driver = system.read(_SYSFS + "identity"), _SYSFS + "device/driver"
    if stated or not system.exists(driver):
        return stated
    return os.path.basename(os.path.realpath(system.path(driver)))


def nowayout(system: System) -> Optional[bool]:
    """Whether the device goes on counting once it is closed. None where nothing says."""
    stated = system.read(_SYSFS + "nowayout")
    if stated:
        return stated != "0"
    if "nowayout" in system.read("/proc/cmdline"):
        return True
    try:
        with gzip.open(system.path("/proc/config.gz")) as file:
            config = file.read()
    except (OSError, EOFError, zlib.error):
        return None
    return b"# CONFIG_WATCHDOG_NOWAYOUT is not set" not in config


class Watchdog:
    """The open device. From here on it must be fed."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self.identity = self._read_identity()
        self.timeout_s = self._read_timeout()

    def feed(self) -> None:
        try:
            self._device.ioctl(_KEEPALIVE)
        except OSError:  # Some drivers take only a write.
            with contextlib.suppress(OSError):
                self._device.write(b".")

    def set_timeout(self, seconds: int) -> None:
        """Ask for a timeout. A driver may refuse or round it, so read `timeout_s` afterwards."""
        for wanted in (seconds, USUAL_TIMEOUT_S):
            with contextlib.suppress(OSError):
                self._device.ioctl(_SETTIMEOUT, wanted)
                break
        self.timeout_s = self._read_timeout()
        self.feed()

    def release(self) -> None:
        """Stop the watchdog, by the "magic close". Under nowayout it would go on counting."""
        self._device.write(b"V")
        self._device.close()

    def _read_identity(self) -> str:
        try:
            support = self._device.query(_GETSUPPORT, _SUPPORT_BYTES)
        except OSError:
            return ""
        return support[8:].partition(b"\0")[0].decode(errors="replace")

    def _read_timeout(self) -> int:
        try:
            return self._device.ioctl(_GETTIMEOUT)
        except OSError:
            return 0

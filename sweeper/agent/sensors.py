"""Temperature, clocks, power mode and over-current. A sensor that fails or blocks is left out."""

import os
import re
import threading
import time
from typing import Any, Callable, Dict, List, Optional, Set, Tuple

from .memory import free_memory_bytes
from .system import System

_PATIENCE_S = 5.0
_CPU = "/sys/devices/system/cpu/cpu0/cpufreq"
# A zone that is offline reads -256 C, and no chip still runs at the upper bound.
_COLDEST_C, _HOTTEST_C = -100, 200
_HWMON = ("/sys/class/hwmon/hwmon*", "/sys/devices/platform/soctherm*/hwmon/hwmon*")
_COUNT_EVERY_S = 0.2
# Such as "< POWER_MODEL ID=0 NAME=MAXN >". The file's comments show the same form.
_POWER_MODE = re.compile(
    r"^[\ufeff \t]*<\s*POWER_MODEL\s+ID\s*=\s*(\d{1,9})\s+NAME\s*=\s*([^\s>][^>\n]*?)\s*>",
    re.MULTILINE,
)


def uptime_s() -> float:
    """The time as the kernel's log stamps it, which neither NTP nor a suspend moves."""
    return time.clock_gettime(time.CLOCK_MONOTONIC_RAW)


class Sensors:
    """Reads the board's conditions, and remembers the sensors whose read is still blocked."""

    def __init__(self, system: System, patience_s: float = _PATIENCE_S) -> None:
        self._system = system
        self._patience_s = patience_s
        self._blocked = {}  # type: Dict[str, _ConditionsReader]

    def conditions(self) -> Dict[str, Any]:
        """Read what may change a measurement from one attempt to the next.

        A sensor that blocks is skipped, and the others are read again.
        """
        skipped = {path for path, reader in self._blocked.items() if reader.is_alive()}
        while True:
            reader = _ConditionsReader(self._system, skipped)
            reader.start()
            reader.join(self._patience_s)
            if not reader.is_alive() or reader.path in skipped:
                return dict(reader.conditions, uptime_s=round(uptime_s(), 3))
            self._blocked[reader.path] = reader
            skipped = skipped | {reader.path}


class OverCurrentWatch:
    """Follows the over-current counters, in a thread, where a read that blocks stops nothing."""

    def __init__(self, system: System) -> None:
        self._system = system
        self._told = {}  # type: Dict[str, int]
        self._latest = {}  # type: Dict[str, int]
        self._closed = threading.Event()
        self._counters = over_current_counters(system)
        if self._counters:
            threading.Thread(target=self._follow, daemon=True).start()

    def rises(self) -> List[Tuple[str, int, int]]:
        """Each counter that has risen since the last call, with its count then and now."""
        risen = []
        for name, count in sorted(self._latest.items()):
            if count > self._told[name]:
                risen.append((name, self._told[name], count))
            self._told[name] = count
        return risen

    def close(self) -> None:
        self._closed.set()

    def _follow(self) -> None:
        while not self._closed.is_set():
            counts = _counts(self._counters, self._system.read)
            for name, count in counts.items():
                self._told.setdefault(name, count)
            self._latest = counts
            self._closed.wait(_COUNT_EVERY_S)


class _ConditionsReader(threading.Thread):
    """One pass over the sensors, in a thread, because a read can block in a driver that hangs."""

    def __init__(self, system: System, skipped: Set[str]) -> None:
        super().__init__(daemon=True)
        self.path = ""  # The file that it is reading.
        self.conditions = {}  # type: Dict[str, Any]
        self._system = system
        self._skipped = skipped

    def run(self) -> None:
        gpu = gpu_folder(self._system)
        over_current = _counts(over_current_counters(self._system), self._read)
        power_mode = self._number("/var/lib/nvpmodel/status")
        found = {
            "temperature_c": self._temperature_c(),
            "free_memory_bytes": free_memory_bytes(System()),  # A simulated board has real RAM.
            "power_mode": power_mode,
            "power_mode_name": self._power_mode_name(power_mode),
            "gpu_hz": self._number(gpu + "/cur_freq"),
            "gpu_min_hz": self._number(gpu + "/min_freq"),
            "gpu_max_hz": self._number(gpu + "/max_freq"),
            "cpu_min_khz": self._number(_CPU + "/scaling_min_freq"),
            "cpu_max_khz": self._number(_CPU + "/scaling_max_freq"),
            "over_current_events": sum(over_current.values()) if over_current else None,
        }
        self.conditions = {name: value for name, value in found.items() if value is not None}

    def _temperature_c(self) -> Optional[float]:
        readings = []
        for zone in self._system.find("/sys/class/thermal/thermal_zone*"):
            if "pmic" in self._read(zone + "/type").lower():
                continue  # The power chip's zone always reads 100 or 50 C.
            millidegrees = self._number(zone + "/temp")
            if millidegrees is not None and _COLDEST_C < millidegrees / 1000 < _HOTTEST_C:
                readings.append(millidegrees / 1000)
        return max(readings, default=None)

    def _power_mode_name(self, mode: Optional[int]) -> Optional[str]:
        modes = _POWER_MODE.findall(self._read("/etc/nvpmodel.conf"))
        return next((name for number, name in modes if int(number) == mode), None)

    def _number(self, path: str) -> Optional[int]:
        match = re.search(r"-?\d{1,20}", self._read(path))
        return int(match.group()) if match else None

    def _read(self, path: str) -> str:
        if path in self._skipped:
            return ""
        self.path = path
        return self._system.read(path)


def over_current_counters(system: System) -> List[str]:
    """Find the files that count over-current events.

    The files are ocN_event_cnt from Orin on, and ocN_irq_cnt before. A Nano has none.
    """
    for folder in _HWMON:
        paths = system.find(folder + "/oc[0-9]_*_cnt")
        if paths:
            return paths
    return []


def _counts(paths: List[str], read: Callable[[str], str]) -> Dict[str, int]:
    texts = {os.path.basename(path): read(path) for path in paths}
    return {name: int(text) for name, text in texts.items() if re.fullmatch("[0-9]{1,18}", text)}


def gpu_folder(system: System) -> str:
    """The GPU's devfreq folder, or a path where there is nothing."""
    return next(filter(_is_gpu, system.find("/sys/class/devfreq/*")), "/none")


def _is_gpu(path: str) -> bool:
    """Whether a devfreq folder is the GPU's.

    Thor's graphics clock is gpu-gpc-0. Its gpu-nvd-0 is for video.
    """
    return bool(re.search(r"gpu(?!-nvd)|\.g[a-z]\d\d[a-z]$", os.path.basename(path)))

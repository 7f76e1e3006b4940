"""Temperature, clocks and power mode. A sensor that fails or blocks is left out of a reading."""

import os
import re
import threading
from typing import Any, Dict, Optional, Set

from .system import System, free_memory_bytes

_PATIENCE_S = 5.0
_CPU = "/sys/devices/system/cpu/cpu0/cpufreq"
# A zone that is offline reads -256 C, and no chip still runs at the upper bound.
_COLDEST_C, _HOTTEST_C = -100, 200


class Sensors:
    def __init__(self, system: System, patience_s: float = _PATIENCE_S) -> None:
        self._system = system
        self._patience_s = patience_s
        self._blocked = {}  # type: Dict[str, _Reader]

    def conditions(self) -> Dict[str, Any]:
        """What may change a measurement from one attempt to the next."""
        skipped = {path for path, reader in self._blocked.items() if reader.is_alive()}
        while True:
            reader = _Reader(self._system, skipped)
            reader.start()
            reader.join(self._patience_s)
            if not reader.is_alive() or reader.path in skipped:
                return reader.conditions
            self._blocked[reader.path] = reader
            skipped = skipped | {reader.path}


class _Reader(threading.Thread):
    """One pass over the sensors, in a thread, because a read can block in a driver that hangs."""

    def __init__(self, system: System, skipped: Set[str]) -> None:
        super().__init__(daemon=True)
        self.path = ""  # The file that it is reading.
        self.conditions = {}  # type: Dict[str, Any]
        self._system = system
        self._skipped = skipped

    def run(self) -> None:
        gpus = [path for path in self._system.find("/sys/class/devfreq/*") if _is_gpu(path)]
        gpu = gpus[0] if gpus else "/none"
        found = {
            "temperature_c": self._temperature_c(),
            "free_memory_bytes": free_memory_bytes(),
            "power_mode": self._number("/var/lib/nvpmodel/status"),
            "gpu_hz": self._number(gpu + "/cur_freq"),
            "gpu_min_hz": self._number(gpu + "/min_freq"),
            "gpu_max_hz": self._number(gpu + "/max_freq"),
            "cpu_min_khz": self._number(_CPU + "/scaling_min_freq"),
            "cpu_max_khz": self._number(_CPU + "/scaling_max_freq"),
        }
        self.conditions = {name: value for name, value in found.items() if value is not None}

    def _temperature_c(self) -> Optional[float]:
        readings = []
        for zone in self._system.find("/sys/class/thermal/thermal_zone*"):
            if "pmic" in self._read(zone + "/type").lower():
                continue  # The power chip's zone always reads 100 or 50 C.
            millidegrees = self._number(zone + "/temp")
            if millidegrees and _COLDEST_C < millidegrees / 1000 < _HOTTEST_C:
                readings.append(millidegrees / 1000)
        return max(readings, default=None)

    def _number(self, path: str) -> Optional[int]:
        match = re.search(r"-?\d{1,20}", self._read(path))
        return int(match.group()) if match else None

    def _read(self, path: str) -> str:
        if path in self._skipped:
            return ""
        self.path = path
        return self._system.read(path)


def _is_gpu(path: str) -> bool:
    return bool(re.search(r"gpu|\.g[a-z]\d\d[a-z]$", os.path.basename(path)))

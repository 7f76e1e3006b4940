"""Follow power, GPU load and throttling while a workload runs, and send the raw readings.

Each sensor has a thread of its own, so one that blocks holds up neither the agent nor the others.
"""

import collections
import os
import re
import threading
import time
from typing import Any, Dict, List, Optional, Tuple

from .capture import Send
from .sensors import gpu_folder, over_current_counters
from .system import System

COLUMNS = ("time_s", "kind", "name", "value", "chip")
# The kinds of row. A reading that failed has no value.
RAIL, UPDATE, LOAD, CLOCK = "rail_mw", "update_ms", "gpu_load_permille", "gpu_hz"
COUNTER, COOLING = "over_current_count", "cooling_state"
FORBIDDEN, BLOCKED = "forbidden", "blocked"  # Such a row has the sensor's path as its name.

_SEND_EVERY_S = 2.0  # The host syncs its disk for each piece.
_LAST_READING_S = 0.5  # How long a sensor that blocks is awaited, once the workload has ended.
_LOOK_EVERY_S = 1.0
_I2C = ("/sys/bus/i2c/devices/*", "/sys/bus/i2c/drivers/ina*/*")
_LOADS = (
    "/sys/devices/gpu.0/load",
    "/sys/devices/platform/*.g[apv]*/load",
    "/sys/devices/platform/bus@0/*.gpu/load",
)
# Fans cool without slowing anything, and R32 has voltage floors that are always in some state.
_THROTTLES = re.compile("cpufreq|devfreq|balanced")

Row = Tuple[str, str, Any]  # Kind, name and value.


class Sampler:
    """Samples every sensor, and sends the readings as a CSV file with the columns in COLUMNS."""

    def __init__(self, system: System, name: str, send: Send) -> None:
        self._system = system
        self._name = name
        self._send = send
        self._lines = collections.deque([",".join(COLUMNS) + "\n"])
        self._stopped = threading.Event()
        self._threads = {}  # type: Dict[_SampledSensor, threading.Thread]
        self._sensors = [*_rails(system), _Gpu(system), _OverCurrent(system), _Cooling(system)]
        self._offset = 0
        self._began = self._sent = time.monotonic()

    def start(self) -> None:
        """Start sampling. The readings' times count from here."""
        self._began = time.monotonic()
        for path in forbidden_files(self._system):
            self._note([(FORBIDDEN, path, None)])
        for sensor in self._sensors:
            thread = threading.Thread(target=self._follow, args=(sensor,), daemon=True)
            self._threads[sensor] = thread
            thread.start()

    def flush(self) -> None:
        if time.monotonic() - self._sent >= _SEND_EVERY_S:
            self._send_lines()

    def stop(self) -> None:
        """Have each sensor read once more, after which its thread ends."""
        self._stopped.set()

    def finish(self) -> None:
        self.stop()
        deadline = time.monotonic() + _LAST_READING_S
        for sensor, thread in self._threads.items():
            thread.join(max(deadline - time.monotonic(), 0))
            if thread.is_alive():
                self._note([(BLOCKED, sensor.path, None)])
        self._send_lines()

    def _follow(self, sensor: "_SampledSensor") -> None:
        if not sensor.prepare():
            return
        self._note(sensor.facts(), sensor.chip)
        is_last = False
        while not is_last:
            self._note(sensor.sample(), sensor.chip)
            is_last = self._stopped.wait(sensor.every_s)
        self._note(sensor.sample(), sensor.chip)

    def _note(self, rows: List[Row], chip: str = "") -> None:
        time_s = time.monotonic() - self._began
        for kind, name, value in rows:
            cells = (time_s, kind, name, "" if value is None else value, chip)
            self._lines.append("{:.3f},{},{},{},{}\n".format(*cells))

    def _send_lines(self) -> None:
        lines = [self._lines.popleft() for _ in range(len(self._lines))]
        data = "".join(lines).encode(errors="replace")
        if data:
            self._send(self._name, self._offset, data)
        self._offset += len(data)
        self._sent = time.monotonic()


def forbidden_files(system: System) -> List[str]:
    """List the power files that this process may not read, without reading any sensor."""
    paths = (path for rail in _rails(system) for path in rail.files if system.exists(path))
    return [path for path in paths if not os.access(system.path(path), os.R_OK)]


class _SampledSensor:
    every_s = 0.2
    chip = ""  # Its I2C address, which tells two rails of one name apart.

    def __init__(self, system: System) -> None:
        self.path = ""  # The file that it read last, or is still reading.
        self._system = system

    def prepare(self) -> bool:
        """Read what does not change, and say whether there is anything to follow."""
        return True

    def facts(self) -> List[Row]:
        """The rows that come once, before the first sample."""
        return []

    def sample(self) -> List[Row]:
        raise NotImplementedError

    def _text(self, path: str) -> str:
        self.path = path
        return self._system.read(path)

    def _name(self, path: str) -> str:
        return re.sub(r"[^\w.-]+", "_", self._text(path))[:64]

    def _number(self, path: str) -> Optional[int]:
        text = self._text(path)
        return int(text) if re.fullmatch("-?[0-9]{1,18}", text) else None


class _Rail(_SampledSensor):
    """A power rail. Its milliwatts are the product of its inputs, over the divisor."""

    def __init__(
        self, system: System, folder: str, label: str, inputs: List[str], divisor: int, driver: str
    ) -> None:
        super().__init__(system)
        self.chip = re.split("/(?:hwmon|iio)", folder)[0].rpartition("/")[2]
        self.files = [folder + "/" + name for name in (label, *inputs)]
        self._folder = folder
        self._divisor = divisor
        self._driver = driver  # What a hwmon's `name` must be. The iio layout has no such file.
        self._label = ""

    def prepare(self) -> bool:
        if self._driver and self._text(self._folder + "/name") != self._driver:
            return False
        self._label = self._name(self.files[0])
        return self._label not in ("", "NC")  # NC is a channel that is not connected.

    def facts(self) -> List[Row]:
        return [(UPDATE, self._label, self._number(self._folder + "/update_interval"))]

    def sample(self) -> List[Row]:
        product = 1
        for path in self.files[1:]:
            factor = self._number(path)
            if factor is None:
                return [(RAIL, self._label, None)]
            product *= factor
        return [(RAIL, self._label, product / self._divisor)]


def _rails(system: System) -> List[_Rail]:
    """Find the channels of the INA3221 and INA238 power monitors.

    The numbers of hwmon and iio folders vary, and two paths lead to each.
    """
    folders = {}  # type: Dict[str, str]
    for bus in _I2C:
        for folder in system.find(bus + "/hwmon/hwmon*") + system.find(bus + "/iio*"):
            folders.setdefault(os.path.realpath(system.path(folder)), folder)
    rails = []
    for folder in sorted(folders.values()):
        for channel in range(3):
            inputs = ["in_power{}_input".format(channel)]
            rails.append(_Rail(system, folder, "rail_name_{}".format(channel), inputs, 1, ""))
        for channel in range(1, 4):  # Those after the third are shunt voltages and a sum.
            inputs = ["in{}_input".format(channel), "curr{}_input".format(channel)]
            label = "in{}_label".format(channel)
            rails.append(_Rail(system, folder, label, inputs, 1000, "ina3221"))
        rails.append(_Rail(system, folder, "label", ["power1_input"], 1000, "ina238"))
    return [rail for rail in rails if system.exists(rail.files[0])]


class _Gpu(_SampledSensor):
    """The GPU's load and clock.

    Its files are looked for again and again: an Orin may make them at the GPU's first use.
    """

    def __init__(self, system: System) -> None:
        super().__init__(system)
        self._files = {}  # type: Dict[str, str]
        self._look_at = 0.0

    def sample(self) -> List[Row]:
        if len(self._files) < 2 and time.monotonic() >= self._look_at:
            self._look()
        return [(kind, "", self._number(path)) for kind, path in self._files.items()]

    def _look(self) -> None:
        self._look_at = time.monotonic() + _LOOK_EVERY_S
        folder = gpu_folder(self._system)
        for kind, patterns in (
            (CLOCK, [folder + "/cur_freq"]),
            (LOAD, [folder + "/device/load", *_LOADS]),
        ):
            for pattern in patterns:
                for path in self._system.find(pattern):
                    self._files.setdefault(kind, path)


class _OverCurrent(_SampledSensor):
    every_s = 2.0  # Only the first count and the last matter.

    def prepare(self) -> bool:
        self._paths = over_current_counters(self._system)
        return bool(self._paths)

    def sample(self) -> List[Row]:
        return [(COUNTER, os.path.basename(path), self._number(path)) for path in self._paths]


class _Cooling(_SampledSensor):
    """The highest state among the devices that cool the chip by holding a clock down."""

    every_s = 0.5

    def prepare(self) -> bool:
        devices = self._system.find("/sys/class/thermal/cooling_device*")
        self._devices = [each for each in devices if _THROTTLES.search(self._text(each + "/type"))]
        return bool(self._devices)

    def sample(self) -> List[Row]:
        states = [self._number(device + "/cur_state") for device in self._devices]
        return [(COOLING, "", max((each for each in states if each is not None), default=None))]

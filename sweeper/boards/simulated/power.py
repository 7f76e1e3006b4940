"""A simulated board's power sensors, and a workload that moves them. The figures are made up."""

from __future__ import annotations

import re
from typing import Iterator, NamedTuple

from sweeper.data.systems import SystemImage

# Milliwatts at rest and under full load. A rail that feeds others stays above their sum.
_MILLIWATTS = {
    "POM_5V_IN": (1240, 7600),
    "POM_5V_GPU": (0, 3900),
    "POM_5V_CPU": (120, 1400),
    "VDD_SYS_GPU": (383, 6100),
    "VDD_SYS_SOC": (536, 1000),
    "VDD_4V0_WIFI": (0, 0),
    "VDD_SYS_CPU": (536, 1300),
    "VDD_SYS_DDR": (575, 2100),
    "VDD_IN": (4600, 13400),
    "VDD_CPU_GPU_CV": (560, 6800),
    "VDD_SOC": (1400, 2900),
    "VDD_GPU_SOC": (2400, 15200),
    "VDD_CPU_CV": (400, 2000),
    "VIN_SYS_5V0": (4000, 7200),
    "VDDQ_VDD2_1V8AO": (320, 1900),
    "NC": (0, 0),
    "VDD_GPU": (5500, 46000),
    "VDD_CPU_SOC_MSS": (7800, 19000),
    "VIN": (33400, 88000),
}
_MILLIVOLTS = 5000
_LABEL = re.compile(r"(.*)/(?:rail_name_(\d)|in([1-3])_label|label)")
_COOLING = {"pwm-fan": 1, "cpufreq-cpu0": 0}

# A larger batch fills the GPU better. A stand-in profiler makes up its own times, so gets no pause.
_BENCHMARK = """\
#!/bin/sh
batch=${{BATCH:-8}}
case $batch in *[!0-9]* | 0*) echo "BATCH must be a whole number above 0." >&2; exit 2 ;; esac
busy=$((980 * batch / (batch + 2) + $$ % 13))
set_sensors() {{
{writes}
}}
if ! grep -qs /usr/local/cuda/bin/ /proc/$PPID/cmdline; then
    cd "${{0%/*}}/../.." || exit
    trap 'set_sensors 0' EXIT
    trap 'exit 143' INT TERM
    set_sensors $busy
    sleep 1.5
fi
echo "Simulated batch size: $batch"
echo "Throughput: $((busy * 3 / 10)).$((busy * 3 % 10)) qps"
"""


class _Input(NamedTuple):
    path: str
    idle: int
    busy: int


def sensor_files(system: SystemImage) -> dict[str, object]:
    """The readings of a board at rest. Those that the system itself names take their place."""
    files: dict[str, object] = {each.path: each.idle for each in _inputs(system)}
    for path in [path for path in files if "/curr" in path]:
        files[path.replace("/curr", "/in")] = _MILLIVOLTS
    for number, (kind, state) in enumerate(_COOLING.items()):
        device = f"sys/class/thermal/cooling_device{number}"
        files.update({f"{device}/type": kind, f"{device}/cur_state": state})
    return files


def benchmark(system: SystemImage) -> str:
    """Write the script that loads the board and prints its throughput.

    It must be put two folders below the root.
    """
    writes = (
        f"    echo $(({idle} + {busy - idle} * $1 / 1000)) >'{path}'"
        for path, idle, busy in _inputs(system)
    )
    return _BENCHMARK.format(writes="\n".join(writes))


def _inputs(system: SystemImage) -> Iterator[_Input]:
    gpu = system.gpu
    yield _Input(f"sys/class/devfreq/{gpu.device}/cur_freq", gpu.cur_hz, gpu.max_hz)
    for path, text in system.files.items():
        label = _LABEL.fullmatch(path)
        if path.endswith("/load"):
            yield _Input(path, 0, 1000)
        elif label:
            folder, iio_channel, hwmon_channel = label.groups()
            idle, busy = _MILLIWATTS[str(text)]
            if iio_channel:
                yield _Input(f"{folder}/in_power{iio_channel}_input", idle, busy)
            elif hwmon_channel:
                milliamps = (1000 * each // _MILLIVOLTS for each in (idle, busy))
                yield _Input(f"{folder}/curr{hwmon_channel}_input", *milliamps)
            else:
                yield _Input(f"{folder}/power1_input", 1000 * idle, 1000 * busy)

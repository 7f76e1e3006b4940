"""The system files and boot services of each kind of board, as its users have published them.

None was read on a board by this project. Device trees, release lines and the names of thermal zones
come from public dumps. Most readings, and the R32 Xavier, are put together from driver sources and
sibling boards. Only the power modes of Orin and Thor have a source for their names.

    Nano    https://github.com/MartinMatta/Jetson-Nano-temperature/issues/2
    TX2     https://github.com/rbonghi/jetson_stats/issues/48
    Xavier  https://github.com/OE4T/meta-tegra-community/pull/93
    Orin    https://github.com/fjarrio/fjarr (spikes/ota-jetson: PMC, watchdog, units, kernel)
            https://github.com/ChHaEoN/qnx-linux-dual-vm-proxy (results/orin-native-port)
            https://github.com/giampaolo/psutil/issues/2477 (zones that fail to be read)
            https://github.com/rbonghi/jetson_stats/issues/381 (the AGX's rails)
    Thor    Users' dumps whose addresses are lost. Nothing was found about its watchdog.
    Kernel configs and Yocto's units: https://github.com/OE4T/meta-tegra
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Mapping, NamedTuple

from sweeper.data.boards import Model

# The units that refill the boot retry counter.
UEFI_VERIFIER = "nv-l4t-bootloader-config.service"  # NVIDIA's images from R34 on.
UPDATE_VERIFIER = "nv_update_verifier.service"  # R32, and Yocto's images of every release.
POWER_MODE_SERVICE = "nvpmodel.service"
FIRST_UEFI_RELEASE = 34

IDLE = None  # The zone has no power, so reading it fails with EAGAIN.


class ResetWords(NamedTuple):
    """How the PMC names each cause of a reset."""

    watchdog: str
    software: str
    power: str
    thermal: str


class GpuClock(NamedTuple):
    device: str
    min_hz: int
    cur_hz: int
    max_hz: int


@dataclass(frozen=True)
class SystemImage:
    """A developer kit that runs one release. Paths have no leading slash."""

    compatible: tuple[str, ...]
    build: str  # What follows the revision in /etc/nv_tegra_release.
    kernel: str
    zones: Mapping[str, int | None]  # Thousandths of a degree, in the order of their numbers.
    gpu: GpuClock
    reset_reason: str
    reset_words: ResetWords
    model: str = ""
    device_tree_source: str = ""
    power_modes: tuple[str, ...] = ()  # By number.
    power_mode: int = 0
    over_current: tuple[str, ...] = ()  # Its counters. The first counts under-voltage.
    kernel_config: tuple[str, ...] = ()
    services: tuple[str, ...] = ()  # Those that have run by the end of a boot.
    systemd_watchdog: str = "0"
    files: Mapping[str, object] = field(default_factory=dict)  # Others, each of one line.


def _source(kernel: str, name: str) -> str:
    tree = f"/dvs/git/dirty/git-master_linux/kernel/kernel-{kernel}/arch/arm64/boot/dts"
    return f"{tree}/../../../../../../hardware/nvidia/platform/{name}.dts"


def _build(gcid: int, board: str, date: str, *more_lines: str) -> str:
    return "\n".join([f"GCID: {gcid}, BOARD: {board}, EABI: aarch64, DATE: {date}", *more_lines])


def _iio_rails(folder: str, **milliwatts: int) -> dict[str, object]:
    files: dict[str, object] = {}
    for channel, (name, power) in enumerate(milliwatts.items()):
        files[f"sys/bus/i2c/drivers/ina3221x/{folder}/rail_name_{channel}"] = name
        files[f"sys/bus/i2c/drivers/ina3221x/{folder}/in_power{channel}_input"] = power
    return files


def _hwmon_rails(folder: str, *names: str, **others: object) -> dict[str, object]:
    labels = {f"in{channel}_label": name for channel, name in enumerate(names, 1)}
    files = {"name": "ina3221", **labels, **others}
    return {f"sys/bus/i2c/{folder}/{name}": text for name, text in files.items()}


def _counters(folder: str, kind: str, count: int) -> tuple[str, ...]:
    return tuple(f"{folder}/oc{number}_{kind}_cnt" for number in range(1, count + 1))


def _zones(suffix: str, **millidegrees: int | None) -> dict[str, int | None]:
    return {f"{name}-{suffix}": reading for name, reading in millidegrees.items()}


_R32_WORDS = ResetWords(
    "TEGRA_BCCPLEX_WATCHDOG", "TEGRA_SOFTWARE_RESET", "TEGRA_POWER_ON_RESET", "TEGRA_SENSOR"
)
_R35_WORDS = ResetWords("BCCPLEXWDT", "MAINSWRST", "SYS_RESET_N", "SENSOR")
_NOWAYOUT = "CONFIG_WATCHDOG_NOWAYOUT=y"
_STOPPABLE = ("# CONFIG_WATCHDOG_NOWAYOUT is not set", "# CONFIG_WATCHDOG_SYSFS is not set")
_R32_FILES = {"sys/devices/gpu.0/load": 0, "proc/sys/kernel/panic": 5}
_R36_FILES = {
    "sys/devices/platform/bus@0/17000000.gpu/load": 0,
    "sys/devices/platform/bus@0/c360000.pmc/reset_level": "L0",
    "proc/sys/kernel/panic": 0,
}
_R36_LINES = (
    "# KERNEL_VARIANT: oot",
    "TARGET_USERSPACE_LIB_DIR=nvidia",
    "TARGET_USERSPACE_LIB_DIR_PATH=usr/lib/aarch64-linux-gnu/nvidia",
)
_ORIN_OVER_CURRENT = "sys/devices/platform/soctherm-oc-event/hwmon"

_NANO = SystemImage(
    compatible=("p3449-0000-b00+p3448-0000-b00", "jetson-nano", "tegra210"),
    model="NVIDIA Jetson Nano Developer Kit",
    device_tree_source=_source("4.9", "t210/porg/kernel-dts/tegra210-p3448-0000-p3449-0000-b00"),
    build=_build(29818004, "t210ref", "Sat Feb 19 17:05:08 UTC 2022"),
    kernel="4.9.253-tegra",
    zones={
        **_zones("therm", AO=37000, CPU=37000, GPU=37000, PLL=37000),
        "PMIC-Die": 50000,
        "thermal-fan-est": 37000,
    },
    gpu=GpuClock("57000000.gpu", 76_800_000, 76_800_000, 921_600_000),
    reset_reason="sys/kernel/pmc/tegra_reset_reason",
    reset_words=_R32_WORDS._replace(watchdog="TEGRA_WATCHDOG"),
    power_modes=("MAXN", "5W"),
    kernel_config=(_NOWAYOUT, "CONFIG_PANIC_TIMEOUT=5", "CONFIG_BOOTPARAM_HUNG_TASK_PANIC=y"),
    services=(UPDATE_VERIFIER, POWER_MODE_SERVICE),
    files={
        **_R32_FILES,
        **_iio_rails("6-0040/iio:device0", POM_5V_IN=1240, POM_5V_GPU=0, POM_5V_CPU=120),
    },
)
_TX2_R32 = replace(
    _NANO,
    compatible=("quill", "p2597-0000+p3310-1000", "tegra186"),
    model="",
    device_tree_source=_source(
        "4.9", "t18x/quill/kernel-dts/tegra186-quill-p3310-1000-c03-00-base"
    ),
    build=_build(29689809, "t186ref", "Wed Feb  2 21:33:23 UTC 2022"),
    zones={
        **_zones("therm", BCPU=41000, MCPU=41000, GPU=39000, PLL=41000),
        "Tboard_tegra": 35000,
        "Tdiode_tegra": 37750,
        "PMIC-Die": 100000,
        "thermal-fan-est": 40200,
    },
    gpu=GpuClock("17000000.gp10b", 114_750_000, 114_750_000, 1_300_500_000),
    reset_words=_R32_WORDS,
    power_modes=("MAXN", "MAXQ", "MAXP_CORE_ALL", "MAXP_CORE_ARM"),
    over_current=_counters("sys/class/hwmon/hwmon0", "irq", 6),
    files={
        **_R32_FILES,
        **_iio_rails("0-0040/iio:device0", VDD_SYS_GPU=383, VDD_SYS_SOC=536, VDD_4V0_WIFI=0),
        **_iio_rails("0-0041/iio:device1", VDD_IN=3177, VDD_SYS_CPU=536, VDD_SYS_DDR=575),
    },
)
_TX2_R28 = replace(
    _TX2_R32,
    compatible=("quill", "tegra186"),
    device_tree_source=_TX2_R32.device_tree_source.replace("kernel-4.9", "kernel-4.4"),
    build=_build(11272647, "t186ref", "Thu May 17 07:29:06 UTC 2018"),
    kernel="4.4.38-tegra",
    zones=dict(zip(_TX2_R32.zones, (32000, 32000, 31500, 32000, 28000, 28750, 100000, 31800))),
    reset_reason="proc/device-tree/chosen/reset/pmc-reset-reason/reset-source",
    reset_words=_R35_WORDS,
    power_modes=(),
    over_current=(),
    kernel_config=(*_STOPPABLE, "CONFIG_PANIC_TIMEOUT=5"),
    services=(),
    files={
        **_R32_FILES,
        **_iio_rails("0-0040/iio_device", VDD_SYS_GPU=152, VDD_SYS_SOC=381, VDD_4V0_WIFI=0),
        **_iio_rails("0-0041/iio_device", VDD_IN=1182, VDD_SYS_CPU=152, VDD_SYS_DDR=192),
    },
)
_XAVIER_R35 = SystemImage(
    compatible=("p3449-0000+p3668-0000", "p3509-0000+p3668-0000", "tegra194"),
    model="NVIDIA Jetson Xavier NX Developer Kit",
    device_tree_source=_source("5.10", "t19x/jakku/kernel-dts/tegra194-p3668-0001-p3509-0000"),
    build=_build(46196569, "t186ref", "Wed Jul  1 09:42:50 UTC 2026"),
    kernel="5.10.216-tegra",
    zones={
        **_zones("therm", CPU=46500, GPU=45500, AUX=45000, AO=45000),
        "PMIC-Die": 50000,
        "thermal-fan-est": 45600,
    },
    gpu=GpuClock("17000000.gv11b", 114_750_000, 1_109_250_000, 1_109_250_000),
    reset_reason="sys/devices/platform/c360000.pmc/reset_reason",
    reset_words=_R35_WORDS,
    power_modes=(
        *("MODE_15W_2CORE", "MODE_15W_4CORE", "MODE_15W_6CORE"),
        *("MODE_10W_2CORE", "MODE_10W_4CORE", "MODE_10W_DESKTOP"),
        *("MODE_20W_2CORE", "MODE_20W_4CORE", "MODE_20W_6CORE"),
    ),
    power_mode=7,
    kernel_config=(_NOWAYOUT,),
    services=(UEFI_VERIFIER, POWER_MODE_SERVICE),
    files={
        "sys/devices/platform/17000000.gv11b/load": 15,
        **_hwmon_rails(
            "devices/7-0040/hwmon/hwmon4",
            *("VDD_IN", "VDD_CPU_GPU_CV", "VDD_SOC"),
            in7_label="sum of shunt voltages",
            samples=512,
            update_interval=430,
        ),
    },
)
_XAVIER_R32 = replace(
    _TX2_R32,
    compatible=_XAVIER_R35.compatible,
    model=_XAVIER_R35.model,
    device_tree_source=_XAVIER_R35.device_tree_source.replace("kernel-5.10", "kernel-4.9"),
    zones=_XAVIER_R35.zones,
    gpu=_XAVIER_R35.gpu,
    power_modes=_XAVIER_R35.power_modes,
    files={
        **_R32_FILES,
        **_iio_rails("7-0040/iio:device0", VDD_IN=3600, VDD_CPU_GPU_CV=480, VDD_SOC=1040),
    },
)
_ORIN_NANO = SystemImage(
    compatible=("p3768-0000+p3767-0005-super", "p3767-0005", "tegra234"),
    model="NVIDIA Jetson Orin Nano Engineering Reference Developer Kit Super",
    build=_build(42132812, "generic", "Thu Sep 18 22:54:44 UTC 2025", *_R36_LINES),
    kernel="5.15.148-tegra",
    zones={
        **_zones("thermal", cpu=59968, gpu=53687, cv0=IDLE, cv1=IDLE, cv2=IDLE),
        **_zones("thermal", soc0=53687, soc1=53687, soc2=53687, tj=59968),
    },
    gpu=GpuClock("17000000.gpu", 306_000_000, 306_000_000, 918_000_000),
    reset_reason="sys/devices/platform/bus@0/c360000.pmc/reset_reason",
    reset_words=_R35_WORDS,
    power_modes=("15W", "25W", "MAXN_SUPER"),
    power_mode=1,
    over_current=_counters(f"{_ORIN_OVER_CURRENT}/hwmon3", "event", 3),
    kernel_config=(*_STOPPABLE, "CONFIG_PANIC_TIMEOUT=0", "# CONFIG_DETECT_HUNG_TASK is not set"),
    services=(UEFI_VERIFIER, POWER_MODE_SERVICE),
    systemd_watchdog="2min",
    files={
        **_R36_FILES,
        "sys/devices/system/cpu/cpu0/cpufreq/scaling_max_freq": 1_344_000,
        **_hwmon_rails(
            "drivers/ina3221/1-0040/hwmon/hwmon1", "VDD_IN", "VDD_CPU_GPU_CV", "VDD_SOC"
        ),
    },
)
_AGX_ORIN = replace(
    _ORIN_NANO,
    compatible=("p3737-0000+p3701-0005", "p3701-0005", "tegra234"),
    model="NVIDIA Jetson AGX Orin Developer Kit",
    build=_build(41062509, "generic", "Mon Jun 16 16:07:13 UTC 2025", *_R36_LINES),
    zones={
        **_zones("thermal", cpu=47400, gpu=43000, cv0=IDLE, cv1=IDLE, cv2=IDLE),
        **_zones("thermal", soc0=43000, soc1=43000, soc2=43000, tj=47400),
        **_zones("thermal", tboard=35000, tdiode=37000),
    },
    gpu=_ORIN_NANO.gpu._replace(max_hz=612_000_000),
    power_modes=("MAXN", "MODE_15W", "MODE_30W", "MODE_50W"),
    power_mode=2,
    over_current=_counters(f"{_ORIN_OVER_CURRENT}/hwmon2", "event", 3),
    files={
        **_R36_FILES,
        **_hwmon_rails(
            "drivers/ina3221/1-0040/hwmon/hwmon3", "VDD_GPU_SOC", "VDD_CPU_CV", "VIN_SYS_5V0"
        ),
        **_hwmon_rails("drivers/ina3221/1-0041/hwmon/hwmon4", "NC", "VDDQ_VDD2_1V8AO", "NC"),
    },
)
_THOR = SystemImage(
    compatible=("p4071-0000+p3834-0008", "p3834-0008", "tegra264"),
    model="NVIDIA Jetson AGX Thor Developer Kit",
    build=_build(43443517, "generic", "Wed Dec 31 00:15:19 UTC 2025", _R36_LINES[0]),
    kernel="6.8.12-tegra",
    zones=_zones("thermal", tj=47781, gpu=IDLE, cpu=47875, soc012=47687, soc345=46968),
    gpu=GpuClock("gpu-gpc-0", 1_575_000_000, 1_575_000_000, 1_575_000_000),
    reset_reason="sys/devices/platform/bus@0/c800000.pmc/reset_reason",
    reset_words=ResetWords("TOP_0_WDT_POR", "SW_MAIN", "SYS_RESET_N", "SOC_THERM_FAULT"),
    power_modes=("MAXN", "120W"),
    over_current=_counters("sys/class/hwmon/hwmon0", "event", 3),
    services=(UEFI_VERIFIER, POWER_MODE_SERVICE),
    files={
        "sys/class/devfreq/gpu-nvd-0/max_freq": 1_692_000_000,
        "sys/kernel/debug/bpmp/debug/clk/emc/rate": 4_266_000_000,
        **_hwmon_rails("devices/2-0040/hwmon/hwmon6", "VDD_GPU", "VDD_CPU_SOC_MSS", "VIN_SYS_5V0"),
        **_hwmon_rails(
            "devices/2-0044/hwmon/hwmon5", name="ina238", label="VIN", power1_input=33_400_000
        ),
    },
)

# For each board, the first L4T release of each of its systems, the latest first.
_SYSTEMS = {
    "nano": {0: _NANO},
    "tx2": {31: _TX2_R32, 0: _TX2_R28},
    "xavier-nx": {FIRST_UEFI_RELEASE: _XAVIER_R35, 0: _XAVIER_R32},
    "orin-nano": {0: _ORIN_NANO},
    "agx-orin": {0: _AGX_ORIN},
    "thor": {0: _THOR},
}
_SIBLINGS = {
    "tx1": "nano",
    "tx2i": "tx2",
    "tx2-nx": "tx2",
    "agx-xavier": "xavier-nx",
    "orin-nx": "orin-nano",
}


def system_of(model: Model, l4t: str) -> SystemImage:
    """The nearest system that is known. A board without its own borrows from one with its SoC."""
    major = int(l4t.partition(".")[0])
    systems = _SYSTEMS[_SIBLINGS.get(model.name, model.name)]
    system = next(each for first, each in systems.items() if major >= first)
    if model.name not in _SIBLINGS:
        return system
    # Power modes differ between the modules of one SoC, and each has a MAXN.
    modes = ("MAXN",) if system.power_modes else ()
    return replace(
        system,
        compatible=(model.modules[0], model.soc),
        model="",
        device_tree_source="",
        power_modes=modes,
        power_mode=0,
    )

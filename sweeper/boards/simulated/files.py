"""Lay out the files by which a Jetson is known, around the stand-ins for its profilers."""

from __future__ import annotations

import gzip
import json
import posixpath
from pathlib import Path

from sweeper import durable
from sweeper.agent.simulated import IDLE_SENSORS
from sweeper.boards.simulated import power, tools
from sweeper.boards.simulated.scenario import Scenario
from sweeper.boards.simulated.stand_in import state
from sweeper.data.boards import cuda_of
from sweeper.data.systems import FIRST_UEFI_RELEASE, IDLE, SystemImage, system_of

DEMO_WORKLOAD = "opt/demo/infer"
DEMO_BENCHMARK = "opt/demo/benchmark"  # It takes the other's place where figures are wanted.
UNITS = "run/systemd/system"  # For each service, a file of what `systemctl show` prints.
_SYSTEMCTL = f"""\
#!/bin/sh
[ "$1" = is-system-running ] && exec echo running
[ "$1" = show ] || exit 1
units="${{0%/usr/bin/systemctl}}/{UNITS}" unit=manager
for word; do case $word in *.service) unit=$word ;; esac; done
cat "$units/$unit" 2>/dev/null || printf 'LoadState=not-found\\nActiveState=inactive\\n'
"""
_HAS_SUCCEEDED = """\
LoadState=loaded
ActiveState=inactive
Result=success
ExecMainExitTimestampMonotonic=12000000
Job=
"""


def build(root: Path, scenario: Scenario) -> None:
    """Make a system root. Building it again keeps its boot, its sensors and its settings."""
    root = root.absolute()
    system = system_of(scenario.model, scenario.l4t)
    durable.make_directory(root / "run")
    for name, text in _identity_files(system, scenario).items():
        _write(root / name, text)
    for name, text in {**_sensor_files(system), **_boot_files(system)}.items():
        if not (root / name).exists() or not (root / name).stat().st_size:
            _write(root / name, text)
    if system.kernel_config:
        config = "".join(f"{line}\n" for line in system.kernel_config)
        (root / "proc/config.gz").write_bytes(gzip.compress(config.encode()))
    wait = "while :; do sleep 1; done\n" if scenario.endless else ""
    _write(root / DEMO_WORKLOAD, f"#!/bin/sh\necho 'Classified 6 simulated images.'\n{wait}")
    _write(root / DEMO_BENCHMARK, power.benchmark(system))
    _write(root / state.HARDWARE, json.dumps(_hardware(system)))
    tools.install(root, scenario)
    if not (root / state.BOOT_ID).exists():
        reset(root, "power")


def reset(root: Path, cause: str = "software") -> None:
    """Start a new boot. The cause is a field of `ResetWords`."""
    for name, text in state.new_boot(str(root), cause).items():
        durable.make_directory((root / name).parent)
        durable.write(root / name, text)


def _identity_files(system: SystemImage, scenario: Scenario) -> dict[str, str]:
    major, _, revision = scenario.l4t.partition(".")
    device_tree = {
        "compatible": "\0".join(f"nvidia,{name}" for name in system.compatible),
        "model": system.model,
        "nvidia,dtsfilename": system.device_tree_source,
        "serial-number": scenario.serial,
    }
    files = {f"proc/device-tree/{name}": f"{text}\0" for name, text in device_tree.items() if text}
    files["proc/sys/kernel/osrelease"] = f"{system.kernel}\n"
    files["etc/nv_tegra_release"] = f"# R{major} (release), REVISION: {revision}, {system.build}\n"
    cuda = f"{cuda_of(scenario.l4t)}.0"
    if int(major) < FIRST_UEFI_RELEASE:
        files["usr/local/cuda/version.txt"] = f"CUDA Version {cuda}\n"
    else:
        version = {"cuda": {"name": "CUDA SDK", "version": cuda}}
        files["usr/local/cuda/version.json"] = json.dumps(version, indent=3) + "\n"
    return files


def _sensor_files(system: SystemImage) -> dict[str, str]:
    gpu, devfreq = system.gpu, f"sys/class/devfreq/{system.gpu.device}"
    lines = {
        **power.sensor_files(system),
        **system.files,
        f"{devfreq}/min_freq": gpu.min_hz,
        f"{devfreq}/cur_freq": gpu.cur_hz,
        f"{devfreq}/max_freq": gpu.max_hz,
    }
    idle = []
    for number, (kind, millidegrees) in enumerate(system.zones.items()):
        zone = f"sys/class/thermal/thermal_zone{number}"
        lines[f"{zone}/type"] = kind
        lines[f"{zone}/temp"] = "" if millidegrees is IDLE else millidegrees
        if millidegrees is IDLE:
            idle.append(f"/{zone}/temp")
    lines[IDLE_SENSORS.lstrip("/")] = "\n".join(idle)
    for counter in system.over_current:
        lines[counter] = 0
        lines[f"{posixpath.dirname(counter)}/name"] = "soctherm_oc"
        if counter.endswith("_event_cnt"):
            lines[counter.replace("_event_cnt", "_throt_en")] = 1
    return {name: f"{line}\n" for name, line in lines.items()}


def _boot_files(system: SystemImage) -> dict[str, str]:
    manager = f"RuntimeWatchdogUSec={system.systemd_watchdog}\nRebootWatchdogUSec=10min\n"
    files = {"usr/bin/systemctl": _SYSTEMCTL, f"{UNITS}/manager": manager, "dev/watchdog": ""}
    files.update({f"{UNITS}/{service}": _HAS_SUCCEEDED for service in system.services})
    if system.power_modes:
        fan = " fmode:quiet" if _is_r32_or_older(system) else ""
        files["var/lib/nvpmodel/status"] = f"pmode:{system.power_mode:04d}{fan}"
        files["etc/nvpmodel.conf"] = "".join(
            f"< POWER_MODEL ID={number} NAME={name} >\n"
            for number, name in enumerate(system.power_modes)
        )
    return files


def _hardware(system: SystemImage) -> state.Json:
    """Where the stand-ins' faults show on this board, and in which words."""
    return {
        "reset_reason": system.reset_reason,
        "reset_words": system.reset_words._asdict(),
        "under_voltage_count": next(iter(system.over_current), ""),
        "logs_alarm": _is_r32_or_older(system) or not system.over_current,
        "idle_millidegrees": next(iter(system.zones.values())),
    }


def _is_r32_or_older(system: SystemImage) -> bool:
    return system.kernel.startswith("4.")


def _write(path: Path, text: str) -> None:
    """Write a file without a sync.

    There are a hundred, and the next build makes any that is lost.
    """
    state.write(str(path), text)
    if text.startswith("#!"):
        path.chmod(0o755)
